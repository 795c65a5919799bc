/**
 * The store for SQLite and PostgreSQL. Its Layers create or upgrade the `stategraph_` tables when they start.
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import { SqlClient } from "effect/sql/SqlClient"
import { Checkpointer, StoreError } from "../threads/Checkpointer.ts"
import * as Unsafe from "../unsafe.ts"
import { postgres, sqlite } from "./internal/clients.ts"
import { storeError } from "./internal/errors.ts"
import { threadTables } from "./internal/migrations.ts"
import { migrate } from "./internal/migrator.ts"
import { makeStore } from "./internal/store.ts"

const open = (timeout: Duration.Input = "30 seconds"): Layer.Layer<Checkpointer, StoreError, SqlClient> => {
  const timedOut = () => {
    const message = `The store did not open within ${Duration.format(Unsafe.toDuration(timeout))}: the database does not answer, or its tables are locked`
    return Effect.fail(new StoreError({ reason: "unavailable", message }))
  }
  const migrated = SqlClient.use((sql) => migrate(sql, threadTables)).pipe(
    Effect.mapError(storeError),
    Effect.withTracerEnabled(false),
    Effect.interruptible,
    Effect.timeoutOrElse({ duration: timeout, orElse: timedOut })
  )
  return Layer.effect(Checkpointer, Effect.andThen(migrated, Effect.map(SqlClient, makeStore)))
}

/**
 * Stores threads through a `SqlClient` that you provide. Do not call thread operations inside a transaction of your
 * own.
 */
export const layer: Layer.Layer<Checkpointer, StoreError, SqlClient> = open()

/** The options of `layerSqlite`. */
export interface SqliteOptions {
  /** `"FULL"`, the default, survives a power cut. `"NORMAL"` is faster, and may then lose the latest commits. */
  readonly synchronous?: "FULL" | "NORMAL" | undefined
}

/**
 * Stores threads in a SQLite file, which is created if it is missing. It also provides the `SqlClient`. It needs the
 * package `@effect/sql-sqlite-node`.
 */
export const layerSqlite = (
  filename: string,
  options?: SqliteOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  Layer.provideMerge(open(), sqlite(filename, { synchronous: options?.synchronous }))

/** The options of `layerPostgres`. */
export interface PostgresOptions {
  /** The size of the connection pool. 10 by default. */
  readonly maxConnections?: number | undefined
  /** How long connecting and upgrading the tables may take. 30 seconds by default. */
  readonly openTimeout?: Duration.Input | undefined
  /**
   * Whether others who use the `SqlClient`, such as a cluster, get prepared statements. Turn it off behind PgBouncer in
   * transaction mode. Threads work there either way. On by default.
   */
  readonly prepare?: boolean | undefined
}

/** Stores threads in a PostgreSQL database. It also provides the `SqlClient`. It needs the package `@effect/sql-pg`. */
export const layerPostgres = (
  url: string | Redacted.Redacted,
  options?: PostgresOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  Layer.provideMerge(open(options?.openTimeout), postgres(url, options))
