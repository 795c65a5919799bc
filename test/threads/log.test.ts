import { assert, describe, it } from "@effect/vitest"
import { Effect, Random, Schema } from "effect"
import { Send, START, State, StateGraph, Task } from "effect-stategraph"
import { stores } from "../support/stores.ts"
import { answering, chain, entries, open, says, withStore } from "./fixtures.ts"

const ask = () => Effect.asVoid(Task.ask("?", Schema.Json))
const noise = (length) =>
  Array.from({ length: Math.ceil(length / 36) }, () => crypto.randomUUID())
    .join(" ")
    .slice(0, length)

/** The store, counting the characters that go in and come out. */
const metered = (store) => {
  const meter = { written: 0, read: 0 }
  const size = (rows = []) => rows.reduce((sum, { data }) => sum + data.length, 0)
  const counted =
    (read) =>
    (...args) =>
      Effect.tap(read(...args), (rows) => Effect.sync(() => (meter.read += size(rows))))
  const write = (lease, given) => (
    (meter.written += size(given.entries) + size(given.blobs)),
    store.write(lease, given)
  )
  return {
    meter,
    store: { ...store, write, read: counted(store.read), readBlobs: store.readBlobs && counted(store.readBlobs) }
  }
}

const Draft = State.make({
  image: State.last(Schema.String, { initial: "" }),
  draft: State.last(Schema.String, { initial: "" }),
  n: State.last(Schema.Int, { initial: 0 })
})
const rewriting = (steps, size) =>
  StateGraph.make(Draft)
    .addNode("write", ({ n }) => Effect.succeed({ n: n + 1, draft: noise(size) }))
    .addNode("ask", ask)
    .addEdge(START, "write")
    .addConditionalEdges("write", ({ n }) => (n < steps ? "write" : "ask"))
    .compile()

for (const size of [1000, 10_000]) {
  it.effect(
    `loads in proportion to a state of ${size} characters, however long a subgraph has run`,
    withStore(function* (given) {
      const { meter, store } = metered(given)
      const threads = yield* open(chain({ inner: rewriting(200, size) }, {}, Draft), { store })
      const paused = yield* threads.start("t", {})
      meter.read = 0
      yield* threads.state("t")
      assert.isBelow(meter.read, 7 * size + 12_000)
      assert.equal((yield* threads.answer("t", answering(paused, 1))).output.n, 200)
    })
  )
}

it.effect(
  "loads little again once a large state has shrunk",
  withStore(function* (given) {
    const { meter, store } = metered(given)
    const threads = yield* open(
      chain({ a: () => Effect.void }, {}, State.make({ items: Schema.Array(Schema.String) })),
      { store }
    )
    yield* threads.start("t", { items: Array.from({ length: 500 }, () => noise(200)) })
    yield* threads.start("t", { items: ["small"] })
    meter.read = 0
    yield* threads.state("t")
    assert.isBelow(meter.read, 2000)
  })
)

