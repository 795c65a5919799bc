import { assert, describe, it } from "@effect/vitest"
import { Effect, Random, Schema } from "effect"
import { Send, START, State, StateGraph, Task } from "effect-stategraph"
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { freshFile, stores } from "../support/stores.ts"
import { answering, bytes, chain, entries, Log, open, says, withStore } from "./fixtures.ts"
import { on, Threads, value } from "./stored.ts"

const program = ["--conditions=effect-stategraph-source", `${import.meta.dirname}/stored.ts`]
const ask = () => Effect.asVoid(Task.ask("?", Schema.Json))

it.live("values that another process saved come back equal and of their types", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    execFileSync(process.execPath, [...program, file])
    const { state } = yield* on(file)(Threads.use((threads) => threads.state("t")))
    assert.deepStrictEqual(state.values, [value])
    assert.instanceOf(state.values[0].money, value.money.constructor)
  })
)

it.live("a thread that runs in another process is refused", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const child = yield* Effect.acquireRelease(
      Effect.sync(() => spawn(process.execPath, [...program, file, "hold"])),
      (running) => Effect.sync(() => running.kill("SIGKILL"))
    )
    yield* Effect.promise(() => once(child.stdout, "data"))
    assert.equal(
      (yield* Effect.flip(on(file)(Threads.use((threads) => threads.start("t", { hold: false }, { abandon: true })))))
        .reason,
      "busy"
    )
  })
)

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "NUL, lone surrogates and data shaped like the format come back unchanged",
      withStore(function* () {
        const log = [
          "a\0b\ud800",
          { _tag: "Money", cents: "5" },
          { set: 1, list: [[0, 1]], v: 2 },
          JSON.parse('{"__proto__":{"x":1}}')
        ]
        const threads = yield* open(chain({ a: () => Effect.succeed({ log }) }))
        yield* threads.start("t", {})
        assert.equal(JSON.stringify((yield* threads.state("t")).state.log), JSON.stringify(log))
      }, layer)
    )
  })
}

it.effect(
  "stored bytes double with the turns, in a subgraph too",
  withStore(function* (store) {
    const grow = chain({ a: () => Effect.succeed({ log: [crypto.randomUUID().padEnd(2000, ".")] }) })
    for (const [id, graph] of Object.entries({ flat: grow, nested: chain({ grow }) })) {
      let written = 0
      const counting = {
        ...store,
        write: (lease, write) => ((written += JSON.stringify(write).length), store.write(lease, write))
      }
      const threads = yield* open(graph, { store: counting })
      const after40 = Effect.map(
        Effect.andThen(Effect.replicateEffect(threads.start(id, {}), 40), bytes(store, id)),
        (kept) => [kept, written]
      )
      const [first, second] = [yield* after40, yield* after40]
      for (const index of [0, 1]) assert.closeTo(second[index] / first[index], 2, 0.1)
    }
  })
)

it.effect(
  "keeps what a load reads in proportion to the state",
  withStore(function* (store) {
    const threads = yield* open(
      chain(
        { a: ({ n }) => Effect.succeed({ n: n + 1 }) },
        {},
        State.make({ n: State.last(Schema.Int, { initial: 0 }) })
      )
    )
    yield* Effect.replicateEffect(threads.start("t", {}), 300)
    assert.isBelow((yield* store.read({ graph: "graph", id: "t" })).length, 100)
    assert.deepEqual(
      (yield* threads.history("t", { limit: 600 }))
        .filter(({ source }) => source === "step")
        .map(({ state }) => state.n),
      Array.from({ length: 300 }, (_, n) => 300 - n)
    )
  })
)

it.effect(
  "stores any change to a list or a record",
  withStore(function* () {
    const threads = yield* open(
      chain(
        { a: () => Effect.void },
        {},
        State.make({ list: Schema.Array(Schema.Int), record: Schema.Record(Schema.String, Schema.Int) })
      )
    )
    const some = (items) =>
      Effect.flatMap(Random.nextIntBetween(0, 8), (size) => Effect.replicateEffect(Random.choice(items), size))
    yield* Effect.gen(function* () {
      const input = {
        list: yield* some([1, 2, 3, 4]),
        record: Object.fromEntries((yield* some(["a", "b", "1", "__proto__"])).map((key, index) => [key, index % 2]))
      }
      yield* threads.start("t", input)
      assert.equal(JSON.stringify((yield* threads.state("t")).state), JSON.stringify(input))
    }).pipe(Effect.replicateEffect(150), Random.withSeed(1))
  })
)

