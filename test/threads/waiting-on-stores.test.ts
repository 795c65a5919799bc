// Timers, signals, the inbox and schedules in real time, with two servers on each store and on a cluster.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Option, Schedule, Schema } from "effect"
import { Checkpointer, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestRunner } from "effect/cluster"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"
import { chain, says } from "./fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)

const sharedMemory = Effect.map(Layer.build(Layer.fresh(Checkpointer.layerMemory)), Layer.succeedContext)
const onPostgres = Effect.sync(() => SqlCheckpointer.layerPostgres(freshPostgres()))
const onCluster = (Threads) => Layer.provide(ClusterThreads.layer(Threads), TestRunner.layer)

const places = [
  { name: "memory", database: sharedMemory, serve: Thread.layer },
  { name: "SQLite", database: Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file)), serve: Thread.layer },
  { name: "PostgreSQL", database: onPostgres, serve: Thread.layer, skip: !hasPostgres },
  { name: "a cluster", database: onPostgres, serve: onCluster, skip: !hasPostgres }
]

const eventually = (threads, id, holds) =>
  Effect.repeat(threads.state(id), { until: holds, schedule: Schedule.spaced(20) })
const isDone = ({ status }) => status === "done"

for (const { database, name, serve, skip } of places) {
  /** Gives an Effect that starts a server with a scheduler and its own connections to one database. */
  const serversOf = (graph) =>
    Effect.map(database, (store) => {
      const Threads = Thread.define("graph", graph)
      const layer = Thread.layerScheduler(Threads).pipe(Layer.provideMerge(serve(Threads)), Layer.provide(store))
      return Effect.flatMap(Layer.build(Layer.fresh(layer)), (built) => Effect.provideContext(Threads, built))
    })

  describe.skipIf(skip)(name, () => {
    it.live("wakes each sleeping thread once and on time, after the server that started it has gone", () =>
      Effect.gen(function* () {
        const woken = []
        const inner = chain({
          nap: () => Task.sleep("1 second"),
          note: ({ log }) => Effect.sync(() => void woken.push({ id: log[0], at: Date.now() }))
        })
        const server = yield* serversOf(chain({ inner }))
        const ids = Array.from({ length: 20 }, (_, index) => `t${index}`)
        const started = Date.now()
        yield* Effect.scoped(
          Effect.flatMap(server, (first) =>
            Effect.forEach(ids, (id) => first.start(id, { log: [id] }), { concurrency: "unbounded" })
          )
        )
        const [threads] = yield* Effect.all([server, server])
        yield* Effect.forEach(ids, (id) => eventually(threads, id, isDone))
        assert.sameMembers(
          woken.map(({ id }) => id),
          ids
        )
        assert.isAtLeast(Math.min(...woken.map(({ at }) => at)), started + 1000)
      })
    )

    it.live("counts a signal once when two servers get it, and lets a deadline pass without one", () =>
      Effect.gen(function* () {
        const get = (limit) => () =>
          Effect.map(Task.timeout(Task.receive(Paid), limit), (paid) => ({ log: [Option.getOrNull(paid)] }))
        const server = yield* serversOf(chain({ first: get("1 day"), second: get(300) }))
        const both = yield* Effect.all([server, server])
        yield* both[0].start("t", {})
        yield* Effect.forEach(both, (threads) => threads.signal("t", Paid, 5, { requestId: "hook" }), {
          concurrency: 2
        })
        assert.deepEqual((yield* eventually(both[1], "t", isDone)).state.log, [5, null])
        assert.isEmpty((yield* both[0].inbox("t")).items)
      })
    )

    it.live("sends each firing of a schedule once, with two schedulers", () =>
      Effect.gen(function* () {
        const server = yield* serversOf(chain({ reply: says("reply") }))
        const both = yield* Effect.all([server, server])
        const ids = Array.from({ length: 6 }, (_, index) => `s${index}`)
        // One second of each minute, so that each schedule has exactly one firing to race for.
        const cron = `${new Date(Date.now() + 2000).getUTCSeconds()} * * * * *`
        for (const [index, id] of ids.entries())
          yield* both[index % 2].setSchedule(
            id,
            { log: [id] },
            { cron, overlap: "allow", thread: "t", metadata: { user: "ada" } }
          )
        const read = Effect.orElseSucceed(both[0].state("t"), () => undefined)
        const { state } = yield* Effect.repeat(read, {
          until: (now) => now?.state.log.length >= 12,
          schedule: Schedule.spaced(20)
        })
        assert.sameMembers(state.log, [...ids, ...ids.map(() => "reply")])
        assert.isEmpty((yield* both[1].inbox("t")).items)
        const listed = yield* both[1].listSchedules({ thread: "t" })
        assert.deepEqual(
          listed.map(({ id, last, next }) => [id, next - last.at]),
          ids.map((id) => [id, 60_000])
        )
        assert.deepEqual(yield* both[0].deleteAll({ where: { user: "ada" } }), ["t"])
        assert.isEmpty(yield* both[1].listSchedules())
      })
    )

    it.live("runs the messages that two servers take for one thread once each, and each server's in order", () =>
      Effect.gen(function* () {
        const server = yield* serversOf(chain({ reply: () => Effect.delay(says("reply")(), 5) }))
        const both = yield* Effect.all([server, server])
        const texts = ["a", "b"].map((sender) => Array.from({ length: 10 }, (_, index) => `${sender}${index}`))
        yield* Effect.forEach(
          both,
          (threads, index) => Effect.forEach(texts[index], (text) => threads.send("t", { log: [text] })),
          { concurrency: 2 }
        )
        const { state } = yield* eventually(both[0], "t", ({ state }) => state.log.length >= 40)
        const from = (sender) => state.log.filter((text, index) => index % 2 === 0 && text.startsWith(sender))
        assert.deepEqual([from("a"), from("b")], texts)
        assert.isEmpty((yield* both[1].inbox("t")).items)
      })
    )
  })
}
