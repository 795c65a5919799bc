import { assert, describe, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Checkpoint, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, chain, Log, mortal, open, outage, says, withStore } from "./fixtures.ts"

const Dated = State.make({ at: Schema.Date, n: State.last(Schema.Int, { initial: 0 }) })

/** Two Sends each call a graph, which calls another that has a side effect and a question. */
const family = (effects, asking = "ask") => {
  const pay = ({ at }) =>
    Effect.as(
      Task.once("pay", Schema.Void, () => Effect.sync(() => void effects.push(`pay ${+at}`)), { repeatable: true }),
      {}
    )
  const ask = ({ at }) => Effect.map(Task.ask("?", Schema.Int), (n) => ({ n: n + at.getTime() }))
  const grandchild = chain({ pay, [asking]: ask }, {}, Dated)
  const child = chain({ down: ({ at }) => Task.call("low", grandchild, { at }) }, {}, Dated)
  return StateGraph.make(Log)
    .addNode(
      "item",
      (n) => Effect.map(Task.call("mid", child, { at: new Date(n) }), (output) => ({ log: [output.n] })),
      { input: Schema.Int }
    )
    .addConditionalEdges(START, () => [Send.make("item", 10), Send.make("item", 20)], ["item"])
    .compile()
}

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "keeps called graphs through restarts, lists their steps, and forks inside one",
      withStore(function* () {
        const effects = []
        const restarted = open(family(effects))
        const paused = yield* (yield* restarted).start("t", {})
        assert.deepEqual((yield* (yield* restarted).state("t")).questions, paused.questions)
        assert.deepEqual(paused.questions[1].path, ["item", "mid", "down", "low"])
        const half = yield* (yield* restarted).answer("t", answering(paused, 1))
        const threads = yield* restarted
        assert.deepEqual((yield* threads.answer("t", answering(half, 2))).output.log, [11, 22])

        const step = (yield* threads.history("t", { inner: true, tasks: true })).find(({ ran }) => ran[0] === "pay")
        assert.deepEqual([step.inner.path, step.tasks[0].node], [["item", "mid", "down", "low"], "pay"])
        yield* threads.fork("t", step.checkpointId)
        assert.lengthOf((yield* threads.continue("t")).questions, 2)
        assert.deepEqual(
          effects.toSorted((a, b) => a.localeCompare(b)),
          ["pay 10", "pay 20"]
        )
      }, layer)
    )
  })
}

it.effect(
  "ends the same after a death at any write, and repeats no step that was stored",
  withStore(function* (store) {
    for (let fatal = 1, died = true; died; fatal++) {
      const effects = []
      let writes = 0
      died = false
      const write = (...args) => {
        died ||= ++writes === fatal
        return died ? Effect.fail(outage) : store.write(...args)
      }
      const id = `t${fatal}`
      const finish = Effect.fnUntraced(function* (threads) {
        const exists = yield* Effect.isSuccess(threads.state(id))
        let outcome = yield* exists ? threads.continue(id) : threads.start(id, {}, { concurrency: 1 })
        while (outcome._tag === "Paused") outcome = yield* threads.answer(id, answering(outcome, 1))
        return outcome.output.log
      })
      const { kill, threads } = yield* mortal(family(effects), { ...store, write })
      yield* Effect.all([Effect.exit(finish(threads)), kill, TestClock.adjust("10 seconds")])
      assert.deepEqual(yield* finish(yield* open(family(effects))), [11, 21])
      // Only the effect whose result was being written can run again.
      assert.isAtMost(effects.length, 3)
    }
  })
)

it.effect(
  "fails by name when a called graph has changed, and goes on under a migration",
  withStore(function* () {
    const paused = yield* (yield* open(family([]))).start("t", {})
    const answers = Object.fromEntries(paused.questions.map(({ id }) => [id, 1]))
    const error = yield* Effect.flip((yield* open(family([], "confirm"))).answer("t", answers))
    assert.include(error, { _tag: "ThreadMismatchError", node: "ask" })
    const low = { calls: { down: (key) => (key === "low" ? { nodes: { ask: "confirm" } } : undefined) } }
    const threads = yield* open(family([], "confirm"), { migrations: [{ calls: { item: () => low } }] })
    assert.deepEqual((yield* threads.answer("t", answers)).output.log, [11, 21])
  })
)

