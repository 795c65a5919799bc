import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Schema, Stream } from "effect"
import { Budget, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, open, outage, says, withStore } from "./fixtures.ts"

const counter = (onStep = () => Effect.void, end = Infinity) =>
  StateGraph.make(State.make({ n: State.last(Schema.Int, { initial: 0 }) }))
    .addNode("tick", ({ n }) => Effect.as(onStep(n), { n: n + 1 }))
    .addConditionalEdges(START, () => "tick")
    .addConditionalEdges("tick", ({ n }) => (n < end ? "tick" : []))
    .compile()

/** A graph whose second node waits, the first time, until the gate opens. */
const gated = Effect.gen(function* () {
  const [reached, gate] = [yield* Deferred.make(), yield* Deferred.make()]
  const wait = Effect.flatMap(Deferred.succeed(reached, 0), (first) => (first ? Deferred.await(gate) : Effect.void))
  return {
    reached: Deferred.await(reached),
    release: Deferred.succeed(gate, 0),
    graph: chain({ a: says("a"), b: () => Effect.as(wait, { log: ["b"] }) })
  }
})
const frozen = (store) => ({ ...store, renew: () => Effect.never })

it.effect(
  "a stopped loop goes on under a higher limit and repeats no step",
  withStore(function* () {
    const seen = []
    const graph = counter((n) => Effect.sync(() => seen.push(n)))
    const error = yield* Effect.flip((yield* open(graph)).start("t", {}, { recursionLimit: 10 }))
    assert.deepEqual(
      [error._tag, error.limit, error.state, error.next],
      ["GraphRecursionError", 10, { n: 10 }, ["tick"]]
    )
    const threads = yield* open(graph)
    assert.deepInclude(yield* Effect.flip(threads.wait("t")), {
      _tag: "GraphRecursionError",
      limit: 10,
      state: { n: 10 },
      cycle: ["tick"]
    })
    assert.equal((yield* threads.continue("t", { maxSupersteps: 20 }))._tag, "Suspended")
    assert.deepEqual(
      seen,
      Array.from({ length: 30 }, (_, n) => n)
    )
  })
)

it.effect(
  "no step runs after a failed write, and the run goes on from the last good one",
  withStore(function* (store) {
    const seen = []
    let writes = 0
    const graph = counter((n) => Effect.sync(() => seen.push(n)), 6)
    const flaky = { ...store, write: (...args) => (++writes === 3 ? Effect.fail(outage) : store.write(...args)) }
    const threads = yield* open(graph, { store: flaky })
    assert.strictEqual(yield* Effect.flip(threads.start("t", {})), outage)
    assert.deepEqual([seen, (yield* threads.state("t")).state], [[0, 1], { n: 1 }])
    assert.deepEqual((yield* threads.continue("t")).output, { n: 6 })
  })
)

it.effect(
  "keeps a store's failure from a node's own error handling",
  withStore(function* (store) {
    let ran = false
    const work = Effect.sync(() => (ran = true))
    const failing = {
      ...store,
      write: (lease, write) => (write.entries?.[0]?.kind === "note" ? Effect.fail(outage) : store.write(lease, write))
    }
    for (const guarded of [Task.once("x", Schema.Boolean, () => work), Budget.spend({ money: 1 }, work)]) {
      const threads = yield* open(chain({ a: () => Effect.catchCause(Effect.asVoid(guarded), says("caught")) }), {
        store: failing,
        budget: {}
      })
      assert.deepEqual([yield* Effect.flip(threads.start("t", {}, { abandon: true })), ran], [outage, false])
    }
  })
)

it.effect(
  "a second caller is refused before any work, and a stale owner cannot write",
  withStore(function* (store) {
    const { graph, reached, release } = yield* gated
    const stale = yield* Effect.forkChild(
      Effect.flip((yield* open(graph, { store: frozen(store) })).start("t", { log: [1] }))
    )
    yield* reached
    const other = yield* open(graph)
    assert.equal((yield* Effect.flip(other.start("t", { log: [2] }, { abandon: true }))).reason, "busy")
    assert.deepEqual(yield* other.recover(), [])
    yield* TestClock.adjust("10 seconds")
    assert.deepEqual(yield* other.recover(), ["t"])
    yield* release
    assert.equal((yield* Fiber.join(stale)).reason, "taken-over")
    assert.deepInclude(yield* other.state("t"), { status: "done", state: { log: [1, "a", "b"] } })
  })
)

