// The changes of many threads share a transaction, and none of them suffers from another.
import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Exit, Fiber, Layer } from "effect"
import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { TestClock } from "effect/testing"
import { statSync } from "node:fs"
import { vi } from "vitest"
import { proxyTo } from "../support/proxy.ts"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"

const together = (items, use) => Effect.forEach(items, use, { concurrency: "unbounded" })
const numbered = (count) => Array.from({ length: count }, (_, index) => `t${index}`)
const full = (data) => ({ entries: [{ seq: 1, kind: "full", data }] })

const open = Effect.fnUntraced(function* (layer) {
  const context = yield* Layer.build(layer)
  const store = Context.get(context, Checkpointer.Checkpointer)
  const acquire = (id, owner = "me") => store.acquire({ graph: "g", id }, { owner, millis: 60_000, create: true })
  return {
    store,
    acquire,
    sql: Context.get(context, SqlClient.SqlClient),
    lease: (count) =>
      together(numbered(count), (id) =>
        Effect.map(acquire(id), ({ epoch }) => ({ graph: "g", id, epoch, owner: "me" }))
      ),
    texts: (lease) => Effect.map(store.read(lease), (log) => log.map(({ data }) => data))
  }
})

const databases = [
  { name: "SQLite", skip: false, fresh: Effect.map(freshFile, SqlCheckpointer.layerSqlite) },
  { name: "PostgreSQL", skip: !hasPostgres, fresh: Effect.sync(() => SqlCheckpointer.layerPostgres(freshPostgres())) }
]