it.effect(
  "keeps a store's failure inside a child from the caller's handlers, and names the inner task that failed",
  withStore(function* (store) {
    const graph = (node) =>
      chain({
        a: () => Effect.catchIf(Task.call("k", chain({ b: node }), {}), (error) => error !== "no", says("caught"))
      })
    const write = (lease, one) =>
      one.entries?.some(({ data }) => data.includes("LOST")) ? Effect.fail(outage) : store.write(lease, one)
    assert.strictEqual(
      yield* Effect.flip((yield* open(graph(says("LOST")), { store: { ...store, write } })).start("t", {})),
      outage
    )
    const threads = yield* open(graph(() => Effect.fail("no")))
    yield* Effect.flip(threads.start("u", {}))
    assert.deepEqual((yield* threads.state("u")).error.task, { id: "1:a/call=k/1:b", node: "b", path: ["a", "k"] })
  })
)

it.effect("turns a checkpoint with called graphs into JSON and back, twice over", () =>
  Effect.gen(function* () {
    const graph = family([])
    const Json = Checkpoint.schema(graph)
    let outcome = yield* graph.run({})
    while (outcome._tag === "Paused") {
      const checkpoint = Schema.decodeSync(Json)(Schema.encodeSync(Json)(outcome.checkpoint))
      outcome = yield* graph.run(checkpoint, { answers: answering(outcome, 3) })
    }
    assert.deepEqual(outcome.output.log, [13, 23])
  })
)

for (const from of [START, "first"]) {
  it.effect(
    `keeps a graph that the router of ${from} has called through its pause and the router's own`,
    withStore(function* () {
      let runs = 0
      const child = chain({
        count: () => Effect.asVoid(Effect.sync(() => runs++)),
        ask: () => Effect.map(Task.ask("child?", Schema.String), (answer) => ({ log: [answer] }))
      })
      const route = Effect.fnUntraced(function* () {
        const { log } = yield* Task.call("judge", child, {})
        return log[0] === (yield* Task.ask("router?", Schema.String)) ? "same" : "other"
      })
      const nodes = StateGraph.make(Log)
        .addNode("first", says("first"))
        .addNode("same", says("same"))
        .addNode("other", says("other"))
      const graph = (from === START ? nodes : nodes.addEdge(START, "first"))
        .addConditionalEdges(from, route, from === START ? ["first", "same", "other"] : ["same", "other"])
        .compile()

      let outcome = yield* (yield* open(graph)).start("t", {})
      for (const question of ["child?", "router?"]) {
        assert.equal(outcome.questions[0]?.question, question)
        outcome = yield* (yield* open(graph)).answer("t", answering(outcome, "yes"))
      }
      assert.deepEqual([outcome.output.log.at(-1), runs], ["same", 1])
    })
  )
}

it.effect(
  "keeps the answers inside a graph that a subgraph's entry router has called",
  withStore(function* () {
    const twice = () => Effect.andThen(Task.ask("first?", Schema.Json), Effect.asVoid(Task.ask("second?", Schema.Json)))
    const judge = chain({ twice })
    const inner = StateGraph.make(Log)
      .addNode("a", says("a"))
      .addConditionalEdges(START, () => Effect.as(Task.call("judge", judge, {}), "a"), ["a"])
      .compile()
    const threads = yield* open(chain({ inner }))
    const second = yield* threads.answer("t", answering(yield* threads.start("t", {}), 1))
    assert.deepEqual((yield* threads.state("t")).questions, second.questions)
    assert.deepEqual((yield* threads.answer("t", answering(second, 2))).output.log, ["a"])
  })
)