it.effect(
  "keeps the lease of a long step alive",
  withStore(function* () {
    const { graph, reached } = yield* gated
    yield* (yield* open(graph)).submit("t", { input: {} })
    yield* Effect.andThen(reached, TestClock.adjust("5 minutes"))
    assert.equal((yield* Effect.flip((yield* open(graph)).continue("t"))).reason, "busy")
  })
)

it.effect(
  "ten threads of one graph share no state and no spend",
  withStore(function* () {
    const spend = ({ log }) => Effect.as(Budget.spend({ tokens: log[0] }, Effect.yieldNow), { log: [log[0]] })
    const threads = yield* open(chain({ a: spend, b: spend }), { budget: { tokens: 20 } })
    yield* Effect.forEach(
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
      (n) =>
        Effect.map(Effect.andThen(threads.start(`${n}`, { log: [n] }), threads.state(`${n}`)), ({ spent, state }) =>
          assert.deepEqual([state.log, spent], [[n, n, n], { tokens: 2 * n }])
        ),
      { concurrency: "unbounded" }
    )
  })
)

it.effect(
  "counts a reservation as spent after its owner died, and a fork refunds nothing",
  withStore(function* (store) {
    const reached = yield* Deferred.make()
    const work = Effect.flatMap(Deferred.succeed(reached, 0), (first) => (first ? Effect.never : Effect.void))
    const graph = chain({ a: () => Budget.spend({ money: 0.1 }, work) })
    yield* (yield* open(graph, { store: frozen(store), budget: { money: 0.2 } })).submit("t", { input: {} })
    yield* Effect.andThen(Deferred.await(reached), TestClock.adjust("10 seconds"))
    const threads = yield* open(graph, { budget: { money: 0.2 } })
    yield* threads.recover()
    assert.deepEqual((yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)).spent, {
      money: 0.2
    })
    assert.equal((yield* Effect.flip(threads.continue("t")))._tag, "BudgetExceededError")
    yield* threads.continue("t", { budget: { money: 0.3 } })
    assert.deepEqual((yield* threads.state("t")).spent, { money: 0.3 })
    yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)
    assert.equal((yield* Effect.flip(threads.continue("t"))).limit, 0.3)
  })
)

it.effect(
  "applies a request id once: joined while it runs, answered after, refused once the thread has moved on",
  withStore(function* () {
    const { graph, reached, release } = yield* gated
    const threads = yield* open(graph)
    const send = (requestId) => threads.start("t", { log: [requestId] }, { requestId })
    const first = yield* Effect.forkChild(send("one"))
    const joined = yield* Effect.andThen(reached, Effect.forkChild(send("one"), { startImmediately: true }))
    yield* release
    for (const outcome of [yield* Fiber.join(first), yield* Fiber.join(joined), yield* send("one")])
      assert.deepEqual(outcome.output.log, ["one", "a", "b"])
    yield* send("two")
    assert.equal((yield* Effect.flip(send("one"))).reason, "already-applied")
  })
)

it.effect(
  "takes a repeated answer as the same request",
  withStore(function* () {
    const threads = yield* open(chain({ a: () => Effect.map(Task.ask("?", Schema.Int), (n) => ({ log: [n] })) }))
    const answer = threads.answer("t", answering(yield* threads.start("t", {}), 1), { requestId: "r" })
    assert.deepEqual([(yield* answer).output, (yield* answer).output], [{ log: [1] }, { log: [1] }])
  })
)

it.effect(
  "goes on when its caller leaves, and stops for a signal",
  withStore(function* () {
    const { graph, reached, release } = yield* gated
    const threads = yield* open(graph)
    const caller = yield* Effect.forkChild(Stream.runDrain(threads.stream("t", { input: {} })))
    yield* Effect.all([reached, Fiber.interrupt(caller), release])
    assert.deepEqual((yield* threads.wait("t")).output.log, ["a", "b"])
    assert.include(yield* Effect.flip(threads.start("u", {}, { signal: AbortSignal.abort("no") })), {
      _tag: "RunAbortedError",
      reason: "no"
    })
    assert.deepEqual(
      (yield* threads.list()).map(({ id }) => id),
      ["t"]
    )
  })
)

for (const owner of ["here", "elsewhere", "dead"]) {
  it.live(
    `cancels a run whose owner is ${owner}`,
    withStore(function* (store) {
      const { graph, reached } = yield* gated
      const running = yield* open(graph, { lease: 200, store: owner === "dead" ? frozen(store) : store })
      yield* Effect.andThen(running.submit("t", { input: {} }), reached)
      const threads = owner === "here" ? running : yield* open(graph)
      assert.deepInclude(yield* threads.cancel("t"), { status: "stopped", next: ["b"] })
      assert.deepEqual(yield* threads.recover(), [])
      assert.deepEqual((yield* threads.continue("t")).output.log, ["a", "b"])
    })
  )
}

