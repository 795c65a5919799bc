// Garbled values in what timers, inboxes and accounts store.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Exit, Schedule, Schema } from "effect"
import { Checkpointer, Task } from "effect-stategraph"
import { SqlClient } from "effect/sql"
import { stores } from "../support/stores.ts"
import { chain, open, outage, scheduled } from "../threads/fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)
const graph = chain({ get: () => Effect.map(Task.receive(Paid), (cents) => ({ log: [cents] })) })
const run = (statement) => SqlClient.SqlClient.use((sql) => sql.unsafe(statement))
const each = (table, columns, values) => columns.flatMap((column) => values.map((value) => [table, column, value]))
const eventually = (read, until) => Effect.repeat(read, { until, schedule: Schedule.spaced(10) })

const EITHER = [
  ...each("threads", ["wake", "last_item"], ["-1", "2147483647"]),
  ...each("threads", ["wake"], ["1e300"]),
  ...each("threads", ["wake_group"], [`'"\\'`]),
  ...each("inbox", ["id"], ["2147483647"]),
  ...each("inbox", ["at"], ["-1", "1e300"]),
  ...each("inbox", ["data", "claimed"], ["'{'", `'{"v":9}'`]),
  ...each("inbox_requests", ["item", "fingerprint"], ["-1"])
]
const ODD = ["'x'", "x'ff00'", "9223372036854775807", "1.5"]
const cases = {
  SQLite: [
    ...EITHER,
    ...each("threads", ["wake", "wake_group", "last_item"], ODD),
    ...each("inbox", ["at", "data", "claimed"], ODD),
    ...each("inbox_requests", ["item", "fingerprint"], ODD)
  ],
  PostgreSQL: [
    ...EITHER,
    ...each("threads", ["wake"], ["'NaN'", "'Infinity'", "'-Infinity'"]),
    ...each("inbox", ["at"], ["'NaN'", "'Infinity'"])
  ]
}

for (const { layer, name, skip } of stores.slice(1)) {
  describe.skipIf(skip)(name, () => {
    it.live("wakes every thread whose signal can be read, among garbled ones, and deletes them all", () =>
      Effect.gen(function* () {
        const store = yield* Checkpointer.Checkpointer
        const starter = yield* open(graph)
        const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
        const signal = (id) => sender.signal(id, Paid, 1, { requestId: "hook" })
        const ids = [...cases[name].map((_, index) => `t${index}`), "healthy"]
        yield* Effect.forEach(ids, (id) => Effect.andThen(starter.start(id, {}), signal(id)), { concurrency: 16 })

        const unreadable = []
        for (const [index, [table, column, value]] of cases[name].entries()) {
          const id = ids[index]
          const row = `${table === "threads" ? "pk" : "thread"} = (select pk from stategraph_threads where id = '${id}')`
          yield* run(`update stategraph_${table} set ${column} = ${value} where ${row}`)
          if (column === "data") unreadable.push(id)
          if (column === "item") assert.isTrue(Number.isSafeInteger(yield* signal(id)))
          if (column === "last_item") assert.isAbove(yield* sender.signal(id, Paid, 2), 1)
        }

        let leases = 0
        const acquire = (...args) => (leases++, store.acquire(...args))
        const threads = yield* scheduled(graph, { store: { ...store, acquire } })
        const paused = yield* eventually(threads.list({ status: "paused" }), (all) => all.length <= unreadable.length)
        assert.sameMembers(
          paused.map(({ id }) => id),
          unreadable
        )
        yield* eventually(store.inbox.due({ graph: "graph", limit: 1, except: [] }), (due) => due.threads.length === 0)
        assert.isBelow(leases, 3 * ids.length)

        // Once the item is withdrawn, its thread goes on.
        const [item] = (yield* threads.inbox(unreadable[0])).items
        assert.deepEqual([item._tag, yield* threads.withdraw(unreadable[0], item.id)], ["Unreadable", true])
        yield* threads.signal(unreadable[0], Paid, 2)
        yield* eventually(threads.state(unreadable[0]), ({ state }) => state.log[0] === 2)

        assert.lengthOf(yield* threads.list(), ids.length)
        // The turn whose step was just seen may still hold its thread.
        const whileHeld = { while: (error) => error._tag === "ThreadConflictError", schedule: Schedule.spaced(10) }
        yield* Effect.forEach(ids, (id) => Effect.retry(threads.delete(id), whileHeld), { concurrency: 16 })
        for (const table of ["threads", "inbox", "inbox_requests"])
          assert.isEmpty(yield* run(`select 1 from stategraph_${table}`))
      }).pipe(Effect.provide(layer))
    )

    it.live("mends a record's garbled version, and confines its garbled data to its own account", () =>
      Effect.gen(function* () {
        const threads = yield* open(graph)
        const odd = name === "SQLite" ? ODD : ["9223372036854775807"]
        yield* threads.setAccountLimits("healthy", { tokens: 1 })
        for (const [tokens, version] of ["0", "-1", ...odd].entries()) {
          yield* run(`update stategraph_records set version = ${version}`)
          yield* threads.setAccountLimits("healthy", { tokens })
          assert.deepEqual((yield* threads.account("healthy")).limits, { tokens })
        }
        for (const data of ["'{'", ...odd]) {
          yield* threads.setAccountLimits("garbled", { tokens: 1 })
          yield* run(`update stategraph_records set data = ${data} where name = 'garbled'`)
          assert.equal((yield* Effect.flip(threads.account("garbled"))).reason, "damaged")
          assert.isTrue(Exit.isSuccess(yield* Effect.exit(threads.account("healthy"))))
          yield* run("delete from stategraph_records where name = 'garbled'")
        }
      }).pipe(Effect.provide(layer))
    )
  })
}
