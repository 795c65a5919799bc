// Where schedules, retention, deleteAll, accounts, migrations and edits meet.
import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Layer, Option, Schema } from "effect"
import { Budget, Task, Thread } from "effect-stategraph"
import { SqlClient } from "effect/sql"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { chain, open, says, scheduled, withStore } from "./fixtures.ts"

const HOURLY = "0 * * * *"
const ada = { user: "ada" }
const context = Schema.Struct({ user: Schema.String })
const idle = chain({ work: () => Effect.void })
const asking = chain({ ask: () => Effect.asVoid(Task.ask("Go on?", Schema.Boolean)) })

const ids = (page) => page.map(({ id }) => id)
const logOf = (threads, id = "t") => Effect.map(threads.state(id), ({ state }) => state.log)
const read = (threads) => Effect.map(threads.getSchedule("s"), Option.getOrThrow)

describe("a schedule's owner", () => {
  it.effect(
    "stays that of its fixed thread, when retention has deleted the thread and a firing makes it again",
    withStore(function* () {
      const Threads = Thread.define("graph", idle)
      const retaining = Thread.layerScheduler(Threads, { retention: { age: "10 minutes" } })
      const built = yield* Layer.build(Layer.provideMerge(retaining, Thread.layer(Threads)))
      const threads = yield* Effect.provideContext(Threads, built)
      const set = threads.setSchedule("s", { log: [1] }, { cron: HOURLY, thread: "t" })
      yield* threads.start("t", {}, { metadata: ada })
      yield* set
      yield* TestClock.adjust("30 minutes")
      assert.isEmpty(yield* threads.list())
      yield* set
      yield* TestClock.adjust("30 minutes")
      assert.deepEqual(yield* threads.deleteAll({ where: ada }), ["t"])
      assert.isEmpty(yield* threads.listSchedules())
    })
  )

  it.effect(
    "is not taken from a thread that fails its ifMetadata",
    withStore(function* () {
      const threads = yield* open(idle)
      yield* threads.start("t", {}, { metadata: { user: "bob" } })
      const made = yield* threads.setSchedule("s", {}, { cron: HOURLY, thread: "t", ifMetadata: ada })
      assert.isUndefined(made.metadata)
    })
  )
})

describe("a schedule that is set again", () => {
  for (const thread of ["other", undefined])
    it.effect(
      `is not held up by the thread that it has left for ${thread ? "another" : "one for each firing"}`,
      withStore(function* () {
        const threads = yield* scheduled(asking)
        yield* threads.start("t", {})
        yield* threads.setSchedule("s", {}, { cron: HOURLY, thread: "t" })
        yield* TestClock.adjust("1 hour")
        yield* threads.setSchedule("s", {}, { cron: HOURLY, thread })
        yield* TestClock.adjust("1 hour")
        assert.lengthOf(yield* threads.list(), 2)
      })
    )

  it.effect(
    "from what getSchedule gave keeps its guard and its limits",
    withStore(function* () {
      const threads = yield* open(idle)
      const given = { whenBusy: "interrupt", ifMetadata: ada, maxSupersteps: 3, budget: { money: 0.1 } }
      yield* threads.setSchedule("s", {}, { cron: HOURLY, thread: "t", ...given })
      const before = yield* read(threads)
      yield* threads.setSchedule("s", before.input, { ...before, cron: "0 9 * * *" })
      assert.deepInclude(yield* read(threads), given)
    })
  )
})

describe("a firing that is held up", () => {
  it.effect(
    "says that its account stopped the fixed thread, and goes on with it",
    withStore(function* () {
      const graph = chain({ pay: () => Budget.spend({ money: 1 }, says("paid")()) })
      const account = ({ context }) => ({ key: context.user, limits: { money: 1 }, period: "day" })
      const threads = yield* scheduled(graph, { context, account })
      yield* threads.setSchedule("s", {}, { cron: HOURLY, thread: "t", context: ada })
      yield* TestClock.adjust("4 hours")
      assert.include((yield* read(threads)).last.refused.message, "behind a turn that is stopped")
      yield* threads.setAccountLimits("ada", { money: 10 })
      yield* threads.continue("t")
      yield* TestClock.adjust("1 hour")
      assert.lengthOf(yield* logOf(threads), 4)
    })
  )

  it.effect(
    "by an unreadable item is refused where its user can see it",
    withStore(function* (store) {
      const threads = yield* scheduled(idle)
      yield* threads.setSchedule("s", { log: [1] }, { cron: HOURLY, thread: "t" })
      yield* TestClock.adjust("1 hour")
      const item = yield* store.inbox.add({ graph: "graph", id: "t" }, { data: "?", group: "" }, { limit: 9 })
      yield* TestClock.adjust("1 hour")
      assert.include((yield* read(threads)).last.refused?.message, "cannot be read")
      yield* threads.withdraw("t", item.id)
      yield* TestClock.adjust("1 hour")
      assert.deepEqual(yield* logOf(threads), [1, 1])
    })
  )
})