it.effect(
  "does not let a crash skip a breakpoint",
  withStore(function* (store) {
    const graph = chain({ a: says("a"), b: says("b") }, { pauseBefore: ["b"] })
    const dying = {
      ...store,
      write: (lease, write) => (write.release ? Effect.fail(outage) : store.write(lease, write))
    }
    yield* Effect.flip((yield* open(graph, { store: dying })).start("t", {}))
    yield* TestClock.adjust("10 seconds")
    const threads = yield* open(graph)
    assert.deepEqual(yield* threads.recover(), ["t"])
    assert.deepInclude(yield* threads.state("t"), { status: "paused", next: ["b"] })
  })
)

for (const where of ["here", "elsewhere"]) {
  it.live(
    `gives a slow reader ${where} every checkpoint once`,
    withStore(function* () {
      const graph = counter(() => Effect.yieldNow, 700)
      const threads = yield* open(graph)
      const after = yield* threads.submit("t", { input: {} })
      const reader = where === "here" ? threads : yield* open(graph)
      const events = yield* Stream.runCollect(
        Stream.tap(reader.attach("t", { after }), ({ step }) => (step === 2 ? Effect.sleep(30) : Effect.void))
      )
      assert.deepEqual(
        events.filter(({ _tag }) => _tag === "Committed").map(({ state }) => state.n),
        Array.from({ length: 701 }, (_, n) => n)
      )
      assert.deepEqual(events.at(-1).output, { n: 700 })
    })
  )
}

it.effect(
  "lists by status, keeps declared errors as themselves, and deletes",
  withStore(function* () {
    class Declared extends Schema.TaggedError()("Declared", { code: Schema.Int }) {}
    const ways = {
      done: Effect.void,
      paused: Task.ask("?", Schema.Int),
      failed: Effect.fail(new Declared({ code: 7 })),
      odd: Effect.fail(new TypeError("odd")),
      running: Effect.never
    }
    const threads = yield* open(chain({ a: ({ log }) => ways[log[0]] }), { errors: Declared })
    for (const id of ["done", "paused", "failed", "odd"]) yield* Effect.ignore(threads.start(id, { log: [id] }))
    for (const id of ["running", "stopped"]) yield* threads.submit(id, { input: { log: ["running"] } })
    yield* threads.cancel("stopped")
    assert.deepEqual(yield* Effect.flip(threads.wait("failed")), new Declared({ code: 7 }))
    assert.include(yield* Effect.flip(threads.wait("odd")), {
      _tag: "RunFailedError",
      tag: "TypeError",
      message: "odd"
    })
    yield* threads.delete("odd")
    for (const status of ["done", "paused", "failed", "running", "stopped"])
      assert.deepEqual(
        (yield* threads.list({ status })).map(({ id }) => id),
        [status]
      )
    assert.equal((yield* Effect.flip(threads.delete("running"))).reason, "busy")
    for (const id of ["", "a\0", "\ud800", "x".repeat(256)])
      assert.equal((yield* Effect.flip(threads.state(id)))._tag, "InvalidInputError")
    assert.equal((yield* Effect.flip(threads.list({ limit: 1001 })))._tag, "InvalidLimitError")
  })
)

it.effect(
  "tells a stalled turn that it was taken over, and not of damage, if its thread was deleted meanwhile",
  withStore(function* (store) {
    const graph = counter()
    const other = yield* open(graph)
    yield* other.start("t", {}, { maxSupersteps: 3 })
    const [reached, deleted] = [yield* Deferred.make(), yield* Deferred.make()]
    let isFrozen = true
    const stalled = {
      ...store,
      renew: (...args) => (isFrozen ? Effect.never : store.renew(...args)),
      read: (...args) =>
        Effect.andThen(Effect.andThen(Deferred.succeed(reached, 0), Deferred.await(deleted)), store.read(...args))
    }
    const threads = yield* open(graph, { store: stalled })
    const calling = yield* Effect.forkChild(Effect.flip(threads.continue("t")))
    yield* Effect.andThen(Deferred.await(reached), TestClock.adjust("11 seconds"))
    yield* other.delete("t")
    isFrozen = false
    yield* Deferred.succeed(deleted, 0)
    assert.equal((yield* Fiber.join(calling)).reason, "taken-over")
  })
)
