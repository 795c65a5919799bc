import { assert, describe, it } from "@effect/vitest"
import { Data, Effect, Schedule, Schema } from "effect"
import { Checkpoint, END, Messages, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { stores } from "../support/stores.ts"
import { answering, chain, Log, open, passing, says, withStore } from "./fixtures.ts"

const ask = () => Effect.map(Task.ask("?", Schema.Json), (answer) => ({ log: [answer] }))
const outline = (steps) =>
  steps.toReversed().map(({ failure, inner, ran }) => failure?.tag ?? [...(inner?.path ?? []), ran.join("+")].join("/"))

/** Its inner steps are enough to need several snapshots. */
const counting = (to, onStep = () => {}) =>
  StateGraph.make(
    State.make({ n: State.last(Schema.Int, { initial: 0 }), pad: State.last(Schema.String, { initial: "" }) })
  )
    .addNode("tick", ({ n }) => Effect.sync(() => (onStep(n), { n: n + 1, pad: crypto.randomUUID().repeat(20) })))
    .addEdge(START, "tick")
    .addConditionalEdges("tick", ({ n }) => (n < to ? "tick" : END))
    .compile()

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "lists the steps inside subgraphs on request, page by page",
      withStore(function* () {
        const threads = yield* open(
          chain({ a: says("a"), outer: chain({ b: says("b"), deep: chain({ c: says("c") }) }) })
        )
        yield* threads.start("t", {})
        assert.deepEqual(outline(yield* threads.history("t")), [START, "a", "outer"])
        const all = yield* threads.history("t", { inner: true })
        const inner = [`outer/${START}`, "outer/b", `outer/deep/${START}`, "outer/deep/c", "outer/deep"]
        assert.deepEqual(outline(all), [START, "a", ...inner, "outer"])
        assert.deepInclude(all[2], {
          state: { log: ["a"] },
          inner: { path: ["outer", "deep"], taskId: "2:outer/2:deep", state: { log: ["a", "b", "c"] } }
        })
        const paged = []
        for (let page; page?.length !== 0; paged.push(...page))
          page = yield* threads.history("t", { inner: true, limit: 3, before: paged.at(-1)?.checkpointId })
        assert.deepEqual(paged, all)
      }, layer)
    )

    it.live(
      "forks at a step deep in a long subgraph, and repeats neither the steps before it nor a finished sibling",
      withStore(function* () {
        const ran = []
        const graph = StateGraph.make(Log)
          .addNode("sibling", () => Effect.sync(() => (ran.push("sibling"), { log: ["s"] })))
          .addSubgraph(
            "count",
            counting(60, (n) => ran.push(n))
          )
          .addEdge(START, "sibling")
          .addEdge(START, "count")
          .compile()
        const threads = yield* open(graph)
        yield* threads.start("t", {})
        const steps = (options) =>
          Effect.map(threads.history("t", { inner: true, limit: 1000, ...options }), (all) =>
            all.filter(({ inner, source }) => inner && source === "step")
          )
        const before = yield* steps()
        assert.deepEqual(
          before.map(({ inner }) => inner.state.n),
          Array.from({ length: 60 }, (_, n) => 60 - n)
        )
        ran.length = 0
        yield* threads.fork("t", before[3].checkpointId)
        assert.deepEqual([(yield* threads.continue("t")).output, ran], [{ log: ["s"] }, [57, 58, 59]])
        assert.deepEqual([(yield* steps()).length, (yield* steps({ branches: true })).length], [60, 63])
        assert.deepEqual(
          (yield* threads.history("t")).map(({ source }) => source),
          ["step", "fork", "input"]
        )
      }, layer)
    )
  })
}

it.effect(
  "keeps the inner steps when it forks at an earlier fork of one",
  withStore(function* () {
    const ran = []
    const threads = yield* open(chain({ count: counting(4, (n) => ran.push(n)) }))
    yield* threads.start("t", {})
    const third = (yield* threads.history("t", { inner: true })).find(({ inner }) => inner?.state.n === 3)
    const { checkpointId } = yield* threads.fork("t", third.checkpointId)
    yield* threads.continue("t")
    yield* threads.fork("t", checkpointId)
    yield* threads.continue("t")
    assert.deepEqual(ran, [0, 1, 2, 3, 3, 3])
  })
)