it.effect(
  "an interrupting message whose context no longer fits holds up no timer",
  withStore(function* (store) {
    const graph = chain({ nap: () => Effect.andThen(Task.sleep("1 hour"), says("woke")) })
    // This process stores the message, and does not get to start it.
    const acquire = () => Effect.succeed("held")
    const older = yield* open(graph, { context, store: { ...store, acquire } })
    const threads = yield* scheduled(graph, { context: Schema.Struct({ user: Schema.Literal("ada") }) })
    yield* threads.start("t", {}, { context: ada })
    yield* older.send("t", { log: ["late"] }, { context: { user: "bob" }, whenBusy: "interrupt" })
    yield* TestClock.adjust("2 hours")
    assert.deepEqual(yield* logOf(threads), ["woke"])
    assert.lengthOf((yield* threads.inbox("t")).items, 1)
  })
)

it.effect(
  "edits keep a received signal, a deadline and a queued message of another context",
  withStore(function* () {
    const Paid = Task.signal("paid", Schema.Int)
    const wait = Effect.fnUntraced(function* ({ log }) {
      if (log.includes("queued")) return
      const cents = yield* Task.receive(Paid)
      const answer = yield* Task.timeout(Task.ask("Ship it?", Schema.Boolean), "1 hour")
      return { log: [[cents, Option.getOrNull(answer), log.length, (yield* Thread.Current).context.user]] }
    })
    const threads = yield* scheduled(chain({ wait }), { context })
    const edit = threads.update("t", "wait", { log: ["edit"] }, { keepPending: true })
    yield* threads.start("t", {}, { context: ada })
    yield* threads.send("t", { log: ["queued"] }, { context: { user: "bob" } })
    yield* edit
    yield* threads.signal("t", Paid, 5)
    yield* TestClock.adjust("30 minutes")
    yield* Effect.andThen(edit, threads.prune("t", { keep: 1 }))
    yield* TestClock.adjust("30 minutes")
    assert.deepEqual(yield* logOf(threads), ["edit", "edit", [5, null, 2, "ada"], "queued"])
  })
)

for (const { layer, name, skip } of stores)
  it.live.skipIf(skip)(
    `deleteAll also takes what a user's turn makes while it is being stopped, on ${name}`,
    withStore(function* () {
      const leaveBehind = Effect.suspend(() =>
        Effect.all([
          threads.setSchedule("s", {}, { cron: HOURLY, metadata: ada }),
          threads.start("a", {}, { metadata: ada })
        ])
      )
      const running = yield* Deferred.make()
      const hang = Effect.onInterrupt(Effect.andThen(Deferred.succeed(running, null), Effect.never), () => leaveBehind)
      const threads = yield* open(chain({ work: ({ log }) => (log.length > 0 ? hang : Effect.void) }))
      yield* threads.submit("t", { input: { log: ["hang"] }, metadata: ada })
      yield* Deferred.await(running)
      assert.deepEqual(yield* threads.deleteAll({ where: ada }), ["t", "a"])
      assert.deepEqual([yield* threads.list(), yield* threads.listSchedules()], [[], []])
    }, layer)
  )

for (const { layer, name, skip } of stores.slice(1))
  it.live.skipIf(skip)(
    `deleteAll deletes the rest and names a thread whose metadata is garbled, on ${name}`,
    withStore(function* () {
      const [threads, sql] = [yield* open(idle), yield* SqlClient.SqlClient]
      for (const id of ["a", "b"]) yield* threads.start(id, {}, { metadata: ada })
      yield* sql`update stategraph_threads set metadata = '[1]' where id = 'a'`
      const { message, reason } = yield* Effect.flip(threads.deleteAll({ where: ada }))
      assert.deepEqual([reason, ids(yield* threads.list())], ["damaged", ["a"]])
      assert.include(message, 'Thread "a"')
      yield* threads.delete("a")
      assert.isEmpty(yield* threads.deleteAll({ where: ada }))
    }, layer)
  )
