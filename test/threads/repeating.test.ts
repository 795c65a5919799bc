import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, Log, open, says, withStore } from "./fixtures.ts"

const ask = () => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ log: [n] }))
const passing = (time, effect) =>
  Effect.flatMap(Effect.forkChild(effect), (fiber) => Effect.andThen(TestClock.adjust(time), Fiber.join(fiber)))

it.effect(
  "does not give a repeated request the result of later work that had no id",
  withStore(function* () {
    const threads = yield* open(chain({ a: says("a") }))
    const later = {
      turn: threads.start("turn", {}),
      fork: threads.fork("fork", 1),
      update: threads.update("update", "a", {})
    }
    for (const [id, work] of Object.entries(later)) {
      const request = threads.start(id, {}, { requestId: "r" })
      yield* Effect.andThen(request, work)
      assert.equal((yield* Effect.flip(request)).reason, "already-applied")
    }
  })
)

it.effect(
  "finishes a repeated request that meets another caller's refused turn",
  withStore(function* (store) {
    let work = Effect.never
    const graph = chain({ a: () => Effect.as(work, { log: ["a"] }) })
    yield* Effect.scoped(Effect.flatMap(open(graph), (dying) => dying.submit("t", { input: {}, requestId: "r" })))
    work = Effect.void
    const threads = yield* open(graph, { store: { ...store, read: (...args) => Effect.delay(store.read(...args), 5) } })
    const both = [Effect.flip(threads.start("t", {})), Effect.delay(threads.start("t", {}, { requestId: "r" }), 1)]
    const [other, repeat] = yield* passing("1 second", Effect.all(both, { concurrency: 2 }))
    assert.deepEqual([other.reason, repeat.output.log], ["pending-work", ["a"]])
  })
)

it.effect(
  "stores the answer of a repeated submit whose first process froze before it had",
  withStore(function* (store) {
    let first = Effect.void
    const graph = chain({ a: () => Effect.andThen(first, ask()) })
    const frozen = yield* open(graph, { store: { ...store, renew: () => Effect.never } })
    const request = { answers: answering(yield* frozen.start("t", {}), 42), requestId: "r" }
    first = Effect.never
    yield* Effect.andThen(Effect.forkChild(frozen.submit("t", request)), TestClock.adjust(1))
    first = Effect.void
    const threads = yield* open(graph)
    const { output } = yield* passing("11 seconds", Effect.andThen(threads.submit("t", request), threads.wait("t")))
    assert.deepEqual(output.log, [42])
  })
)

it.effect(
  "lifts no breakpoint for an answer",
  withStore(function* () {
    const graph = StateGraph.make(Log)
      .addSubgraph("held", chain({ pay: says("paid") }, { pauseBefore: ["pay"] }))
      .addNode("ask", ask)
      .addEdge(START, "held")
      .addEdge(START, "ask")
      .compile()
    const threads = yield* open(graph)
    const { breakpoints } = yield* threads.answer("t", answering(yield* threads.start("t", {}), 1))
    assert.equal(breakpoints.length, 1)
    assert.deepEqual((yield* threads.continue("t")).output.log, [1, "paid"])
  })
)

it.effect(
  "gives a waiter the same error whenever it came",
  withStore(function* () {
    const threads = yield* open(chain({ a: () => Effect.delay(Effect.fail({ _tag: "Undeclared" }), 5) }))
    yield* threads.submit("t", { input: {} })
    const during = yield* passing(5, Effect.flip(threads.wait("t")))
    assert.deepEqual([during._tag, during], ["RunFailedError", yield* Effect.flip(threads.wait("t"))])
  })
)
