/**
 * Metadata, and finding threads by it and by recency. A thread's metadata is a column of its row, so it is read with the
 * head, and `stategraph_metadata` is the index of it. That index holds no time, so that no turn has to write to it.
 */
import type { SqlClient } from "effect/sql/SqlClient"
import type { Fragment } from "effect/sql/Statement"
import type { Catalog, Metadata, RecencyCursor, Status } from "../../threads/Checkpointer.ts"
import { changedMetadata, STATUSES } from "../../threads/internal.ts"
import { guarded } from "./errors.ts"
import type { Apply } from "./groups.ts"
import { COLUMNS, END_OF_TIME, type Heads, IS_STARTED } from "./heads.ts"
import { isPostgres } from "./transactions.ts"

type Search = Parameters<Catalog["find"]>[0]

/** The conditions that the thread with this `pk` has these values. */
export const hasMetadata = (sql: SqlClient, where: Metadata): ReadonlyArray<Fragment> =>
  Object.entries(where).map(
    ([name, value]) => sql`(select value from stategraph_metadata where thread = pk and name = ${name}) = ${value}`
  )

const isBefore = (sql: SqlClient, columns: string, before: RecencyCursor | undefined): ReadonlyArray<Fragment> =>
  before ? [sql`(${sql.literal(columns)}) < (cast(${before.updatedAt} as double precision), ${before.id})`] : []

/** Goes from the index entries of the first value to their threads. */
const byMetadata = (sql: SqlClient, { graph, order, status, where }: Search, limit: number): Fragment => {
  const [[name, value], ...others] = Object.entries(where)
  // Both forms keep the planner from starting with the threads, which it would like to for their order.
  const threads = isPostgres(sql)
    ? "lateral (select pk, status, meta, updated from stategraph_threads where pk = m.thread offset 0) as t on true"
    : "stategraph_threads on pk = m.thread"
  const conditions = sql.and([
    sql`m.graph = ${graph} and m.name = ${name} and m.value = ${value}`,
    ...hasMetadata(sql, Object.fromEntries(others)),
    ...(status === "or none" ? [] : [status ? sql`status = ${status}` : IS_STARTED]),
    ...(order.by === "id"
      ? [sql`m.id > ${order.after ?? ""}`]
      : isBefore(sql, `${COLUMNS.updated}, m.id`, order.before))
  ])
  return sql`select pk from stategraph_metadata as m ${sql.literal(isPostgres(sql) ? "join" : "cross join")} ${sql.literal(threads)}
    where ${conditions} order by ${sql.literal(order.by === "id" ? "m.id" : `${COLUMNS.updated} desc, m.id desc`)} limit ${limit}`
}

/** Merges the latest threads of each status. Running ones are not in the index by recency, and are few enough to sort. */
const byRecency = (
  sql: SqlClient,
  { graph, status }: Search,
  before: RecencyCursor | undefined,
  limit: number
): Fragment => {
  const latest = (one: Status) => {
    const conditions = sql.and([
      sql`graph = ${graph} and status = ${one}`,
      // SQLite uses a partial index only if the query repeats its condition.
      ...(one === "running" ? [] : ["status <> 'running'"]),
      // One upper bound, since SQLite would seek by only one of two. Either leaves out a time that is garbled.
      ...isBefore(sql, "updated, id", before ?? { updatedAt: END_OF_TIME, id: "" })
    ])
    return sql`select * from (select pk, updated, id from stategraph_threads where ${conditions}
      order by updated desc, id desc limit ${limit}) as latest`
  }
  const parts = (status === undefined || status === "or none" ? STATUSES : [status]).map(latest)
  return sql`select pk from (${sql.join(" union all ", false)(parts)}) as merged order by updated desc, id desc limit ${limit}`
}

/** The condition and the order of a search, on `stategraph_threads`. */
export const searchOf = (sql: SqlClient, search: Search, limit: number): Fragment => {
  const { order, where } = search
  const found =
    order.by === "updated" && Object.keys(where).length === 0
      ? byRecency(sql, search, order.before, limit)
      : byMetadata(sql, search, limit)
  const among = isPostgres(sql) ? sql`= any (array(${found}))` : sql`in (${found})`
  return sql`pk ${among} order by ${sql.literal(order.by === "id" ? "id" : "updated desc, id desc")}`
}

export const makeCatalog = (sql: SqlClient, heads: Heads, apply: Apply): Catalog => ({
  setMetadata: ({ graph, id }, changes, limit, ifMetadata) =>
    apply(
      () => ({ op: "label", graph, id, metadata: changes, limit, ifMetadata }),
      (answer) => (typeof answer === "string" ? answer : (changedMetadata(answer) ?? {}))
    ),

  find: (search) => {
    const { graph, limit, order, status, where } = search
    return guarded(
      order.by === "id" && Object.keys(where).length === 0
        ? heads.list({ graph, limit, after: order.after, status: status === "or none" ? undefined : status })
        : heads.page(limit, (size) => searchOf(sql, search, size))
    )
  }
})
