/**
 * The store's operations as SQL. No user code runs in a transaction.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Entry, Service, StoreError } from "../../threads/Checkpointer.ts"
import { storeError } from "./errors.ts"
import { COLUMNS, END_OF_LOG, isThread, LAST_EPOCH, makeHeads, pkOf } from "./heads.ts"
import { makeRun } from "./transactions.ts"
import { fence, makeWrites } from "./writes.ts"

const guarded = <A>(work: Effect.Effect<A, SqlError>): Effect.Effect<A, StoreError> => Effect.mapError(work, storeError)

export const makeStore = (client: SqlClient): Service => {
  const sql = client.withoutTransforms()
  const run = makeRun(sql)
  const heads = makeHeads(sql, run)
  const writes = makeWrites(sql, run)

  return {
    acquire: Effect.fnUntraced(function* (key, { create, millis, owner }) {
      const now = yield* Clock.currentTimeMillis
      const nextEpoch = sql.literal(`${COLUMNS.epoch} % ${LAST_EPOCH} + 1`)
      const take = sql`epoch = ${nextEpoch}, owner = ${owner}, leased = ${now + millis}`
      const free = sql`coalesce(${sql.literal(COLUMNS.leased)}, 0) <= ${now}`
      const granted = yield* run(
        create
          ? sql`insert into stategraph_threads (graph, id, epoch, owner, leased, updated)
              values (${key.graph}, ${key.id}, 1, ${owner}, ${now + millis}, ${now})
              on conflict (graph, id) do update set ${take} where ${free} returning epoch`
          : sql`update stategraph_threads set ${take} where ${isThread(sql, key)} and ${free} returning epoch`
      )
      // A statement of its own, so that it sees the last owner's entries for which the grant had to wait.
      const head = yield* heads.find(key)
      if (Option.isNone(head)) return create ? "held" : "missing"
      return granted[0]?.epoch === head.value.epoch ? head.value : "held"
    }, guarded),

    renew: Effect.fnUntraced(function* (lease, millis) {
      const until = (yield* Clock.currentTimeMillis) + millis
      const [row] = yield* run(sql`update stategraph_threads set leased = ${until} where ${fence(sql, lease)}
        returning ${sql.literal(COLUMNS.cancel)} as cancel`)
      return row === undefined ? "void" : row.cancel === 1 ? "cancel-requested" : "renewed"
    }, guarded),

    write: Effect.fnUntraced(function* (lease, write) {
      return (yield* writes.write(lease, write, yield* Clock.currentTimeMillis)) ? "written" : "void"
    }, guarded),

    delete: (lease) => guarded(Effect.map(writes.delete(lease), (done) => (done ? "deleted" : "void"))),

    requestCancel: (key, epoch) => {
      const hasEpoch = epoch === undefined ? sql.literal("") : sql`and ${sql.literal(COLUMNS.epoch)} = ${epoch}`
      return run(
        sql`update stategraph_threads set cancel = 1 where ${isThread(sql, key)} and status = 'running' ${hasEpoch}`
      ).pipe(Effect.asVoid, guarded)
    },

    head: (key) => guarded(heads.find(key)),

    read: (key, { from = END_OF_LOG, to = END_OF_LOG } = {}) => {
      const start = sql`coalesce((select max(seq) from stategraph_log
        where thread = ${pkOf(sql, key)} and kind = 'full' and seq <= ${Math.min(from, END_OF_LOG)}), 0)`
      const range = sql`thread = ${pkOf(sql, key)} and seq >= ${start} and seq <= ${Math.min(to, END_OF_LOG)}`
      return guarded(
        run(sql<Entry>`select seq, kind, data from stategraph_log where ${range}
          union all select seq, kind, data from stategraph_notes where ${range} order by seq`)
      )
    },

    findRequest: (key, requestId) =>
      run(sql<{ seq: number; later: number | null }>`select found.seq, (select min(seq) from stategraph_log
          where thread = found.thread and kind = 'request' and seq > found.seq) as later
        from stategraph_log found where thread = ${pkOf(sql, key)} and kind = 'request' and data = ${requestId}`).pipe(
        Effect.map(([row]) => (row === undefined ? "missing" : row.later === null ? "latest" : "earlier")),
        guarded
      ),

    list: (options) => guarded(heads.list(options)),

    describe: Effect.fnUntraced(function* (graph, description) {
      // Read first, so that opening a busy SQLite file needs no write lock.
      const same = yield* run(
        sql`select 1 from stategraph_graphs where graph = ${graph} and description = ${description}`
      )
      if (same.length > 0) return
      yield* run(sql`insert into stategraph_graphs (graph, description) values (${graph}, ${description})
        on conflict (graph) do update set description = excluded.description`)
    }, guarded),

    descriptions: run(
      sql<{ graph: string; description: string }>`select graph, description from stategraph_graphs order by graph`
    ).pipe(
      Effect.map((rows) => new Map(rows.map(({ description, graph }) => [graph, description]))),
      guarded
    )
  }
}
