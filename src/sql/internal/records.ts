/**
 * The store's records. Each operation is one statement, so the row's lock decides between two writers.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Records } from "../../threads/Checkpointer.ts"
import { guarded } from "./errors.ts"
import type { Run } from "./transactions.ts"

/** A garbled version reads as 1, so that the record can still be set, which mends it. */
const VERSION = "cast(case when version between 1 and 1e15 then version else 1 end as bigint)"

export const makeRecords = (sql: SqlClient, run: Run): Records => ({
  get: (kind, name) =>
    run(
      // A driver may read a `bigint` as text.
      sql<{ version: number; data: string }>`select cast(${sql.literal(VERSION)} as double precision) as version,
          cast(data as text) as data
        from stategraph_records where kind = ${kind} and name = ${name}`
    ).pipe(
      Effect.map(([row]) => (row ? Option.some({ version: row.version, data: row.data }) : Option.none())),
      guarded
    ),

  set: (kind, name, version, data) =>
    run(
      version === 0
        ? sql`insert into stategraph_records (kind, name, version, data) values (${kind}, ${name}, 1, ${data})
          on conflict (kind, name) do nothing returning 1`
        : sql`update stategraph_records set version = ${sql.literal(VERSION)} + 1, data = ${data}
          where kind = ${kind} and name = ${name} and ${sql.literal(VERSION)} = ${version} returning 1`
    ).pipe(
      Effect.map((rows) => rows.length > 0),
      guarded
    )
})