it.effect(
  "tells a write that clears a field from one that sets it to null",
  withStore(function* () {
    const writes = (note) => () => Effect.succeed({ note })
    const state = State.make({ note: Schema.optional(Schema.NullOr(Schema.String)) })
    const nodes = { a: writes(undefined), b: writes("text"), c: writes(undefined), d: writes(null) }
    const threads = yield* open(chain(nodes, {}, state))
    yield* threads.start("t", {})
    const tasks = (yield* threads.history("t", { tasks: true })).toReversed().flatMap((step) => step.tasks)
    assert.deepEqual(
      tasks.map(({ updates }) => updates[0].note),
      [undefined, "text", undefined, null]
    )
  })
)

it.effect(
  "gives the messages that a node wrote, whatever the history made of them",
  withStore(function* () {
    const said = (text, id) => Messages.withId(Messages.user(text), id)
    const writes = [
      [said("a", "1"), Messages.user("b")],
      [Messages.user("c")],
      [said("d", "2"), said("e", "3")],
      // This leaves two new items at the end, but not in the order of the write.
      [said("f", "3"), said("g", "2")],
      [said("h", "4"), Messages.remove("1")]
    ]
    const nodes = Object.fromEntries(writes.map((messages, at) => [`n${at}`, () => Effect.succeed({ messages })]))
    const threads = yield* open(chain(nodes, {}, State.make({ messages: Messages.field })))
    yield* threads.start("t", { messages: "start" })
    const tasks = (yield* threads.history("t", { tasks: true })).toReversed().flatMap((step) => step.tasks)
    assert.deepEqual(
      tasks.map(({ updates }) => updates[0].messages),
      writes
    )
  })
)

it.effect(
  "lists the steps of nodes and subgraphs that have since been removed, and refuses to fork there",
  withStore(function* () {
    const old = chain({ a: says("a"), gone: chain({ b: says("b"), c: says("c") }) })
    yield* (yield* open(old)).start("t", {})
    const threads = yield* open(chain({ a: says("a") }))
    const steps = yield* threads.history("t", { inner: true, tasks: true })
    assert.deepEqual(outline(steps), [START, "a", `gone/${START}`, "gone/b", "gone/c", "gone"])
    assert.deepEqual([steps[2].inner.state, steps[2].tasks[0].updates], [{ log: ["a", "b"] }, [{ log: ["b"] }]])
    assert.equal((yield* Effect.flip(threads.fork("t", steps[2].checkpointId)))._tag, "ThreadMismatchError")
  })
)

it.effect(
  "gives old writes as JSON after a migration that changes only the state",
  withStore(function* () {
    const graphOf = (schema, n) => chain({ a: () => Effect.succeed({ n }) }, {}, State.make({ n: schema }))
    yield* (yield* open(graphOf(Schema.Int, 1))).start("t", { n: 0 })
    const changed = graphOf(Schema.Date, new Date(1))
    const migrations = [{ state: ({ n }) => ({ n: new Date(n).toISOString() }) }]
    const [step] = yield* (yield* open(changed, { migrations })).history("t", { tasks: true })
    assert.deepEqual([step.state, step.tasks[0].updates], [{ n: new Date(1) }, [{ n: 1 }]])
    assert.equal((yield* Effect.flip((yield* open(changed)).history("t")))._tag, "ThreadMismatchError")
  })
)

for (const operation of ["state", "history"]) {
  it.effect(
    `reads on when a prune deletes a large value in the middle of ${operation}`,
    withStore(function* (store) {
      const writes = (text) => () => Effect.succeed({ text })
      const state = State.make({ text: State.last(Schema.String, { initial: "" }) })
      const graph = chain({ a: writes("a".repeat(9000)), b: writes("b".repeat(9000)) }, {}, state)
      const threads = yield* open(graph)
      yield* threads.start("t", {})
      const prune = yield* Effect.cached(threads.prune("t", { keep: 1 }))
      const readBlobs = (...args) => Effect.andThen(prune, store.readBlobs(...args))
      const reader = yield* open(graph, { store: { ...store, readBlobs } })
      assert.equal([yield* reader[operation]("t")].flat()[0].state.text, "b".repeat(9000))
    })
  )
}

it.effect(
  "asks a question again under a new id after a fork at an inner step",
  withStore(function* () {
    const threads = yield* open(chain({ inner: chain({ a: says("a"), ask }) }))
    const first = yield* threads.start("t", {})
    yield* threads.answer("t", answering(first, "one"))
    const step = (yield* threads.history("t", { inner: true })).find(({ ran }) => ran[0] === "a")
    yield* threads.fork("t", step.checkpointId)
    const second = yield* threads.continue("t")
    assert.notEqual(second.questions[0].id, first.questions[0].id)
    assert.deepEqual((yield* threads.answer("t", answering(second, "two"))).output.log, ["a", "two"])
  })
)

