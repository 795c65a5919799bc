import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Checkpoint, Checkpointer, END, GraphError, START, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestGraph } from "effect-stategraph/testing"
import { TestRunner } from "effect/cluster"
import { serve } from "../http/server.ts"
import { stores } from "../support/stores.ts"
import { answering, chain, Log, open, says, withStore } from "./fixtures.ts"

const asks = () => Effect.map(Task.ask("?", Schema.Int), (n) => ({ log: [n] }))

const loop = (node, options, name = "a") =>
  StateGraph.make(Log)
    .addNode(name, node, { maxVisits: 3, ...options })
    .addEdge(START, name)
    .addEdge(name, name)
    .compile()

/** Answers every question with 1, each time in a new process, and gives the log. */
const finish = Effect.fnUntraced(function* (restarted, outcome) {
  for (let turns = 0; outcome._tag === "Paused" && turns < 10; turns++)
    outcome = yield* (yield* restarted).answer("t", answering(outcome, 1))
  return outcome.output.log
})

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "keeps visits through restarts, in a subgraph and a called graph too, until new input",
      withStore(function* () {
        const inner = loop(asks, { otherwise: END })
        const call = () => Task.call("key", inner, {})
        for (const graph of [inner, chain({ inner }), chain({ call })]) {
          const restarted = open(graph)
          for (const length of [3, 6])
            assert.lengthOf(yield* finish(restarted, yield* (yield* restarted).start("t", {})), length)
          yield* (yield* restarted).delete("t")
        }
      }, layer)
    )
  })
}

it.effect(
  "keeps visits through a fork, a prune and a migration that renames the node",
  withStore(function* () {
    const before = open(loop(asks, { otherwise: END }))
    const threads = yield* before
    yield* finish(before, yield* threads.start("t", {}))
    yield* threads.fork("t", (yield* threads.history("t")).find(({ step }) => step === 1).checkpointId)
    yield* threads.prune("t", { keep: 1 })
    const after = open(loop(asks, { otherwise: END }, "b"), { migrations: [{ nodes: { a: "b" } }] })
    assert.deepEqual(yield* finish(after, yield* (yield* after).continue("t")), [1, 1, 1])
  })
)

it.effect(
  "takes an edit as no visit, and counts the visit that it cuts short",
  withStore(function* () {
    const restarted = open(loop(asks, { otherwise: END }))
    const threads = yield* restarted
    yield* threads.answer("t", answering(yield* threads.start("t", {}), 1))
    yield* threads.update("t", "a", { log: ["cuts the second short"] })
    yield* threads.update("t", "a", { log: ["before the third"] })
    const log = yield* finish(restarted, yield* threads.continue("t"))
    assert.deepEqual(log, [1, "cuts the second short", "before the third", 1])
  })
)

it.live("ends the same after a death at any write", () =>
  Effect.gen(function* () {
    const graph = chain({ inner: loop(says("x"), { otherwise: END }) })
    assert.isAbove(yield* TestGraph.checkResume(graph, {}, { layer: Layer.empty }), 3)
  })
)

it.effect("keeps visits in a checkpoint's JSON", () =>
  Effect.gen(function* () {
    const graph = loop(says("x"), { otherwise: END })
    const Text = Schema.fromJsonString(Checkpoint.schema(graph))
    const text = Schema.encodeSync(Text)((yield* graph.run({}, { maxSupersteps: 2 })).checkpoint)
    assert.lengthOf((yield* graph.invoke(Schema.decodeSync(Text)(text))).log, 3)
  })
)

it.effect(
  "is stopped by the limit, and gives the error itself to a repeat and to a continuation",
  withStore(function* () {
    const restarted = open(loop(says("x")))
    const start = Effect.flatMap(restarted, (threads) => threads.start("t", {}, { requestId: "r" }))
    for (const turn of [start, start, Effect.flatMap(restarted, (threads) => threads.continue("t"))]) {
      const error = yield* Effect.flip(turn)
      assert.instanceOf(error, GraphError.VisitLimitError)
      assert.include(error, { node: "a", limit: 3 })
      assert.deepInclude(yield* (yield* restarted).state("t"), { status: "stopped", state: { log: ["x", "x", "x"] } })
    }
  })
)

it.live("keeps visits on the cluster, whose client gets the error itself", () => {
  const Loops = Thread.define("loops", loop(asks))
  return Effect.gen(function* () {
    const threads = yield* Loops
    const error = yield* Effect.flip(finish(Loops, yield* threads.start("t", {})))
    assert.instanceOf(error, GraphError.VisitLimitError)
    assert.deepInclude(yield* threads.state("t"), { status: "stopped", state: { log: [1, 1, 1] } })
  }).pipe(Effect.provide(Layer.provide(ClusterThreads.layer(Loops), [TestRunner.layer, Checkpointer.layerMemory])))
})

it.live("tells an HTTP client of the stop within the released reasons", () =>
  Effect.gen(function* () {
    const { send } = yield* serve(Thread.define("loops", loop(says("x"))))
    const stopped = { _tag: "TurnStoppedError", reason: "GraphRecursionError", guard: "VisitLimitError" }
    const { json, status } = yield* send("/threads/t/start", { input: {} })
    assert.equal(status, 422)
    assert.include(json, stopped)
    assert.include((yield* send("/threads/t")).json.stoppedBy, stopped)
  })
)
