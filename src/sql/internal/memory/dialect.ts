/**
 * What SQLite and PostgreSQL do differently for Memory.
 */
import type * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Fragment, Statement } from "effect/sql/Statement"
import type { Comparison, Condition, Selection, Store, Write } from "../../../memory/internal.ts"
import type { StoreError } from "../../../threads/Checkpointer.ts"

export interface Dialect extends Pick<Store, "occurrences" | "nearest"> {
  /** Runs one statement as a transaction of its own. */
  readonly run: <A>(statement: Statement<A>) => Effect.Effect<ReadonlyArray<A>, StoreError>
  readonly condition: (condition: Condition) => Fragment
  /** The texts go as one parameter, so that the statement is the same for any number of them. */
  readonly isAmong: (value: Fragment, texts: ReadonlyArray<string>) => Fragment
  readonly vector: (vector: Float32Array | undefined) => Fragment
  /** The columns that an item is searched and filtered by. */
  readonly searchColumns: (write: Write) => Readonly<Record<string, Fragment>>
  /** Deletes the rows that `chosen`, a `where` with its `order by` and `limit`, picks. It returns a row for each. */
  readonly deleteBatch: (chosen: Fragment, locked: "wait" | "skip") => Statement<unknown>
}

export const OPERATORS: Readonly<Record<Comparison, string>> = { gt: ">", gte: ">=", lt: "<", lte: "<=" }

export const isLive = (sql: SqlClient, now: number): Fragment =>
  sql`(stategraph_memory.expires is null or stategraph_memory.expires > ${now})`

export const isSelected = (
  sql: SqlClient,
  condition: Dialect["condition"],
  { collection, namespace, now, where }: Selection
): Fragment =>
  sql.and([sql`namespace = ${namespace} and collection = ${collection}`, isLive(sql, now), ...where.map(condition)])
