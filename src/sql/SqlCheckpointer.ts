/**
 * The store for SQLite and PostgreSQL. Its Layers create or upgrade the `stategraph_` tables when they start.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import { SqlClient } from "effect/sql/SqlClient"
import { Checkpointer, type StoreError } from "../threads/Checkpointer.ts"
import { postgres, sqlite } from "./internal/clients.ts"
import { migrate } from "./internal/migrations.ts"
import { makeStore } from "./internal/store.ts"

/** The store on a `SqlClient` of your own. Call threads outside your own transactions. */
export const layer: Layer.Layer<Checkpointer, StoreError, SqlClient> = Layer.effect(
  Checkpointer,
  Effect.andThen(migrate, Effect.map(SqlClient, makeStore))
)

/** The options of `layerSqlite`. */
export interface SqliteOptions {
  /** `"FULL"`, the default, survives a power cut. `"NORMAL"` is faster, and may then lose the latest commits. */
  readonly synchronous?: "FULL" | "NORMAL" | undefined
}

/** The store in a SQLite file, which is made if it is missing, and its `SqlClient`. It needs `@effect/sql-sqlite-node`. */
export const layerSqlite = (
  filename: string,
  options?: SqliteOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  Layer.provideMerge(Layer.fresh(layer), sqlite(filename, { synchronous: options?.synchronous }))

/** The options of `layerPostgres`. */
export interface PostgresOptions {
  /** The size of the connection pool. 10 by default. */
  readonly maxConnections?: number | undefined
}

/** The store in a PostgreSQL database, and its `SqlClient`. It needs `@effect/sql-pg`. */
export const layerPostgres = (
  url: string | Redacted.Redacted,
  options?: PostgresOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> => Layer.provideMerge(Layer.fresh(layer), postgres(url, options))