const Growing = State.make({ items: State.last(Schema.Array(Schema.String), { initial: [] }) })
const grow = ({ items }) => Effect.succeed({ items: [...items, noise(100)] })
const shapes = {
  "a node returns it whole beside a slower sibling": StateGraph.make(Growing)
    .addNode("grow", grow)
    .addNode("slower", () => Effect.yieldNow)
    .addEdge(START, "grow")
    .addEdge(START, "slower")
    .compile(),
  "a Send carries it": StateGraph.make(Growing)
    .addNode("grow", grow)
    .addConditionalEdges(START, (state) => Send.make("grow", state), ["grow"])
    .compile(),
  "a Send carries it into a subgraph": StateGraph.make(Growing)
    .addSubgraph("inner", chain({ grow }, {}, Growing))
    .addConditionalEdges(START, (state) => Send.make("inner", state), ["inner"])
    .compile()
}
for (const [how, graph] of Object.entries(shapes)) {
  it.effect(
    `stores a growing value in linear space when ${how}`,
    withStore(function* (given) {
      const { meter, store } = metered(given)
      const threads = yield* open(graph, { store })
      yield* Effect.replicateEffect(threads.start("t", {}), 20)
      const early = meter.written
      yield* Effect.replicateEffect(threads.start("t", {}), 180)
      assert.isBelow(meter.written / early, 12)
      const [{ state, tasks }] = yield* threads.history("t", { tasks: true, limit: 1 })
      assert.deepEqual([state.items.length, tasks[0].updates], [200, [state]])
    })
  )
}

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "stores a large value once, through snapshots, a subgraph, a fork and a prune",
      withStore(function* (given) {
        const { meter, store } = metered(given)
        const image = `\0${noise(50_000)}`
        const threads = yield* open(chain({ inner: rewriting(60, 7000) }, {}, Draft), { store })
        const copies = []
        const write = store.write
        store.write = (lease, one) => (
          copies.push(
            ...[...(one.entries ?? []), ...(one.blobs ?? [])].filter(({ data }) => data.includes(image.slice(1, 99)))
          ),
          write(lease, one)
        )
        yield* threads.answer("t", answering(yield* threads.start("t", { image, draft: "\0" + "0" }), 1))
        assert.isAbove((yield* entries(given)).filter(({ kind }) => kind === "full").length, 1)
        yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)
        yield* threads.prune("t", { keep: 1 })
        assert.deepInclude((yield* threads.state("t")).state, { image, draft: "\0" + "0" })
        if (given.readBlobs) assert.lengthOf(copies, 1)
        assert.isAbove(meter.written, image.length)
      }, layer)
    )
  })
}

it.effect(
  "deletes the large values that a prune leaves unused, and notices one that is damaged or missing",
  withStore(function* (store) {
    const ids = []
    const write = (lease, one) => (ids.push(...(one.blobs ?? []).map(({ id }) => id)), store.write(lease, one))
    const graph = chain({ a: () => Effect.void }, {}, Draft)
    const threads = yield* open(graph, { store: { ...store, write } })
    for (const letter of ["a", "b"]) yield* threads.start("t", { image: letter.repeat(10_000) })
    yield* threads.prune("t", { keep: 1 })
    const [kept, ...others] = yield* store.readBlobs({ graph: "graph", id: "t" }, ids)
    assert.deepEqual([ids.length, kept.id, others], [2, ids[1], []])
    const refusal = (readBlobs) =>
      Effect.flatMap(open(graph, { store: { ...store, readBlobs } }), (on) => Effect.flip(on.state("t")))
    for (const blobs of [[], [{ ...kept, data: kept.data.replace("b", "c") }], [{ ...kept, data: "{" }]])
      assert.equal((yield* refusal(() => Effect.succeed(blobs))).reason, "damaged")
    assert.include((yield* refusal(undefined)).message, "readBlobs")
  })
)

it.effect(
  "keeps large values inside the entries of a store that has no blobs",
  withStore(function* ({ readBlobs: _, ...store }) {
    const write = (lease, { blobs: _blobs, keepBlobs: _keep, ...known }) => store.write(lease, known)
    const threads = yield* open(chain({ a: () => Effect.void }, {}, Draft), { store: { ...store, write } })
    const image = noise(20_000)
    yield* threads.start("t", { image })
    yield* threads.prune("t", { keep: 1 })
    assert.equal((yield* threads.state("t")).state.image, image)
  })
)

