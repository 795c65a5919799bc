import { assert, describe, it } from "@effect/vitest"
import { Clock, Effect, Schedule, Schema } from "effect"
import { State, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { chain, observed, open, outage, scheduled, withStore } from "./fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)
const context = Schema.String

for (const [concurrency, busyTurn] of [
  [1, 100],
  [2, 1e9],
  [16, 1e9]
]) {
  it.effect(
    `runs a quiet context beside a backlog of turns of ${busyTurn} ms, within a bound of ${concurrency}`,
    withStore(function* () {
      let [running, most, quietAt] = [0, 0, Infinity]
      const work = Effect.fnUntraced(function* ({ log }) {
        most = Math.max(most, ++running)
        if (log[0] === "quiet") quietAt = yield* Clock.currentTimeMillis
        yield* Effect.sleep(log[0] === "quiet" ? 1 : busyTurn)
        running--
      })
      const graph = chain({ nap: ({ log }) => Task.sleep(log[0] === "quiet" ? 50 : 10), work })
      const threads = yield* scheduled(graph, { concurrency, context })
      for (const [index, user] of [...Array(30).fill("busy"), "quiet"].entries())
        yield* threads.start(`t${index}`, { log: [user] }, { context: user })
      yield* TestClock.adjust(500)
      assert.deepEqual([most, quietAt], [concurrency, concurrency === 1 ? 110 : 50])
    })
  )
}

for (const { layer, name, skip } of stores.slice(1)) {
  describe.skipIf(skip)(name, () => {
    it.effect(
      "starts a search past a busy context where the last one got to, and still finds whoever is due later",
      withStore(function* (store) {
        const [searches, started] = [[], []]
        const due = (options) =>
          Effect.tap(store.inbox.due(options), () => Effect.sync(() => options.except.length && searches.push(options)))
        const graph = chain({
          nap: ({ log }) => Task.sleep(log[1]),
          work: ({ log }) =>
            Effect.andThen(
              Effect.sync(() => started.push(log[0])),
              Effect.never
            )
        })
        const threads = yield* open(graph, { context })
        for (const [index, log] of [...Array(5).fill(["busy", 10]), ["quiet", 6000]].entries())
          yield* threads.start(`t${index}`, { log }, { context: log[0] })
        yield* TestClock.adjust(5000)
        yield* scheduled(graph, { context, concurrency: 2, store: { ...store, inbox: { ...store.inbox, due } } })
        const until = (holds) =>
          TestClock.withLive(Effect.repeat(Effect.void, { until: holds, schedule: Schedule.spaced(5) }))
        yield* until(() => searches.length >= 2 && started.length > 0)
        assert.deepEqual([searches[0].from, searches[1].from], [undefined, 4000])
        const older = yield* store.inbox.due({ graph: "graph", limit: 9, except: [], from: 4000 })
        assert.isEmpty(older.threads)
        yield* Effect.andThen(
          TestClock.adjust(1000),
          until(() => started.length > 1)
        )
        assert.deepEqual(started, ["busy", "quiet"])
      }, layer)
    )
  })
}

const release = (field) =>
  chain(
    { wait: () => Effect.asVoid(Task.timeout(Task.receive(Paid), "10 seconds")) },
    {},
    State.make({ [field]: State.append(Schema.String) })
  )

for (const [what, happen] of Object.entries({
  "a signal": (threads) => Effect.andThen(threads.signal("t", Paid, 1), TestClock.adjust(1)),
  "a deadline": () => TestClock.adjust("10 seconds")
})) {
  it.effect(
    `lets ${what} through while an interrupting message that does not fit is put off`,
    withStore(function* (store) {
      const threads = yield* scheduled(release("log"))
      yield* threads.start("t", {})
      const other = yield* open(release("gone"), { store: { ...store, acquire: () => Effect.fail(outage) } })
      yield* Effect.andThen(other.send("t", { gone: ["1"] }, { whenBusy: "interrupt" }), TestClock.adjust(1))
      yield* happen(threads)
      assert.deepEqual([(yield* threads.state("t")).status, (yield* threads.inbox("t")).items.length], ["done", 1])
    })
  )
}

it.effect(
  "does not put off a signal that arrives while a wake fails",
  withStore(function* (store) {
    const threads = yield* open(release("log"))
    yield* threads.start("t", { log: ["1"] })
    // A process of another release, which cannot read the thread, wakes it for a message.
    const read = (...args) => Effect.delay(store.read(...args), 50)
    const unfit = yield* open(release("gone"), { store: { ...store, read } })
    const sender = yield* open(release("log"), { store: { ...store, acquire: () => Effect.fail(outage) } })
    const both = [unfit.send("t", {}), Effect.delay(sender.signal("t", Paid, 1), 10), TestClock.adjust(100)]
    yield* observed(Effect.all(both, { concurrency: "unbounded" }))
    yield* Effect.andThen(scheduled(release("log")), TestClock.adjust(1))
    assert.isEmpty((yield* threads.inbox("t")).items)
  })
)

it.effect(
  "deletes a thread whose first message cannot be started",
  withStore(function* (store) {
    yield* store.inbox.add({ graph: "graph", id: "t" }, { data: "{", group: "" }, { create: true, limit: 1 })
    const threads = yield* scheduled(release("log"))
    yield* Effect.andThen(TestClock.adjust(1), threads.delete("t"))
    for (const gone of [threads.inbox("t"), threads.delete("t")])
      assert.equal((yield* Effect.flip(gone))._tag, "ThreadNotFoundError")
  })
)
