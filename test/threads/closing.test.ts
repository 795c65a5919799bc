// A turn's last step, or its pause, is stored by the write that ends the turn.
import { assert, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Layer, Option, Schema, Scope, Stream } from "effect"
import { Checkpoint, END, START, StateGraph, Task } from "effect-stategraph"
import { answering, chain, Log, observed, open, outage, passing, says, scheduled, withStore } from "./fixtures.ts"

const graph = chain({ a: says("a"), b: says("b") })

/** Each write, as the status that it sets and the kinds of its entries. */
const noting = (store, writes) => ({
  ...store,
  write: (lease, write) =>
    Effect.map(store.write(lease, write), (result) => {
      writes.push([write.head?.status, ...(write.entries ?? []).map(({ kind }) => kind)].join(" ").trim())
      return result
    })
})

const commitsOf = (stream, heard) =>
  Stream.runForEach(stream, (event) =>
    Effect.sync(() => event._tag === "Committed" && heard.push(`step ${event.step}`))
  )

it.effect(
  "stores the last step with the end of the turn, and announces it",
  withStore(function* (store) {
    const [writes, heard] = [[], []]
    const threads = yield* open(graph, { store: noting(store, writes) })
    yield* commitsOf(threads.stream("t", { input: {} }), heard)
    assert.deepEqual(writes, ["running full", "delta", "done delta"])
    assert.deepEqual(heard, ["step 0", "step 1", "step 2"])
  })
)

it.effect(
  "stores a lone task's question with the pause, and one that has a sibling at once",
  withStore(function* (store) {
    const writes = []
    const ask = () => Effect.map(Task.ask("Go on?", Schema.String), (answer) => ({ log: [answer] }))
    const threads = yield* open(chain({ ask }), { store: noting(store, writes) })
    const { checkpoint } = yield* threads.start("t", {})
    assert.deepEqual(writes.splice(0), ["running full", "paused note"])
    assert.deepEqual((yield* (yield* open(chain({ ask }))).answer("t", answering(checkpoint, "yes"))).output.log, [
      "yes"
    ])

    const slow = () => Effect.as(Effect.sync(() => writes.push("sibling ends")).pipe(Effect.delay(5)), {})
    const both = StateGraph.make(Log)
      .addNode("ask", ask)
      .addNode("slow", slow)
      .addEdge(START, "ask")
      .addEdge(START, "slow")
    yield* passing(5, (yield* open(both.compile(), { store: noting(store, writes) })).start("both", {}))
    assert.deepEqual(writes.slice(0, 3), ["running full", "note", "sibling ends"])
  })
)

it.effect(
  "does not let the last step wait for the services of the turn to close",
  withStore(function* (store) {
    const writes = []
    const provide = () =>
      Layer.effectDiscard(Effect.addFinalizer(() => Effect.sync(() => writes.push("services close"))))
    yield* (yield* open(graph, { store: noting(store, writes), provide })).start("t", {})
    assert.deepEqual(writes, ["running full", "delta", "delta", "services close", "done"])
  })
)

for (const landed of [false, true]) {
  it.effect(
    `fails with the store's error, and announces no last step, if that write ${landed ? "landed" : "was refused"}`,
    withStore(function* (store) {
      const write = (lease, write) =>
        write.head?.status === "done"
          ? Effect.andThen(landed ? store.write(lease, write) : Effect.void, Effect.fail(outage))
          : store.write(lease, write)
      const heard = []
      const { count } = yield* observed(
        Effect.gen(function* () {
          const threads = yield* open(graph, { store: { ...store, write } })
          assert.strictEqual(yield* Effect.flip(commitsOf(threads.stream("t", { input: {} }), heard)), outage)
        })
      )
      assert.deepEqual([heard, count("stategraph_leases_lost_total")], [["step 0", "step 1"], 0])

      const threads = yield* open(graph)
      const { state, status } = yield* threads.state("t")
      assert.deepEqual([status, state.log], landed ? ["done", ["a", "b"]] : ["failed", ["a"]])
      assert.deepEqual((yield* threads.continue("t")).output.log, ["a", "b"])
    })
  )
}

const refusingTheEnd = (store) => ({
  ...store,
  write: (lease, write) => (write.release && write.entries?.length ? Effect.fail(outage) : store.write(lease, write))
})

it.effect(
  "attaches to that error a checkpoint from which the run goes on without repeating its last node",
  withStore(function* (store) {
    let runs = 0
    const counted = chain({ a: says("a"), b: () => (runs++, says("b")()) })
    const { cause } = yield* Effect.exit((yield* open(counted, { store: refusingTheEnd(store) })).start("t", {}))
    const checkpoint = Option.getOrThrow(Checkpoint.fromCause(cause))
    assert.equal(checkpoint.step, 1)
    assert.deepEqual([(yield* counted.invoke(checkpoint)).log, runs], [["a", "b"], 1])
  })
)

it.effect(
  "reports the store's error, and not one about the last step that it failed to store",
  withStore(function* (store) {
    const incomplete = StateGraph.make(Log)
      .addNode("left", says("left"))
      .addNode("right", says("right"))
      .addNode("both", says("both"))
      .addConditionalEdges(START, () => "left", ["left", "right"])
      .addEdge(["left", "right"], "both")
      .compile()
    const threads = yield* open(incomplete, { store: refusingTheEnd(store) })
    assert.strictEqual(yield* Effect.flip(threads.start("t", {})), outage)
    assert.equal((yield* threads.state("t")).status, "failed")
  })
)

it.live(
  "keeps the result of a node whose router meets an outage, though that turn is not closed",
  withStore(function* () {
    let [runs, routes] = [0, 0]
    const routed = StateGraph.make(Log)
      .addNode("a", () => (runs++, says("a")()))
      .addEdge(START, "a")
      .addConditionalEdges("a", () => (routes++ === 0 ? Effect.fail(outage) : Effect.succeed(END)), [END])
      .compile()
    const threads = yield* scheduled(routed)
    yield* threads.send("t", {})
    assert.deepEqual([(yield* threads.wait("t")).output.log, runs, routes], [["a"], 1, 2])
  })
)

it.effect(
  "gives a waiting reader the outcome of a turn whose Layer closes during that write",
  withStore(function* (store) {
    const write = (lease, write) => Effect.delay(store.write(lease, write), write.release ? 100 : 0)
    const scope = yield* Scope.make()
    const threads = yield* Scope.provide(open(graph, { store: { ...store, write } }), scope)
    yield* passing(10, threads.submit("t", { input: {} }))
    const waiting = yield* Effect.forkChild(threads.wait("t"), { startImmediately: true })
    yield* passing(1000, Scope.close(scope, Exit.void))
    assert.deepEqual((yield* Fiber.join(waiting)).output.log, ["a", "b"])
  })
)