it.effect(
  "keeps each task's payload, write, attempts and time",
  withStore(function* () {
    const Fields = State.make({
      ...Log.fields,
      total: State.last(Schema.BigInt, { initial: 0n }),
      messages: Messages.field
    })
    const work = ({ log, n }) =>
      Effect.flatMap(Task.Task, ({ attempt }) =>
        attempt < n ? Effect.fail("again") : Effect.delay(Effect.succeed({ log: [`${log[0]}${n}`] }), n * 100)
      )
    const graph = StateGraph.make(Fields)
      .addNode("work", work, {
        input: Schema.Struct({ log: Schema.Array(Schema.Json), n: Schema.Int }),
        retry: Schedule.recurs(3)
      })
      .addNode("sum", () => Effect.succeed({ total: 5n, messages: [Messages.user("hello")] }))
      .addConditionalEdges(START, ({ log }) => [1, 2].map((n) => Send.make("work", { log, n })), ["work"])
      .addEdge("work", "sum")
      .compile()
    const threads = yield* open(graph)
    for (const word of ["x", "y"]) yield* passing(200, threads.start("t", { log: [word] }))
    const [sum, fanOut, input] = yield* threads.history("t", { tasks: true })
    const log = ["x", "x1", "x2", "y"]
    assert.deepEqual(fanOut.tasks, [
      { id: "3:work:0", node: "work", payload: { log, n: 1 }, updates: [{ log: ["x1"] }], attempts: 1, took: 100 },
      { id: "3:work:1", node: "work", payload: { log, n: 2 }, updates: [{ log: ["x2"] }], attempts: 2, took: 200 }
    ])
    assert.deepEqual(sum.tasks[0].updates, [{ total: 5n, messages: [Messages.user("hello")] }])
    assert.deepEqual([input.tasks, fanOut.took], [[], 200])
  })
)

it.effect(
  "keeps the tasks and times of inner steps, also once a migration has renamed their nodes",
  withStore(function* () {
    const release = (outer, inner) => chain({ [outer]: chain({ [inner]: () => Effect.delay(says("slow")(), 70) }) })
    yield* passing(70, (yield* open(release("old", "before"))).start("t", {}))
    const migrations = [{ nodes: { old: "new" }, subgraphs: { new: { nodes: { before: "after" } } } }]
    const threads = yield* open(release("new", "after"), { migrations })
    const [top, step] = yield* threads.history("t", { inner: true, tasks: true })
    assert.deepEqual([top.ran, top.tasks[0].updates], [["new"], [{ log: ["slow"] }]])
    assert.deepInclude(step, {
      at: 70,
      took: 70,
      ran: ["after"],
      tasks: [{ id: "1:new/1:after", node: "after", updates: [{ log: ["slow"] }], attempts: 1, took: 70 }]
    })
  })
)

class Declined extends Data.TaggedError("Declined") {}

it.effect(
  "keeps the task, the fields and the cause of a failure, also after the thread has gone on",
  withStore(function* () {
    let broken = true
    const error = new Declined({
      code: 402,
      at: new Date(0),
      long: "x".repeat(5000),
      cause: new TypeError("socket closed")
    })
    const inner = StateGraph.make(Log)
      .addNode("pay", (n) => (n === 1 && broken ? Effect.fail(error) : Effect.void), { input: Schema.Int })
      .addConditionalEdges(START, () => [0, 1, 2].map((n) => Send.make("pay", n)), ["pay"])
      .compile()
    const threads = yield* open(chain({ billing: inner }))
    yield* Effect.flip(threads.start("t", {}))
    const failure = {
      tag: "Declined",
      message: "",
      task: { id: "1:billing/1:pay:1", node: "pay", path: ["billing"] },
      fields: { code: 402, at: "1970-01-01T00:00:00.000Z", long: `${"x".repeat(2000)}…` },
      cause: "TypeError: socket closed"
    }
    assert.deepEqual((yield* threads.state("t")).error, failure)
    broken = false
    yield* threads.continue("t")
    const steps = yield* threads.history("t", { inner: true })
    assert.deepEqual(outline(steps), [START, `billing/${START}`, "Declined", "billing/pay+pay+pay", "billing"])
    assert.deepEqual(steps[2].failure, failure)
  })
)

