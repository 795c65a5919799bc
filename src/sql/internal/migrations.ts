/**
 * The tables of threads, by version.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { StoreError } from "../../threads/Checkpointer.ts"
import { storeError } from "./errors.ts"
import { type Tables, versionOf } from "./migrator.ts"
import { version1 } from "./tables/version1.ts"
import { version2 } from "./tables/version2.ts"

export const threadTables: Tables = {
  name: "the tables",
  versionTable: "stategraph_migrations",
  migrations: { "1_initial": version1, "2_blobs_inboxes_and_records": version2 }
}

export const NEWEST_TABLES = Object.keys(threadTables.migrations).length

/** The version of the database's tables, or 0 if it has none. It fails if this release does not know that version. */
export const tablesVersion: Effect.Effect<number, StoreError, SqlClient> = SqlClient.use((sql) =>
  Effect.mapError(versionOf(sql, threadTables), storeError)
)