it.effect(
  "what cannot be stored fails naming its field, and one object twice is fine",
  withStore(function* () {
    const cycle = {}
    cycle.self = cycle
    const twice = { a: 1 }
    const state = State.make({ kind: Schema.String, data: State.append(Schema.Unknown) })
    const graph = chain(
      {
        a: () => Effect.succeed({ data: [twice, twice] }),
        b: ({ kind }) => Effect.succeed({ data: [{ cycle, function: () => 1 }[kind]] })
      },
      {},
      state
    )
    const threads = yield* open(graph)
    for (const kind of ["cycle", "function"]) {
      assert.include(yield* Effect.flip(threads.start(kind, { kind })), { _tag: "InvalidUpdateError", field: "data" })
      assert.deepInclude(yield* threads.state(kind), {
        status: "failed",
        state: { kind, data: [twice, twice] },
        next: ["b"]
      })
    }
  })
)

it.effect(
  "a renamed node fails by name, or a migration applies and the question keeps its id",
  withStore(function* () {
    const paused = yield* (yield* open(chain({ review: ask, last: says("z") }))).start("t", {})
    const renamed = chain({ approve: ask, last: says("z") })
    assert.include(yield* Effect.flip((yield* open(renamed)).continue("t")), {
      _tag: "ThreadMismatchError",
      node: "review"
    })
    const threads = yield* open(renamed, { migrations: [{ nodes: { review: "approve" } }] })
    assert.deepEqual((yield* threads.answer("t", answering(paused, 1))).output.log, ["z"])
    assert.deepEqual((yield* threads.history("t")).at(-1).next, ["approve"])
    assert.include((yield* Effect.flip((yield* open(renamed)).state("t"))).message, "newer graph")
  })
)

it.effect(
  "a changed field fails by name and is left as it was, or a migration applies",
  withStore(function* (store) {
    const seen = []
    const release = (fields) =>
      chain({ a: ask, b: (state) => Effect.sync(() => void seen.push(state)) }, {}, State.make(fields))
    const paused = yield* (yield* open(release({ amount: Schema.String }))).start("t", { amount: "12" })
    const before = yield* entries(store)
    const answer = (fields, migrations?) =>
      Effect.flatMap(open(release(fields), { migrations }), (threads) => threads.answer("t", answering(paused, 1)))
    const changed = { amount: Schema.Int, tags: State.append(Schema.String) }
    for (const fields of [changed, {}])
      assert.include(yield* Effect.flip(answer(fields)), { _tag: "ThreadMismatchError", field: "amount" })
    assert.include(
      (yield* Effect.flip(answer(changed, [{ state: (state) => state.missing.key }]))).message,
      "migration 1"
    )
    assert.deepEqual([yield* entries(store), seen], [before, []])
    yield* answer(changed, [{ state: (state) => ({ amount: Number(state.amount) }) }])
    assert.deepEqual(seen, [{ amount: 12, tags: [] }])
  })
)

it.effect(
  "migrates a subgraph's node, a pending payload and a waiting join",
  withStore(function* () {
    const release = (inner, early, input) =>
      StateGraph.make(Log)
        .widen()
        .addSubgraph("sub", chain({ first: says("s"), [inner]: ask }))
        .addNode(early, says("e"))
        .addNode("fan", () => Effect.void)
        .addNode("end", says("end"))
        .addNode("item", (payload) => Effect.as(ask(), { log: [payload] }), { input })
        .addEdge(START, early)
        .addEdge(START, "fan")
        .addEdge("fan", "sub")
        .addEdge([early, "sub"], "end")
        .addConditionalEdges("fan", () => Send.make("item", "5"), ["item"])
        .compile()
    const { questions } = yield* (yield* open(release("old", "early", Schema.String))).start("t", {})
    const migrations = [
      { nodes: { early: "zeal" }, payloads: { item: Number }, subgraphs: { sub: { nodes: { old: "new" } } } }
    ]
    const threads = yield* open(release("new", "zeal", Schema.Int), { migrations })
    yield* threads.answer("t", { [questions[0].id]: 0 })
    assert.deepEqual((yield* threads.answer("t", { [questions[1].id]: 0 })).output.log, ["e", "s", 5, "end"])
  })
)