it.effect(
  "reads a row with any one character changed, or in another's place, as an error and never as other data",
  withStore(function* (store) {
    const graph = chain({
      a: says("amount 100"),
      b: () =>
        Effect.andThen(
          Task.once("x", Schema.Int, () => Effect.succeed(7)),
          ask()
        )
    })
    yield* (yield* open(graph)).start("t", {})
    const log = yield* entries(store)
    let rows, meta
    const head = (key) =>
      Effect.map(store.head(key), (found) =>
        meta ? { ...found, value: { ...found.value, meta }, __proto__: found } : found
      )
    const threads = yield* open(graph, { store: { ...store, head, read: () => Effect.succeed(rows) } })
    const refused = Effect.map(Effect.flip(threads.state("t")), ({ reason }) =>
      assert.oneOf(reason, ["damaged", "newer-format"])
    )
    const garbled = function* (text) {
      for (let at = 0; at < text.length; at++) {
        const other = yield* Random.choice(["1", "7", "x", '"'].filter((one) => one !== text[at]))
        yield* check(text.slice(0, at) + other + text.slice(at + 1))
      }
    }
    let check
    for (const [index, entry] of log.entries()) {
      check = (data) => ((rows = log.with(index, { ...entry, data })), refused)
      yield* garbled(entry.data)
      if (index > 0) yield* check(log[index - 1].data)
    }
    rows = log
    check = (text) => ((meta = text), refused)
    yield* garbled((yield* store.head({ graph: "graph", id: "t" })).value.meta)
  })
)

const Shared = (field) => State.make({ [field]: State.last(Schema.Int, { initial: 0 }) })
const writer = (field) =>
  chain({ inner: chain({ write: () => Effect.succeed({ [field]: 5 }), ask }, {}, Shared(field)) }, {}, Shared(field))
const renames = { fields: { fields: { euros: "cents" } }, state: { state: ({ euros }) => ({ cents: euros }) } }
for (const [how, migration] of Object.entries(renames)) {
  it.effect(
    `renames a shared field by \`${how}\` while a subgraph that wrote it is paused`,
    withStore(function* () {
      const paused = yield* (yield* open(writer("euros"))).start("t", {})
      const forgetful = yield* open(writer("cents"), { migrations: [migration] })
      assert.include(yield* Effect.flip(forgetful.answer("t", answering(paused, 1))), {
        _tag: "ThreadMismatchError",
        field: "euros"
      })
      const threads = yield* open(writer("cents"), { migrations: [{ ...migration, subgraphs: { inner: migration } }] })
      assert.deepEqual((yield* threads.answer("t", answering(paused, 1))).output, { cents: 5 })
    })
  )
}

it.effect(
  "migrates answers, recorded results and the paths of questions",
  withStore(function* () {
    const release = (name, schema, value) =>
      chain({
        [name]: chain({
          pay: () =>
            Effect.map(
              Effect.all([
                Task.all({ part: Task.once("a:b/c", schema, () => Effect.succeed(value)) }),
                Task.ask("How much?", schema, { key: "sum" }),
                ask()
              ]),
              ([{ part }, answer]) => ({ log: [part, answer] })
            )
        })
      })
    const old = yield* open(release("old", Schema.String, "1"))
    const paused = yield* old.answer("t", answering(yield* old.start("t", {}), "2"))
    const keys = []
    const change = { pay: (json, key) => (keys.push(key), Number(json)) }
    const migrations = [{ nodes: { old: "new" }, subgraphs: { new: { answers: change, results: change } } }]
    const threads = yield* open(release("new", Schema.Int, 99), { migrations })
    assert.deepEqual([(yield* threads.state("t")).questions[0].path, keys], [["new"], ["a:b/c", "sum"]])
    assert.deepEqual((yield* threads.answer("t", answering(paused, 0))).output.log, [1, 2])
  })
)

it.effect(
  "adds to a list that a subgraph has gained while it was paused",
  withStore(function* () {
    const release = (fields, write) =>
      chain({ inner: chain({ ask, write: () => Effect.succeed(write), again: ask }, {}, State.make(fields)) })
    const paused = yield* (yield* open(release({}, {}))).start("t", {})
    const threads = yield* open(release({ notes: State.append(Schema.String) }, { notes: ["new"] }))
    yield* threads.answer("t", answering(paused, 1))
    assert.deepEqual((yield* threads.history("t", { inner: true }))[0].inner.state, { notes: ["new"] })
  })
)
