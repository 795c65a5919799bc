/**
 * The store's operations as SQL. No user code runs in a transaction.
 */
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Blob, Entry, Key, Service } from "../../threads/Checkpointer.ts"
import { makeCatalog } from "./catalog.ts"
import { appendOf } from "./changes.ts"
import { guarded } from "./errors.ts"
import { makeGroups } from "./groups.ts"
import { COLUMNS, END_OF_LOG, headOf, isThread, listOf, makeHeads, pkOf } from "./heads.ts"
import { makeInbox, makeWatchers } from "./inbox.ts"
import { makePostgres } from "./postgres.ts"
import { makeRecords } from "./records.ts"
import { makeSchedules } from "./schedules.ts"
import { makeSqlite } from "./sqlite.ts"
import { isPostgres, makeRun } from "./transactions.ts"

const asSeq = (bound: number): number => Math.max(0, Math.min(Math.floor(bound), END_OF_LOG))

/** `tables` is their version. Those of version 1 serve only to show threads and their histories. */
export const makeStore = (client: SqlClient, tables = 2): Service => {
  const sql = client.withoutTransforms()
  const run = makeRun(sql)
  const heads = makeHeads(sql, run, tables)
  const change = makeGroups(sql, isPostgres(sql) ? makePostgres(sql) : makeSqlite(sql))

  const watchers = makeWatchers()

  const selectEntries = (key: Key, from: number, to: number) => {
    if (isPostgres(sql) && tables > 1)
      return sql<Entry>`select * from stategraph_read(${key.graph}, ${key.id}, ${from}, ${to}) order by seq`
    const bounds = sql`select pk, coalesce((select max(seq) from stategraph_log
        where thread = pk and kind = 'full' and seq <= ${from}), 0) as start
      from stategraph_threads where ${isThread(sql, key)}`
    const range = sql`thread = (select pk from bounds) and seq between (select start from bounds) and ${to}`
    return sql<Entry>`with bounds as (${bounds}) select seq, kind, data from stategraph_log where ${range}
      union all select seq, kind, data from stategraph_notes where ${range} order by seq`
  }

  return {
    acquire: ({ graph, id }, { create, metadata, millis, owner }) =>
      change(
        (now) => ({ op: "acquire", graph, id, owner, now, until: now + millis, create, metadata }),
        (answer) => (typeof answer === "string" ? answer : headOf(answer))
      ),

    renew: ({ epoch, graph, id, owner }, millis) =>
      change((now) => ({ op: "renew", graph, id, epoch, owner, until: now + millis })),

    write: (lease, write) =>
      change(
        (now) => appendOf(lease, write, now),
        (answer) => {
          if (answer === "waits") watchers.tell(lease.graph)
          return answer === "void" ? answer : "written"
        }
      ),

    delete: ({ epoch, graph, id, owner }, options) =>
      change(() => ({
        op: "delete",
        graph,
        id,
        epoch,
        owner,
        unlessInbox: options?.unlessInbox,
        ifMetadata: options?.ifMetadata
      })),

    requestCancel: (key, epoch) => {
      const hasEpoch = epoch === undefined ? sql.literal("") : sql`and ${sql.literal(COLUMNS.epoch)} = ${epoch}`
      return run(
        sql`update stategraph_threads set cancel = 1 where ${isThread(sql, key)} and status = 'running' ${hasEpoch}`
      ).pipe(Effect.asVoid, guarded)
    },

    head: (key) => guarded(heads.find(key)),

    read: (key, { from = END_OF_LOG, to = END_OF_LOG } = {}) =>
      guarded(run(selectEntries(key, asSeq(from), asSeq(to)))),

    readBlobs: (key, ids) =>
      guarded(
        run(
          sql<Blob>`select id, data from stategraph_blobs where thread = ${pkOf(sql, key)} and id in (${listOf(sql, ids)})`
        )
      ),

    findRequest: ({ graph, id }, data) => change(() => ({ op: "request", graph, id, data })),

    list: (options) => guarded(heads.list(options)),

    inbox: makeInbox(sql, run, heads, change, watchers),
    catalog: tables > 1 ? makeCatalog(sql, heads, change) : undefined,
    records: makeRecords(sql, run),
    schedules: makeSchedules(sql, run),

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
