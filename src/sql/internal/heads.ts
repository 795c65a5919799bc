/**
 * Reads rows of `stategraph_threads`, garbled ones too, so that one bad row fails no query and can still be deleted.
 *
 * A garbled lease has run out, which is safe because every write is fenced by its owner. A garbled epoch, time or request
 * to cancel is zero. A thread with a garbled status is `failed` and has no `meta`, so reading it reports the damage.
 * Garbled metadata is none, so it passes no check of who owns the thread.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import type { Head, Key, Metadata, Service, Status } from "../../threads/Checkpointer.ts"
import { changedMetadata, STATUSES } from "../../threads/internal.ts"
import { isPostgres, type Run } from "./transactions.ts"

export const END_OF_LOG = 2 ** 31 - 1

/** Epochs start again after this one, before the column overflows. */
export const LAST_EPOCH = 2 ** 30

/** The latest time that a `Date` can hold. */
export const END_OF_TIME = 8.64e15

// SQLite sorts text and blobs above all numbers, and PostgreSQL does so with NaN, so a range excludes them.
export const within = (column: string, max: number): string =>
  `case when ${column} between 0 and ${max} then ${column} else 0 end`

const hasKnownStatus = `status in (${STATUSES.map((status) => `'${status}'`).join(", ")})`

/** The first write gives a thread both its status and its `meta`. */
export const IS_STARTED = "(status is not null or meta <> '')"

/** An SQL expression for each column, whose value is valid whatever the column holds. */
export const COLUMNS = {
  status: `case when ${hasKnownStatus} then status when ${IS_STARTED} then 'failed' end`,
  meta: `case when ${hasKnownStatus} then cast(meta as text) else '' end`,
  epoch: `cast(${within("stategraph_threads.epoch", LAST_EPOCH)} as integer)`,
  leased: `case when stategraph_threads.leased is not null then ${within("stategraph_threads.leased", END_OF_TIME)} end`,
  cancel: "case when cancel = 1 then 1 else 0 end",
  updated: within("updated", END_OF_TIME)
}

const lastSeq = (table: string): string =>
  `(select cast(max(seq) as integer) from ${table} where thread = pk and seq <= ${END_OF_LOG})`

/** Version 1 of the tables has no metadata. */
export const metadataColumn = (tables: number): string => (tables > 1 ? "cast(metadata as text)" : "null")

const selectHeads = (tables: number): string => `select graph, id, ${metadataColumn(tables)} as metadata,
  ${lastSeq("stategraph_log")} as entry, ${lastSeq("stategraph_notes")} as note,
  ${Object.entries(COLUMNS)
    .map(([name, value]) => `${value} as ${name}`)
    .join(", ")} from stategraph_threads`

export const SELECT_HEADS = selectHeads(2)

const decodeMetadata = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Record(Schema.String, Schema.String)))

export const parseMetadata = (text: string | null | undefined): Metadata | undefined =>
  text ? changedMetadata(Option.getOrUndefined(decodeMetadata(text))) : undefined

/** The field of a head or a summary, which is left out if there is no metadata. */
export const metadataField = (text: string | null | undefined): Pick<Head, "metadata"> | undefined => {
  const metadata = parseMetadata(text)
  return metadata && { metadata }
}

export interface HeadRow extends Key {
  readonly status: Status | null
  readonly meta: string
  readonly epoch: number
  readonly leased: number | null
  readonly cancel: number
  readonly updated: number
  readonly entry: number | null
  readonly note: number | null
  readonly metadata?: string | null
}

export const headOf = ({
  cancel,
  entry,
  epoch,
  graph,
  id,
  leased,
  meta,
  metadata,
  note,
  status,
  updated
}: HeadRow): Head => ({
  graph,
  id,
  status: status ?? undefined,
  meta,
  epoch,
  leasedUntil: leased ?? undefined,
  cancelRequested: cancel === 1,
  last: Math.max(entry ?? 0, note ?? 0),
  updatedAt: updated,
  ...metadataField(metadata)
})

export const isThread = (sql: SqlClient, { graph, id }: Key): Fragment => sql`graph = ${graph} and id = ${id}`

export const pkOf = (sql: SqlClient, key: Key): Fragment =>
  sql`(select pk from stategraph_threads where ${isThread(sql, key)})`

/** A subquery of these texts. It takes one parameter, since there is a limit to their number. */
export const listOf = (sql: SqlClient, texts: ReadonlyArray<string>): Fragment =>
  isPostgres(sql)
    ? sql`select jsonb_array_elements_text(${JSON.stringify(texts)})`
    : sql`select value from json_each(${JSON.stringify(texts)})`

export interface Heads {
  /** Up to `limit` of the rows that `select` gives, without those that no call can name. */
  readonly named: <A extends Key>(
    limit: number,
    select: (limit: number) => Effect.Effect<ReadonlyArray<A>, SqlError>
  ) => Effect.Effect<ReadonlyArray<A>, SqlError>
  /** Up to `limit` heads. `where` gives the condition, the order and the limit for a page of some size. */
  readonly page: (limit: number, where: (size: number) => Fragment) => Effect.Effect<ReadonlyArray<Head>, SqlError>
  readonly find: (key: Key) => Effect.Effect<Option.Option<Head>, SqlError>
  readonly list: (options: Parameters<Service["list"]>[0]) => Effect.Effect<ReadonlyArray<Head>, SqlError>
}

export const makeHeads = (sql: SqlClient, run: Run, tables: number): Heads => {
  const columns = sql.literal(selectHeads(tables))
  const select = (where: Fragment) => run(sql<HeadRow>`${columns} where ${where}`)

  const find: Heads["find"] = (key) =>
    Effect.map(select(isThread(sql, key)), ([row]) => Option.map(Option.fromUndefinedOr(row), headOf))

  /** In SQLite an id can be a blob, or invalid text that is read with U+FFFD in it. No call can name such a thread. */
  const canBeNamed = (row: Key): Effect.Effect<boolean, SqlError> => {
    if (typeof row.id !== "string" || row.id.includes("\0")) return Effect.succeed(false)
    return row.id.includes("\uFFFD") ? Effect.map(find(row), Option.isSome) : Effect.succeed(true)
  }

  const named: Heads["named"] = Effect.fnUntraced(function* (limit, select) {
    // A short page would look like the last one, so rows that are left out are made up for.
    for (let wanted = limit; ; wanted *= 2) {
      const rows = yield* select(wanted)
      const kept = yield* Effect.filter(rows, (row) => canBeNamed(row))
      if (kept.length >= limit || rows.length < wanted) return kept.slice(0, limit)
    }
  })

  const page: Heads["page"] = (limit, where) =>
    Effect.map(
      named(limit, (size) => select(where(size))),
      (rows) => rows.map(headOf)
    )

  const list: Heads["list"] = ({ after = "", graph, limit, status }) => {
    const hasStatus = status ? sql`status = ${status}` : sql.literal(IS_STARTED)
    return page(limit, (size) => sql`graph = ${graph} and ${hasStatus} and id > ${after} order by id limit ${size}`)
  }

  return { find, list, named, page }
}
