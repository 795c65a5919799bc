import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schema } from "effect"
import { Checkpointer, Task, Thread } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { chain, observed, outage, withStore } from "./fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)

const acts = {
  ask: Task.ask("Go on?", Schema.String),
  sleep: Task.sleep("100 days"),
  receive: Task.receive(Paid),
  fail: Effect.fail("failed"),
  hang: Effect.never
}
const Threads = Thread.define("graph", chain({ obey: ({ log }) => Effect.asVoid(acts[log.at(-1)] ?? Effect.void) }))

const serve = (store, retention) =>
  Thread.layerScheduler(Threads, { retention }).pipe(
    Layer.provideMerge(Thread.layer(Threads, { lease: "1 day" })),
    Layer.provide(Layer.succeed(Checkpointer.Checkpointer, store)),
    Layer.fresh,
    Layer.build,
    Effect.flatMap((built) => Effect.provideContext(Threads, built))
  )

const ids = (threads) => Effect.map(threads.list({ limit: 1000 }), (page) => page.map(({ id }) => id))

const age = "10 hours"

it.effect(
  "deletes what has been at rest for the age, and never a thread that waits",
  withStore(function* (store) {
    const threads = yield* serve(store, { age })
    for (const id of ["ask", "sleep", "receive", "fail", "done", "used", "signalled"])
      yield* Effect.exit(threads.start(id, { log: [id] }))
    yield* threads.submit("hang", { input: { log: ["hang"] } })
    yield* Effect.exit(threads.start("blocked", { log: ["fail"] }))
    yield* threads.send("blocked", {})
    const waiting = ["ask", "blocked", "hang", "receive", "sleep"]

    yield* TestClock.adjust("9 hours")
    assert.lengthOf(yield* ids(threads), 9)
    yield* threads.start("used", {})
    yield* threads.signal("signalled", Paid, 1)
    yield* TestClock.adjust("2 hours")
    assert.sameMembers(yield* ids(threads), [...waiting, "used", "signalled"])
    yield* TestClock.adjust("10 hours")
    assert.deepEqual(yield* ids(threads), waiting)
  })
)

it.effect(
  "deletes only the statuses that it is given",
  withStore(function* (store) {
    const threads = yield* serve(store, { age, statuses: ["done"] })
    for (const id of ["fail", "done"]) yield* Effect.exit(threads.start(id, { log: [id] }))
    yield* TestClock.adjust("11 hours")
    assert.deepEqual(yield* ids(threads), ["fail"])
  })
)

it.effect(
  "goes through a backlog in bounded batches, past threads that it must keep or cannot delete",
  withStore(function* (store) {
    const threads = yield* serve(store, undefined)
    for (let index = 100; index < 350; index++) yield* threads.start(`t${index}`, {})
    yield* TestClock.adjust("11 hours")
    for (let index = 240; index < 350; index++) yield* threads.signal(`t${index}`, Paid, 1)
    const batches = []
    const find = (search) => Effect.map(store.catalog.find(search), (heads) => (batches.push(heads.length), heads))
    const remove = (lease, options) => (lease.id === "t200" ? Effect.fail(outage) : store.delete(lease, options))
    const watched = { ...store, delete: remove, catalog: { ...store.catalog, find } }
    const { logs } = yield* observed(Effect.andThen(serve(watched, { age }), TestClock.adjust(1)))
    assert.deepEqual([batches.filter(Boolean), (yield* ids(threads)).length], [[100, 100, 50], 111])
    assert.deepEqual(logs, ['Retention will try "t200" again. down'])
  })
)

it.effect(
  "refuses bad options and a store without a catalog at start-up",
  withStore(function* (store) {
    for (const [on, retention, words] of [
      [store, { age: 0 }, "retention.age"],
      [store, "30 days", "retention.age"],
      [store, { age, statuses: ["paused"] }, "retention.statuses"],
      [{ ...store, catalog: undefined }, { age }, "`catalog`"]
    ])
      assert.include((yield* Effect.flip(serve(on, retention))).message, words)
  })
)

for (const { layer, name, skip } of stores)
  it.live.skipIf(skip)(
    `loses no turn or message that arrives at the last moment, on ${name}`,
    withStore(function* (store) {
      const threads = yield* serve(store, undefined)
      const all = ["idle", "sent", "started", "waited"]
      for (const id of all) yield* threads.start(id, { log: ["old"] })
      yield* Effect.sleep(5)

      const input = { log: ["new"] }
      const scope = yield* Effect.scope
      const deleted = []
      let waiting
      const acquire = (key, options) =>
        Effect.andThen(
          key.id === "started" ? Effect.orDie(threads.start(key.id, input)) : Effect.void,
          store.acquire(key, options)
        )
      const remove = Effect.fnUntraced(function* (lease, options) {
        if (lease.id === "sent") yield* threads.send("sent", input)
        if (lease.id === "waited")
          waiting = yield* Effect.forkIn(threads.start("waited", input), scope, { startImmediately: true })
        const result = yield* store.delete(lease, options)
        if (result === "deleted") deleted.push(lease.id)
        return result
      })
      // One sweep only, and no wakes, since whatever it leaves is soon old again.
      const swept = Promise.withResolvers<void>()
      const find = (search) =>
        search.status === "done" ? store.catalog.find(search) : Effect.andThen(Effect.sync(swept.resolve), Effect.never)
      const inbox = { ...store.inbox, due: () => Effect.never }
      yield* serve({ ...store, acquire, delete: remove, inbox, catalog: { ...store.catalog, find } }, { age: 1 })
      yield* Effect.promise(() => swept.promise)

      const logOf = (id) => Effect.map(threads.wait(id), ({ output }) => output.log)
      assert.sameMembers(deleted, ["idle", "waited"])
      assert.deepEqual((yield* Fiber.join(waiting)).output.log, ["new"])
      assert.deepEqual(yield* logOf("started"), ["old", "new"])
      assert.deepEqual(yield* Effect.repeat(Effect.delay(logOf("sent"), 10), { until: (log) => log.length > 1 }), [
        "old",
        "new"
      ])
    }, layer)
  )