for (const { fresh, name, skip } of databases) {
  // These run on the test clock, which nobody moves, so a write that waited for a timer would never end.
  describe.skipIf(skip)(name, () => {
    it.effect("fails only the write that is refused, and stores no part of it", () =>
      Effect.gen(function* () {
        const { lease, store, texts } = yield* open(yield* fresh)
        const leases = yield* lease(8)
        const twice = { entries: [...full("a").entries, ...full("b").entries] }
        const ends = yield* together(leases, (one, index) =>
          Effect.exit(store.write(one, index === 3 ? twice : full(one.id)))
        )
        assert.deepEqual(
          ends.map(Exit.isSuccess),
          leases.map((_, index) => index !== 3)
        )
        assert.isTrue((yield* Effect.flip(ends[3])).permanent)
        assert.deepEqual(
          yield* together(leases, texts),
          leases.map(({ id }, index) => (index === 3 ? [] : [id]))
        )
      })
    )

    it.effect("gives each change of a mixed group its own answer, and fences each write by its own lease", () =>
      Effect.gen(function* () {
        const { lease, store, texts } = yield* open(yield* fresh)
        const [plain, oldEpoch, otherOwner, noted, closing, renewed] = yield* lease(6)
        const note = { seq: 2, kind: "note", data: "noted" }
        const answers = yield* Effect.all(
          [
            store.renew(renewed, 1000),
            store.write({ ...oldEpoch, epoch: oldEpoch.epoch + 1 }, full("stale")),
            store.write(plain, full("plain")),
            store.write(closing, { ...full("last"), release: true }),
            store.write({ ...otherOwner, owner: "you" }, full("foreign")),
            store.write({ ...plain, id: "absent" }, full("lost")),
            store.write(noted, { entries: [...full("first").entries, note] })
          ],
          { concurrency: "unbounded" }
        )
        assert.deepEqual(answers, ["renewed", "void", "written", "written", "void", "void", "written"])
        assert.deepEqual(yield* together([plain, oldEpoch, otherOwner, noted, closing], texts), [
          ["plain"],
          [],
          [],
          ["first", "noted"],
          ["last"]
        ])
      })
    )

    for (const trouble of ["none", "a void lease", "a taken place"]) {
      it.effect(`stores each of a hundred checkpoints and notes once, when the trouble among them is ${trouble}`, () =>
        Effect.gen(function* () {
          const { lease, store, texts } = yield* open(yield* fresh)
          const leases = yield* lease(100)
          yield* together(leases, (one) => store.write(one, full("first")))
          const isTroubled = (index) => trouble !== "none" && (index === 7 || index === 40)
          const ends = yield* together(leases, (one, index) => {
            const owner = isTroubled(index) && trouble === "a void lease" ? "you" : one.owner
            const [seq, kind] =
              isTroubled(index) && trouble === "a taken place" ? [1, "delta"] : [2, index % 2 ? "note" : "delta"]
            const write = store.write({ ...one, owner }, { entries: [{ seq, kind, data: one.id }] })
            return Effect.orElseSucceed(write, () => "refused")
          })
          const bad = trouble === "a void lease" ? "void" : "refused"
          assert.deepEqual(
            ends,
            leases.map((_, index) => (isTroubled(index) ? bad : "written"))
          )
          assert.deepEqual(
            yield* together(leases, texts),
            leases.map(({ id }, index) => (isTroubled(index) ? ["first"] : ["first", id]))
          )
          yield* together(leases, (one) => store.write(one, { dropNotesBefore: 3 }))
          assert.deepEqual(yield* together(leases.slice(0, 2), texts), [["first", "t0"], ["first"]])
        })
      )
    }

    it.effect("refuses a single entry whose place is taken, and does not take that for a lost lease", () =>
      Effect.gen(function* () {
        const { lease, store } = yield* open(yield* fresh)
        const [one] = yield* lease(1)
        yield* store.write(one, full("a"))
        assert.isTrue((yield* Effect.flip(store.write(one, full("b")))).permanent)
      })
    )

    it.effect("never sends the write of a caller that left while it waited", () =>
      Effect.gen(function* () {
        const { lease, store, texts } = yield* open(yield* fresh)
        const leases = yield* lease(3)
        const [first, ...others] = yield* Effect.forEach(leases, (one) =>
          Effect.forkChild(store.write(one, full(one.id)), { startImmediately: true })
        )
        yield* Fiber.interrupt(first)
        assert.deepEqual(yield* Fiber.joinAll(others), ["written", "written"])
        assert.deepEqual(yield* together(leases, texts), [[], ["t1"], ["t2"]])
      })
    )

    it.effect("answers the rest of a group when one write reaches a watcher that throws", () =>
      Effect.gen(function* () {
        const { lease, store } = yield* open(yield* fresh)
        const leases = yield* lease(3)
        // A watcher is also called at intervals, where nothing would catch its error.
        vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] })
        yield* Effect.addFinalizer(() => Effect.sync(() => vi.useRealTimers()))
        yield* store.inbox.watch("g", () => assert.fail("in the watcher"))
        const due = { release: true, wake: { at: 1, seen: 0, group: "" } }
        const ends = yield* together(leases, (one, index) =>
          Effect.exit(store.write(one, index === 0 ? due : full("x")))
        )
        assert.deepEqual(ends.map(Exit.hasDies), [true, false, false])
      })
    )

    it.effect("keeps other threads' writes out of a caller's own transaction", () =>
      Effect.gen(function* () {
        const { lease, sql, store, texts } = yield* open(yield* fresh)
        const [inside, outside] = yield* lease(2)
        const services = yield* Effect.context()
        let other
        yield* Effect.gen(function* () {
          const own = yield* Effect.forkChild(store.write(inside, full("in")), { startImmediately: true })
          other = Effect.runForkWith(services)(store.write(outside, full("out")))
          yield* Fiber.join(own)
          return yield* Effect.fail("roll back")
        }).pipe(sql.withTransaction, Effect.flip)
        assert.equal(yield* Fiber.join(other), "written")
        assert.deepEqual(yield* together([inside, outside], texts), [[], ["out"]])
      })
    )
  })
}

