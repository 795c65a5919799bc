import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Send, START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, chain, Log, open, outage, passing, says, withStore } from "./fixtures.ts"

const ask = () => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ log: [n] }))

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

it.effect(
  "refuses a request id that comes again with other input, another answer or another kind of request",
  withStore(function* () {
    const threads = yield* open(chain({ a: ask }))
    const paused = yield* threads.start("t", { log: [{ a: 1, b: 2 }] }, { requestId: "start" })
    assert.equal((yield* threads.start("t", { log: [{ b: 2, a: 1 }] }, { requestId: "start" }))._tag, "Paused")
    const refused = [
      yield* Effect.flip(threads.start("t", { log: [{ a: 9, b: 2 }] }, { requestId: "start" })),
      yield* Effect.flip(threads.answer("t", answering(paused, 1), { requestId: "start" }))
    ]
    yield* threads.answer("t", answering(paused, 1), { requestId: "answer" })
    refused.push(
      yield* Effect.flip(threads.answer("t", answering(paused, 2), { requestId: "answer" })),
      yield* Effect.flip(threads.submit("t", { input: {}, requestId: "answer" }))
    )
    for (const error of refused) assert.include(error, { _tag: "InvalidInputError", field: "request id" })
    assert.deepEqual((yield* threads.state("t")).state.log, [{ a: 1, b: 2 }, 1])
  })
)

it.effect(
  "refuses other input under the id of a turn that still runs, here or elsewhere",
  withStore(function* () {
    const graph = chain({ a: () => Effect.never })
    const here = yield* open(graph)
    yield* here.submit("t", { input: { log: [1] }, requestId: "r" })
    for (const threads of [here, yield* open(graph)]) {
      yield* threads.submit("t", { input: { log: [1] }, requestId: "r" })
      assert.equal(
        (yield* Effect.flip(threads.submit("t", { input: { log: [2] }, requestId: "r" }))).field,
        "request id"
      )
      assert.equal((yield* Effect.flip(threads.start("t", { log: [2] }, { requestId: "r" }))).field, "request id")
      assert.equal((yield* Effect.flip(threads.start("t", {}, { requestId: "other" }))).reason, "busy")
    }
  })
)

const twoQuestions = (node = ask, count = 2) =>
  StateGraph.make(Log)
    .addNode("ask", node, { input: Schema.Int })
    .addConditionalEdges(START, () => Array.from({ length: count }, (_, n) => Send.make("ask", n)), ["ask"])
    .compile()

it.effect(
  "lets a request mend an answer that was refused, and not one that was accepted",
  withStore(function* () {
    const threads = yield* open(twoQuestions())
    const [a, b] = (yield* threads.start("t", {})).questions.map(({ id }) => id)
    const answer = (answers) => threads.answer("t", answers, { requestId: "r" })
    assert.equal((yield* Effect.flip(answer({ [a]: 1, [b]: "two" })))._tag, "InvalidAnswerError")
    assert.equal((yield* Effect.flip(answer({ [a]: 9, [b]: 2 }))).field, "request id")
    assert.deepEqual((yield* answer({ [a]: 1, [b]: 2 })).output.log, [1, 2])
    assert.equal((yield* Effect.flip(answer({ [a]: 1, [b]: 3 }))).field, "request id")
  })
)

for (const depth of ["the graph", "a subgraph"]) {
  it.effect(
    `restarts only the task that an answer is for, in ${depth}`,
    withStore(function* () {
      const starts = []
      const graph = twoQuestions((n) => (starts.push(n), ask()), 4)
      const threads = yield* open(depth === "the graph" ? graph : chain({ inner: graph }))
      let outcome = yield* threads.start("t", {})
      while (outcome._tag === "Paused") outcome = yield* threads.answer("t", answering(outcome, starts.length))
      assert.deepEqual(
        [starts, outcome.output.log],
        [
          [0, 1, 2, 3, 0, 1, 2, 3],
          [4, 5, 6, 7]
        ]
      )
    })
  )
}

it.effect(
  "continues for a request whose input is undefined, and refuses a start without input",
  withStore(function* () {
    const threads = yield* open(chain({ a: says("a") }, { pauseBefore: ["a"] }))
    yield* threads.start("t", {})
    assert.equal((yield* Effect.flip(threads.start("t", undefined, { abandon: true })))._tag, "InvalidInputError")
    yield* threads.submit("t", { input: undefined })
    assert.deepEqual((yield* threads.wait("t")).output.log, ["a"])
  })
)

for (const { layer, name, skip } of stores) {
  it.live.skipIf(skip)(
    `joins the same request made at once by two callers and two processes, on ${name}`,
    withStore(function* () {
      let runs = 0
      const graph = chain({
        a: () => Effect.delay(Effect.asVoid(Effect.sync(() => runs++)), 20)
      })
      const [one, other] = [yield* open(graph), yield* open(graph)]
      for (const id of ["a", "b", "c", "d"]) {
        const start = (threads) => threads.start(id, { log: ["hi"] }, { requestId: "r" })
        for (const { output } of yield* Effect.forEach([one, one, other], start, { concurrency: 3 }))
          assert.deepEqual(output.log, ["hi"])
      }
      assert.equal(runs, 4)
    }, layer)
  )
}

it.effect(
  "applies a repeated answer whose id was stored without it, even after another turn",
  withStore(function* (store) {
    let lose = true
    const write = (lease, one) =>
      lose && one.entries?.some(({ data }) => data.includes('"value":4242'))
        ? Effect.fail(outage)
        : store.write(lease, one)
    const threads = yield* open(chain({ a: ask }), { store: { ...store, write } })
    const answer = threads.answer("t", answering(yield* threads.start("t", {}), 4242), { requestId: "r" })
    assert.strictEqual(yield* Effect.flip(answer), outage)
    lose = false
    assert.equal((yield* threads.continue("t"))._tag, "Paused")
    assert.deepEqual([(yield* answer).output.log, (yield* answer).output.log], [[4242], [4242]])
    yield* threads.start("t", {})
    assert.equal((yield* Effect.flip(answer)).reason, "already-applied")
  })
)
