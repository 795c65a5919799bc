/**
 * The operations that change a thread's log. Each is atomic, and says whether its lease still held.
 */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment, Statement } from "effect/sql/Statement"
import type { Entry, Lease, Write } from "../../threads/Checkpointer.ts"
import { isThread, pkOf } from "./heads.ts"
import { isPostgres, type Run } from "./transactions.ts"

/** Three parameters a row stay far below SQLite's limit. */
const ROWS_PER_INSERT = 200

export const fence = (sql: SqlClient, lease: Lease): Fragment =>
  sql`${isThread(sql, lease)} and epoch = ${lease.epoch} and owner = ${lease.owner}`

/** A write, restated so that its inserts and deletes touch different rows and can run in any order. */
const plan = ({ dropNotesBefore = 0, entries = [], truncateAt }: Write) => {
  const logFrom = truncateAt?.seq ?? 0
  const notesFrom = Math.max(dropNotesBefore, logFrom)
  return {
    notesFrom,
    notes: entries.filter(({ kind, seq }) => kind === "note" && seq >= notesFrom),
    log: entries
      .filter(({ kind, seq }) => kind === "request" || (kind !== "note" && seq >= logFrom))
      .map((entry) => (entry.seq === truncateAt?.seq ? truncateAt : entry))
  }
}

export interface Writes {
  readonly write: (lease: Lease, write: Write, now: number) => Effect.Effect<boolean, SqlError>
  readonly delete: (lease: Lease) => Effect.Effect<boolean, SqlError>
}

export const makeWrites = (sql: SqlClient, run: Run): Writes => {
  const postgres = isPostgres(sql)
  const log = sql.literal("stategraph_log")
  const notes = sql.literal("stategraph_notes")
  const found = (rows: ReadonlyArray<unknown>) => rows.length > 0

  /**
   * Runs `changes` if `gate`, a statement on the thread's row, finds that row. On PostgreSQL they are all one statement,
   * which takes no lock until all its data has arrived. A connection that stalls on the way then blocks no takeover.
   */
  const gated = (lease: Lease, gate: Fragment, changes: (pk: Fragment) => ReadonlyArray<Statement<unknown>>) => {
    if (postgres) {
      const parts = changes(sql`(select pk from gate)`).map(
        (change, index) => sql`${sql.literal(`change${index}`)} as (${change})`
      )
      return Effect.map(
        run(sql`with ${sql.csv([sql`gate as (${gate} returning pk)`, ...parts])} select 1 from gate`),
        found
      )
    }
    return sql.withTransaction(
      Effect.gen(function* () {
        if (!found(yield* sql`select 1 from stategraph_threads where ${fence(sql, lease)}`)) return false
        // The gate comes last, since it may delete the row by which the changes find the thread.
        yield* Effect.all([...changes(pkOf(sql, lease)), sql`${gate}`], { discard: true })
        return true
      })
    )
  }

  const insert = (table: Fragment, pk: Fragment, entries: ReadonlyArray<Entry>): ReadonlyArray<Statement<unknown>> => {
    const into = sql`insert into ${table} (thread, seq, kind, data)`
    if (!postgres) {
      return Arr.chunksOf(entries, ROWS_PER_INSERT).map((chunk) => {
        const rows = chunk.map(({ data, kind, seq }) => sql`(${seq}, ${kind}, ${data})`)
        return sql`${into} select ${pk}, * from (values ${sql.csv(rows)})`
      })
    }
    if (entries.length === 0) return []
    const column = (name: keyof Entry) => entries.map((entry) => entry[name])
    return [
      sql`${into} select ${pk}, * from unnest(${column("seq")}::integer[], ${column("kind")}::text[], ${column("data")}::text[])
        where ${pk} is not null`
    ]
  }

  // A takeover waits for the shared lock, and an insert that waited for a takeover finds the fence closed.
  const forShare = sql.literal(postgres ? "for share" : "")
  const append = (lease: Lease, { data, kind, seq }: Entry) =>
    run(sql`insert into ${kind === "note" ? notes : log} (thread, seq, kind, data)
      select pk, cast(${seq} as integer), cast(${kind} as text), cast(${data} as text) from stategraph_threads
      where ${fence(sql, lease)} ${forShare} returning seq`)

  return {
    write: (lease, write, now) => {
      const { dropNotesBefore, entries, head, release, truncateAt } = write
      // Most writes are one entry, which leaves the thread's row as it is.
      if (entries?.length === 1 && !head && !release && !truncateAt && dropNotesBefore === undefined)
        return Effect.map(append(lease, entries[0]), found)

      const planned = plan(write)
      const columns = [
        sql`epoch = epoch`,
        ...(head ? [sql`status = ${head.status}, meta = ${head.meta}, updated = ${now}`] : []),
        ...(release ? [sql`owner = null, leased = null`] : []),
        ...(release && head ? [sql`cancel = 0`] : [])
      ]
      return gated(lease, sql`update stategraph_threads set ${sql.csv(columns)} where ${fence(sql, lease)}`, (pk) => [
        ...insert(log, pk, planned.log),
        ...insert(notes, pk, planned.notes),
        ...(planned.notesFrom > 0
          ? [sql`delete from ${notes} where thread = ${pk} and seq < ${planned.notesFrom}`]
          : []),
        ...(truncateAt
          ? [
              sql`delete from ${log} where thread = ${pk} and seq < ${truncateAt.seq} and kind <> 'request'`,
              sql`update ${log} set kind = ${truncateAt.kind}, data = ${truncateAt.data}
                where thread = ${pk} and seq = ${truncateAt.seq}`
            ]
          : [])
      ])
    },

    delete: (lease) =>
      gated(lease, sql`delete from stategraph_threads where ${fence(sql, lease)}`, (pk) =>
        [notes, log].map((table) => sql`delete from ${table} where thread = ${pk}`)
      )
  }
}
