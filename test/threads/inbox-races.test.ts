// What the inbox and the scheduler must get right when another process, or an outage, gets in between.
import { assert, it } from "@effect/vitest"
import { Effect, Option, Schema } from "effect"
import { Budget, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { chain, open, outage, passing, says, scheduled, withStore } from "./fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)
const receiving = () => Effect.map(Task.receive(Paid), (cents) => ({ log: [cents] }))
const logOf = (threads) => Effect.map(threads.state("t"), ({ state }) => state.log)

it.effect(
  "keeps a signal for a thread whose first message has not started yet",
  withStore(function* (store) {
    const graph = chain({ receiving })
    const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
    yield* sender.send("t", { log: ["order"] })
    yield* sender.signal("t", Paid, 5)
    yield* Effect.andThen(scheduled(graph), TestClock.adjust(1))
    assert.deepEqual(yield* logOf(sender), ["order", 5])
  })
)

it.effect(
  "lets a wait that follows a message see its turn, although a scheduler elsewhere was first to take it",
  withStore(function* (store) {
    const graph = chain({ a: says("a") })
    const inbox = { ...store.inbox, items: (key) => Effect.delay(store.inbox.items(key), 50) }
    yield* scheduled(graph, { store: { ...store, inbox } })
    const acquire = (...args) => Effect.delay(store.acquire(...args), 10)
    const sender = yield* open(graph, { store: { ...store, acquire } })
    const ask = (text) => passing(1000, Effect.andThen(sender.send("t", { log: [text] }), sender.wait("t")))
    assert.deepEqual((yield* ask("1")).output.log, ["1", "a"])
    assert.deepEqual((yield* ask("2")).output.log, ["1", "a", "2", "a"])
  })
)

it.effect(
  "lets the later of two interrupting messages that arrive together interrupt the earlier",
  withStore(function* () {
    const slow = () => Effect.onInterrupt(Effect.delay(says("a")(), "1 minute"), () => Effect.sleep(10))
    const threads = yield* scheduled(chain({ slow }))
    const interrupt = (text) => threads.send("t", { log: [text] }, { whenBusy: "interrupt" })
    yield* passing(1, threads.send("t", { log: ["1"] }))
    yield* passing("3 minutes", Effect.all([interrupt("2"), interrupt("3")], { concurrency: 2 }))
    assert.deepEqual(yield* logOf(threads), ["1", "2", "3", "a"])
  })
)

it.effect(
  "keeps signals in order under a deadline, although the first sender's clock is ahead",
  withStore(function* (store) {
    const timed = () =>
      Effect.map(Task.timeout(Task.receive(Paid), "1 minute"), (cents) => ({ log: Option.toArray(cents) }))
    const graph = chain({ timed, receiving })
    const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
    yield* sender.send("t", {})
    for (const [time, cents] of [
      [61_000, 1],
      [0, 2]
    ])
      yield* Effect.andThen(TestClock.setTime(time), sender.signal("t", Paid, cents))
    yield* Effect.andThen(scheduled(graph), TestClock.adjust(1))
    assert.deepEqual(yield* logOf(sender), [1, 2])
  })
)

it.effect(
  "forgets a thread, with its request ids, whose only message is withdrawn before it starts",
  withStore(function* (store) {
    const graph = chain({ a: says("a") })
    const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
    const send = (threads) => threads.send("t", { log: ["1"] }, { requestId: "first" })
    assert.isTrue(yield* sender.withdraw("t", yield* send(sender)))
    const threads = yield* scheduled(graph)
    yield* TestClock.adjust(1)
    assert.equal((yield* Effect.flip(threads.inbox("t")))._tag, "ThreadNotFoundError")
    yield* passing(1, send(threads))
    assert.deepEqual(yield* logOf(threads), ["1", "a"])
  })
)

/** Leaves a thread that has not started, and that holds only a signal. */
const leaveOnlyASignal = Effect.fnUntraced(function* (graph, store) {
  const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
  const message = yield* sender.send("t", {})
  yield* sender.signal("t", Paid, 5)
  yield* sender.withdraw("t", message)
})

it.effect(
  "wakes a thread only once if it has not started and holds nothing but a signal",
  withStore(function* (store) {
    const graph = chain({ receiving })
    yield* leaveOnlyASignal(graph, store)
    let leases = 0
    // A scheduler that spins would keep the test clock from moving.
    const acquire = (...args) => (++leases > 5 ? Effect.fail(outage) : store.acquire(...args))
    const threads = yield* scheduled(graph, { store: { ...store, acquire } })
    yield* TestClock.adjust("10 minutes")
    assert.equal(leases, 1)
    assert.deepEqual((yield* threads.start("t", {})).output.log, [5])
  })
)

it.effect(
  "does not take the refused requests of such a thread for crashes",
  withStore(function* (store) {
    const graph = chain({ receiving })
    yield* leaveOnlyASignal(graph, store)
    const threads = yield* open(graph, { maxTakeovers: 2 })
    for (let n = 0; n < 5; n++) yield* Effect.flip(threads.start("t", { unknown: 1 }))
    assert.deepEqual((yield* threads.start("t", {}, { requestId: "r" })).output.log, [5])
  })
)

for (const [part, operation] of [
  ["records", "get"],
  ["records", "set"],
  ["inbox", "claim"]
]) {
  it.effect(
    `tries a woken turn again after an outage in ${part}.${operation}`,
    withStore(function* (store) {
      let calls = 0
      const flaky = (...args) => (++calls === 1 ? Effect.fail(outage) : store[part][operation](...args))
      const graph = chain({
        nap: () => Task.sleep("1 second"),
        receiving,
        pay: () => Budget.spend({ money: 1 }, says("paid")())
      })
      const threads = yield* scheduled(graph, {
        store: { ...store, [part]: { ...store[part], [operation]: flaky } },
        account: () => ({ key: "ann", limits: { money: 3 } })
      })
      yield* Effect.all([threads.start("t", {}), threads.signal("t", Paid, 5), TestClock.adjust("15 seconds")])
      assert.deepInclude(yield* threads.state("t"), { status: "done", state: { log: [5, "paid"] } })
    })
  )
}
