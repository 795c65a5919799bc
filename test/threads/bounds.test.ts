import { assert, it } from "@effect/vitest"
import { Clock, Duration, Effect, Exit, Fiber, Schema, Scope } from "effect"
import { Send, START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { chain, Log, mortal, observed, open, outage, passing, says, withStore } from "./fixtures.ts"

const stuck = Effect.uninterruptible(Effect.never)

for (const operation of ["acquire", "write", "read", "head", "findRequest", "list", "delete"]) {
  it.effect(
    `gives up on a store whose ${operation} never answers, and cannot even be interrupted`,
    withStore(function* (store) {
      const graph = chain({ a: says("a") })
      yield* (yield* open(graph)).start("t", {})
      const threads = yield* open(graph, { store: { ...store, [operation]: () => stuck }, storeTimeout: "1 second" })
      const all = Effect.all([
        threads.list(),
        threads.state("t"),
        threads.start("t", {}, { requestId: "r" }),
        threads.delete("t")
      ])
      const error = yield* passing("3 seconds", Effect.flip(all))
      assert.deepEqual([error._tag, error.isRetryable], ["StoreError", true])
      assert.include(error.message, `"${operation}" within 1000 ms`)
    })
  )
}

it.effect(
  "gives each of several stuck operations at least 99% of the timeout",
  withStore(function* (store) {
    const threads = yield* open(chain({ a: says("a") }), { store: { ...store, head: () => stuck }, storeTimeout: 1000 })
    const waitAfter = (delay) =>
      Effect.delay(Effect.timed(Effect.flip(threads.state("t"))), delay).pipe(
        Effect.map(([took]) => Duration.toMillis(took))
      )
    const waits = yield* passing("2 seconds", Effect.forEach([0, 10, 11, 500], waitAfter, { concurrency: "unbounded" }))
    assert.deepEqual(waits, [1000, 990, 1000, 1000])
  })
)

it.effect(
  "keeps its lease when one renewal hangs and another fails, and reports both",
  withStore(function* (store) {
    let renewals = 0
    const renew = (...args) => (++renewals === 1 ? stuck : renewals === 2 ? Effect.fail(outage) : store.renew(...args))
    const graph = chain({ a: () => Effect.sleep("1 minute") })
    const { count } = yield* observed(
      Effect.gen(function* () {
        yield* (yield* open(graph, { store: { ...store, renew } })).submit("t", { input: {} })
        const other = yield* open(graph)
        for (let n = 0; n < 20; n++)
          assert.deepEqual(yield* Effect.andThen(TestClock.adjust("1 second"), other.recover()), [])
      })
    )
    assert.equal(count("stategraph_lease_renewals_failed_total"), 2)
  })
)

for (const { expected, length } of [
  { length: 1000, expected: [] },
  { length: 5000, expected: [2000, 4000] }
]) {
  it.effect(
    `renews the lease of a turn of ${length} ms only while it runs`,
    withStore(function* (store) {
      const renewals = []
      const renew = (...args) =>
        Effect.flatMap(Clock.currentTimeMillis, (now) => (renewals.push(now), store.renew(...args)))
      const threads = yield* open(chain({ a: () => Effect.sleep(length) }), { store: { ...store, renew } })
      yield* passing("1 minute", threads.start("t", {}))
      assert.deepEqual(renewals, expected)
    })
  )
}

it.effect(
  "stops renewing when the first renewal itself ends the turn",
  withStore(function* (store) {
    let renewals = 0
    const renew = () => Effect.sync(() => (renewals++, "void"))
    // So soon after its start, the turn closes without first letting timers fire.
    const threads = yield* open(chain({ a: () => Effect.never }), { store: { ...store, renew }, lease: 20 })
    const error = yield* passing(100, Effect.flip(threads.start("t", {})))
    assert.deepEqual([error.reason, renewals], ["taken-over", 1])
  })
)

for (const noticed of ["a renewal", "a write"]) {
  it.effect(
    `reports a lost lease once, when ${noticed} notices it`,
    withStore(function* (store) {
      const own = { ...store, [noticed === "a write" ? "write" : "renew"]: () => Effect.succeed("void") }
      const { count, logs } = yield* observed(
        Effect.gen(function* () {
          const threads = yield* open(chain({ a: () => Effect.never }), { store: own })
          assert.equal((yield* passing("5 seconds", Effect.flip(threads.start("t", {})))).reason, "taken-over")
        })
      )
      assert.deepEqual([count("stategraph_leases_lost_total"), logs], [1, ["The lease was lost to another owner"]])
    })
  )
}

it.live(
  "lets timers fire among the writes of thousands of tasks to a store that answers at once",
  withStore(function* (store) {
    let [inARow, most] = [0, 0]
    const write = (...args) => ((most = Math.max(most, ++inARow)), store.write(...args))
    yield* Effect.forkScoped(Effect.forever(Effect.map(Effect.yieldNow, () => (inARow = 0))))
    const graph = StateGraph.make(Log)
      .addNode("w", () => Task.once("k", Schema.Void, () => Effect.void), { input: Schema.Int })
      .addConditionalEdges(START, () => Array.from({ length: 2000 }, (_, n) => Send.make("w", n)), ["w"])
      .compile()
    assert.equal((yield* (yield* open(graph, { store: { ...store, write } })).start("t", {}))._tag, "Done")
    assert.isBelow(most, 200)
  })
)

it.live(
  "lets timers fire among the slow steps of several threads on such a store",
  withStore(function* () {
    let [inARow, most] = [0, 0]
    const slow = () =>
      Effect.sync(() => {
        for (const until = Date.now() + 11; Date.now() < until;);
        most = Math.max(most, ++inARow)
      })
    const nextTurn = Effect.promise(() => new Promise((resolve) => setImmediate(resolve)))
    yield* Effect.forkScoped(
      Effect.forever(
        Effect.map(nextTurn, () => (inARow = 0)),
        { disableYield: true }
      ),
      { startImmediately: true }
    )
    const threads = yield* open(chain({ a: slow, b: slow, c: slow, d: slow, e: slow }))
    yield* Effect.forEach(["x", "y"], (id) => threads.start(id, {}), { concurrency: 2 })
    assert.isAtMost(most, 2)
  })
)

const sleeps = chain({ a: ({ log }) => Effect.sleep(log.at(-1)) })

it.effect(
  "cancels one turn from another process, and leaves alone the turn that follows at once",
  withStore(function* () {
    const [owner, other] = [yield* open(sleeps), yield* open(sleeps)]
    const first = Effect.flip(owner.start("t", { log: [60_000] }))
    const both = yield* Effect.forkChild(Effect.andThen(first, owner.start("t", { log: [5000] }, { abandon: true })))
    yield* TestClock.adjust(30)
    yield* passing("10 seconds", other.cancel("t"))
    assert.equal((yield* Fiber.join(both))._tag, "Done")
  })
)

it.effect(
  "does not pass a cancellation that its dead owner never saw on to the next turn",
  withStore(function* (store) {
    const { kill, threads: dying } = yield* mortal(sleeps, store)
    yield* Effect.andThen(dying.submit("t", { input: { log: [60_000] } }), kill)
    const threads = yield* open(sleeps)
    yield* passing("10 seconds", Effect.timeoutOption(threads.cancel("t"), 10))
    assert.equal((yield* passing("5 seconds", threads.start("t", { log: [5000] }, { abandon: true })))._tag, "Done")
  })
)

it.effect(
  "stops waiting for a turn that cannot be cancelled, and says so",
  withStore(function* () {
    const threads = yield* open(chain({ a: () => Effect.uninterruptible(Effect.sleep("10 seconds")) }), {
      lease: 1000,
      storeTimeout: 1000
    })
    yield* threads.submit("t", { input: {} })
    yield* TestClock.adjust(1)
    const error = yield* passing("10 seconds", Effect.flip(threads.cancel("t")))
    assert.deepEqual([error.reason, error.message.includes("did not stop within 6000 ms")], ["busy", true])
  })
)

for (const [where, wrap] of [
  ["the graph", (graph) => graph],
  ["a subgraph", (graph) => chain({ inner: graph })]
]) {
  it.effect(
    `drains between two supersteps of ${String(where)}, so that no side effect is left half done`,
    withStore(function* () {
      const started = []
      const pay = (name) => () => Task.once("pay", Schema.Void, () => (started.push(name), Effect.sleep(1000)))
      const graph = wrap(chain({ a: pay("a"), b: pay("b") }))
      const scope = yield* Scope.make()
      const leaving = yield* Scope.provide(open(graph, { drain: "5 seconds" }), scope)
      yield* Effect.andThen(leaving.submit("t", { input: {} }), TestClock.adjust(500))
      const closing = yield* Effect.forkChild(Scope.close(scope, Exit.void), { startImmediately: true })
      assert.include((yield* Effect.flip(leaving.start("late", {}))).message, "shutting down")
      yield* passing(500, Fiber.join(closing))
      assert.deepEqual(started, ["a"])
      const threads = yield* open(graph)
      assert.deepEqual(yield* passing(1000, threads.recover()), ["t"])
      assert.deepEqual([started, (yield* threads.state("t")).status], [["a", "b"], "done"])
    })
  )
}

it.effect(
  "interrupts a superstep that outlasts the drain",
  withStore(function* () {
    const scope = yield* Scope.make()
    yield* (yield* Scope.provide(open(sleeps, { drain: 1000 }), scope)).submit("t", { input: { log: [5000] } })
    yield* Effect.andThen(TestClock.adjust(1), passing(1000, Scope.close(scope, Exit.void)))
    assert.deepEqual(yield* passing(5000, (yield* open(sleeps)).recover()), ["t"])
  })
)

it.effect(
  "refuses limits that bound nothing",
  withStore(function* () {
    for (const [option, value] of Object.entries({ maxTakeovers: 0, storeTimeout: Infinity, drain: -1 }))
      assert.include(yield* Effect.flip(open(sleeps, { [option]: value })), { _tag: "InvalidLimitError", option })
  })
)

it.effect(
  "runs where crypto.randomUUID is missing, as on a page served over plain HTTP",
  withStore(function* () {
    yield* Effect.acquireRelease(
      Effect.sync(() => Object.defineProperty(crypto, "randomUUID", { value: undefined, configurable: true })),
      () => Effect.sync(() => delete crypto.randomUUID)
    )
    assert.deepEqual((yield* (yield* open(chain({ a: says("a") }))).start("t", {})).output.log, ["a"])
  })
)