it.effect(
  "names the task whose router failed, and not an inner one whose failure was recovered",
  withStore(function* () {
    const graph = StateGraph.make(Log)
      .addSubgraph("safe", chain({ bad: () => Effect.fail("inner") }), { recover: says("recovered") })
      .addEdge(START, "safe")
      .addConditionalEdges("safe", () => Effect.fail("router"), [])
      .compile()
    const threads = yield* open(graph)
    yield* Effect.flip(threads.start("t", {}))
    assert.deepInclude((yield* threads.state("t")).error, {
      message: "router",
      task: { id: "1:safe", node: "safe", path: [] }
    })
  })
)

it.effect(
  "knows which shape of the graph each step ran under, and keeps the earlier shape's description",
  withStore(function* (store) {
    yield* (yield* open(chain({ a: says("a") }))).start("t", {})
    yield* (yield* open(chain({ a: says("another function") }))).start("t", {})
    const threads = yield* open(chain({ a: says("a"), b: says("b") }))
    yield* threads.start("t", {})
    const shapes = (yield* threads.history("t")).map(({ graphHash }) => graphHash)
    const [now, old] = new Set(shapes)
    assert.deepEqual(shapes, [now, now, now, old, old, old, old])
    const { earlier, nodes } = JSON.parse((yield* store.descriptions).get("graph"))
    assert.deepEqual([nodes.length - earlier[old].nodes.length, Object.keys(earlier)], [1, [old]])
  })
)

describe("a checkpoint as data", () => {
  const Order = State.make({ ...Log.fields, placed: Schema.Date })
  const release = (name, effects = []) =>
    StateGraph.make(Order)
      .widen()
      .addNode("sibling", () => Effect.sync(() => (effects.push("sibling"), { log: ["s"] })))
      .addSubgraph(
        name,
        chain({
          pay: () =>
            Effect.andThen(
              Task.once("x", Schema.Int, () => Effect.sync(() => effects.push("pay"))),
              ask()
            )
        })
      )
      .addEdge(START, "sibling")
      .addEdge(START, name)
      .compile()

  it.effect("goes through JSON text and on from a pause in a subgraph, under a migration too", () =>
    Effect.gen(function* () {
      const effects = []
      const paused = yield* release("old", effects).run({ placed: new Date(5) })
      const text = yield* Schema.encodeEffect(Schema.fromJsonString(Checkpoint.schema(release("old"))))(
        paused.checkpoint
      )
      assert.equal(JSON.parse(text).v, 2)
      const graph = release("new", effects)
      const Migrated = Checkpoint.schema(graph, { migrations: [{ nodes: { old: "new" } }] })
      const checkpoint = yield* Schema.decodeEffect(Schema.fromJsonString(Migrated))(text)
      assert.deepEqual([checkpoint.state, checkpoint.questions[0].path], [{ log: ["s"], placed: new Date(5) }, ["new"]])
      assert.deepEqual((yield* graph.invoke(checkpoint, { answers: answering(paused, "yes") })).log, ["yes", "s"])
      assert.deepEqual(effects, ["pay", "sibling"])
    })
  )

  it.effect("refuses data of another graph, of a later release, or that is no checkpoint, and says which", () =>
    Effect.gen(function* () {
      const Old = Checkpoint.schema(release("old"))
      const json = yield* Schema.encodeEffect(Old)((yield* release("old").run({ placed: new Date(5) })).checkpoint)
      const refusal = (schema, given) =>
        Effect.map(Effect.flip(Schema.decodeEffect(schema)(given)), ({ message }) => message)
      assert.include(yield* refusal(Checkpoint.schema(release("new")), json), 'needs the node "old"')
      assert.include(yield* refusal(Old, Object.assign({}, json, { v: 3 })), "format 3")
      assert.include(yield* refusal(Old, { v: 2 }), "Missing key")
    })
  )
})

it.effect(
  "keeps a credential out of the message of a plain object that is used as an error, and cuts a huge message",
  withStore(function* () {
    const errors = [{ _tag: "Refused", headers: { Authorization: "Bearer KEY" } }, new Error("x".repeat(50_000))]
    const threads = yield* open(chain({ a: ({ log }) => Effect.fail(errors[log[0]]) }))
    const [plain, huge] = yield* Effect.forEach([0, 1], (n) =>
      Effect.andThen(Effect.flip(threads.start(`${n}`, { log: [n] })), threads.state(`${n}`))
    )
    assert.deepEqual(
      [plain.error.message, huge.error.message.length],
      ['{"_tag":"Refused","headers":{"Authorization":"<redacted>"}}', 20_001]
    )
  })
)