it.effect("commits many writes to SQLite at once", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const { lease, store } = yield* open(SqlCheckpointer.layerSqlite(file))
    const leases = yield* lease(100)
    const before = statSync(`${file}-wal`).size
    yield* together(leases, (one) => store.write(one, full("x")))
    // Each commit adds at least a page of 4 kB to the write-ahead log.
    assert.isBelow(statSync(`${file}-wal`).size - before, 20 * 4096)
  })
)

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  /** How many of a table's rows each transaction wrote last, the most first. */
  const perTransaction = (sql, table) =>
    Effect.map(sql.unsafe(`select count(*)::int as n from ${table} group by xmin::text order by 1 desc`), (rows) =>
      rows.map(({ n }) => n)
    )

  it.effect("shares transactions, up to a number of changes and a size", () =>
    Effect.gen(function* () {
      const { lease, sql, store } = yield* open(SqlCheckpointer.layerPostgres(freshPostgres()))
      const leases = yield* lease(600)
      const created = yield* perTransaction(sql, "stategraph_threads")
      assert.equal(created[0], 256)
      assert.isBelow(created.length, 6)
      yield* together(leases.slice(0, 6), (one) => store.write(one, full("x".repeat(400_000))))
      assert.deepEqual(yield* perTransaction(sql, "stategraph_log"), [2, 2, 2])
      yield* together(leases, (one) => store.renew(one, 1000))
      assert.isBelow((yield* perTransaction(sql, "stategraph_threads")).length, 6)
    })
  )

  it.effect("renews the leases of turns that began at different times at the same moment", () =>
    Effect.gen(function* () {
      const graph = StateGraph.make(State.make({}))
        .addNode("n", () => Effect.never)
        .addEdge(START, "n")
        .compile()
      const Jobs = Thread.define("jobs", graph)
      const context = yield* Layer.build(
        Layer.provideMerge(Thread.layer(Jobs), SqlCheckpointer.layerPostgres(freshPostgres()))
      )
      const [threads, sql] = [Context.get(context, Jobs), Context.get(context, SqlClient.SqlClient)]
      for (const id of numbered(5)) yield* Effect.andThen(threads.submit(id, { input: {} }), TestClock.adjust(100))
      yield* TestClock.setTime(2500)
      yield* Effect.repeat(sql`select 1 from stategraph_threads where leased < 12000`, {
        until: (rows) => rows.length === 0
      })
      assert.deepEqual(yield* sql`select distinct leased from stategraph_threads`, [{ leased: 12_000 }])
    })
  )

  it.effect("finds threads by their own index, also after the empty tables were analysed", () =>
    Effect.gen(function* () {
      const { lease, sql, store } = yield* open(SqlCheckpointer.layerPostgres(freshPostgres(), { maxConnections: 1 }))
      yield* sql`vacuum analyze stategraph_threads`
      const scans = yield* Effect.gen(function* () {
        for (const one of yield* lease(1)) yield* store.write(one, full("x"))
        return yield* sql`select pg_stat_get_xact_numscans('stategraph_threads_status'::regclass)::int as by_status,
          pg_stat_get_xact_numscans('stategraph_threads_graph_id_key'::regclass) > 0 as by_id`
      }).pipe(sql.withTransaction)
      assert.deepEqual(scans, [{ by_status: 0, by_id: true }])
    })
  )

  it.effect("goes past a thread whose row someone has locked, and writes to it afterwards", () =>
    Effect.gen(function* () {
      const { lease, sql, store, texts } = yield* open(SqlCheckpointer.layerPostgres(freshPostgres()))
      const [locked, ...others] = yield* lease(5)
      const admin = yield* sql.reserve
      for (const text of ["begin", "select from stategraph_threads where id = 't0' for update"])
        yield* admin.executeUnprepared(text, [], undefined)
      const waiting = yield* Effect.forkChild(store.write(locked, full("late")), { startImmediately: true })
      assert.deepEqual(yield* together(others, (one) => store.write(one, full("x"))), Array(4).fill("written"))
      assert.isEmpty(yield* texts(locked))
      yield* admin.executeUnprepared("commit", [], undefined)
      assert.deepEqual([yield* Fiber.join(waiting), yield* texts(locked)], ["written", ["late"]])
    })
  )

  it.effect("grants each lease once, without a deadlock, to processes that ask in opposite orders", () =>
    Effect.gen(function* () {
      const url = freshPostgres()
      const [a, b] = [yield* open(SqlCheckpointer.layerPostgres(url)), yield* open(SqlCheckpointer.layerPostgres(url))]
      // Slow inserts make the groups overlap. A group that was rolled back leaves a gap in the count.
      yield* a.sql`create sequence inserted`
      yield* a.sql.unsafe(`create function slow() returns trigger language plpgsql
        as $$ begin perform nextval('inserted'), pg_sleep(0.02); return new; end $$`)
      yield* a.sql`create trigger slow after insert on stategraph_threads for each row execute function slow()`
      const ids = numbered(10)
      const answers = yield* together(
        [
          [a, ids],
          [b, ids.toReversed()]
        ],
        ([{ acquire }, ids]) => together(ids, (id) => acquire(id))
      )
      assert.sameMembers(
        answers.flat().flatMap(({ id }) => id ?? []),
        ids
      )
      assert.deepEqual(yield* a.sql`select last_value::int from inserted`, [{ last_value: 10 }])
    })
  )

  it.effect("finishes a group whose first caller has left", () =>
    Effect.gen(function* () {
      const { lease, sql, store } = yield* open(SqlCheckpointer.layerPostgres(freshPostgres()))
      const leases = yield* lease(3)
      const admin = yield* sql.reserve
      for (const text of ["begin", "lock stategraph_log"]) yield* admin.executeUnprepared(text, [], undefined)
      const [first, ...others] = yield* Effect.forEach(leases, (one) =>
        Effect.forkChild(store.write(one, full(one.id)), { startImmediately: true })
      )
      yield* Effect.repeat(
        sql`select 1 from pg_locks where not granted and database = (select oid from pg_database where datname = current_database())`,
        { until: (rows) => rows.length > 0 }
      )
      yield* Fiber.interrupt(first)
      yield* admin.executeUnprepared("commit", [], undefined)
      assert.deepEqual(yield* Fiber.joinAll(others), ["written", "written"])
    })
  )

  for (const delay of ["the group", "its own row"]) {
    it.effect(`times out the turns of a group, and starts none later, when a lock holds up ${delay}`, () =>
      Effect.gen(function* () {
        let runs = 0
        const graph = StateGraph.make(State.make({}))
          .addNode("n", () => Effect.sync(() => (runs++, {})))
          .addEdge(START, "n")
          .compile()
        const Jobs = Thread.define("jobs", graph)
        const context = yield* Layer.build(
          Layer.provideMerge(Thread.layer(Jobs, { storeTimeout: 1000 }), SqlCheckpointer.layerPostgres(freshPostgres()))
        )
        const [threads, sql] = [Context.get(context, Jobs), Context.get(context, SqlClient.SqlClient)]
        const startAll = (use) => together(numbered(3), (id) => use(threads.start(id, {})))
        yield* startAll(Effect.asVoid)
        const admin = yield* sql.reserve
        const lock = delay === "the group" ? "lock stategraph_threads" : "select from stategraph_threads for update"
        for (const text of ["begin", lock]) yield* admin.executeUnprepared(text, [], undefined)
        const waitingAre = (count) =>
          Effect.repeat(
            sql`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
            { until: (rows) => rows.length === count }
          )

        const starting = yield* Effect.forkChild(startAll(Effect.flip))
        yield* waitingAre(delay === "the group" ? 1 : 3)
        yield* TestClock.adjust(1000)
        for (const { message } of yield* Fiber.join(starting)) assert.include(message, '"acquire" within 1000 ms')
        // The statements are cancelled, so they take no lease when the lock is gone.
        yield* waitingAre(0)
        yield* admin.executeUnprepared("commit", [], undefined)
        yield* startAll(Effect.asVoid)
        assert.equal(runs, 6)
      })
    )
  }

  it.live("goes on past groups on stuck connections, and replaces those once their callers have left", () =>
    Effect.gen(function* () {
      const proxy = yield* proxyTo(freshPostgres())
      const { lease, sql, store } = yield* open(SqlCheckpointer.layerPostgres(proxy.url, { maxConnections: 3 }))
      const leases = yield* lease(7)
      const stuck = yield* Effect.forEach([leases.slice(0, 2), leases.slice(2, 4)], (pair) => {
        const stall = Effect.andThen(proxy.stallAt("STALL"), Effect.yieldNow)
        return Effect.tap(Effect.forkChild(together(pair, (one) => store.write(one, full("STALL")))), () => stall)
      })
      assert.deepEqual(yield* together(leases.slice(4), (one) => store.write(one, full("x"))), Array(3).fill("written"))
      yield* Fiber.interruptAll(stuck)
      const pool = yield* together([1, 2, 3], () => sql.reserve)
      yield* together(pool, (connection) => connection.executeUnprepared("select 1", [], undefined))
    })
  )
})
