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
 *
 * **Example** (Reading a thread after a restart)
 *
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Agent, Messages, Thread } from "effect-stategraph"
 * import { SqlCheckpointer } from "effect-stategraph/sql"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const Chats = Thread.define("chats", Agent.make())
 * const Live = Thread.layer(Chats).pipe(
 *   Layer.provide([SqlCheckpointer.layerSqlite("chats.db"), TestModel.layer(["Hi!"])])
 * )
 *
 * const start = Chats.use((chats) => chats.start("chat-1", { messages: "Hello" }))
 * await Effect.runPromise(Effect.provide(start, Live))
 *
 * // The Layer has closed the file, and now opens it again.
 * const read = Chats.use((chats) => chats.state("chat-1"))
 * const { state } = await Effect.runPromise(Effect.provide(read, Live))
 * console.log(Messages.answer(state.messages)) // => Hi!
 * ```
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

/**
 * Stores threads in a PostgreSQL database. It also provides the `SqlClient`. It needs the package `@effect/sql-pg`.
 *
 * **Example** (Taking the URL from the environment)
 *
 * ```ts
 * import { Config, Effect, Layer } from "effect"
 * import { SqlCheckpointer } from "effect-stategraph/sql"
 *
 * export const Store = Config.Redacted("DATABASE_URL").pipe(
 *   Effect.map((url) => SqlCheckpointer.layerPostgres(url, { maxConnections: 20 })),
 *   Layer.unwrap
 * )
 * ```
 */
export const layerPostgres = (
  url: string | Redacted.Redacted,
  options?: PostgresOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  Layer.provideMerge(open(options?.openTimeout), postgres(url, options))
