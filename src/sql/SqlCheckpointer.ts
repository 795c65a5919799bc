/**
 * The store for SQLite and PostgreSQL. Its Layers create or upgrade the `stategraph_` tables when they start.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import { SqlClient } from "effect/sql/SqlClient"
import { Checkpointer, StoreError } from "../threads/Checkpointer.ts"
import { storeError } from "./internal/errors.ts"
import { migrate } from "./internal/migrations.ts"
import { makeStore } from "./internal/store.ts"

/** The store on a `SqlClient` of your own. Call threads outside your own transactions. */
export const layer: Layer.Layer<Checkpointer, StoreError, SqlClient> = Layer.effect(
  Checkpointer,
  Effect.andThen(migrate, Effect.map(SqlClient, makeStore))
)

const driver = <A>(name: string, load: () => Promise<A>): Effect.Effect<A, StoreError> =>
  Effect.tryPromise({
    try: load,
    catch: (cause) =>
      new StoreError({
        reason: "unavailable",
        message: `The database driver did not load. Install it with: npm install ${name}@~4.2.1`,
        cause
      })
  })

const onClient = <E>(
  client: Effect.Effect<Layer.Layer<SqlClient, E>, StoreError>
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  Layer.provideMerge(
    Layer.fresh(layer),
    Layer.catch(Layer.unwrap(client), (error) => Layer.effect(SqlClient, Effect.fail(storeError(error))))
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
  onClient(
    Effect.map(
      driver("@effect/sql-sqlite-node", () => import("@effect/sql-sqlite-node/SqliteClient")),
      (SqliteClient) =>
        Layer.tap(SqliteClient.layer({ filename }), (context) => {
          const setting =
            options?.synchronous === "NORMAL" ? "pragma synchronous = NORMAL" : "pragma synchronous = FULL"
          return Effect.provideContext(
            SqlClient.use((sql) => sql.unsafe(setting)),
            context
          )
        })
    )
  )

/** The options of `layerPostgres`. */
export interface PostgresOptions {
  /** The size of the connection pool. 10 by default. */
  readonly maxConnections?: number | undefined
}

/** The store in a PostgreSQL database, and its `SqlClient`. It needs `@effect/sql-pg`. */
export const layerPostgres = (
  url: string | Redacted.Redacted,
  options?: PostgresOptions
): Layer.Layer<Checkpointer | SqlClient, StoreError> =>
  onClient(
    Effect.map(
      driver("@effect/sql-pg", () => import("@effect/sql-pg/PgClient")),
      (PgClient) =>
        PgClient.layer({
          url: typeof url === "string" ? Redacted.make(url) : url,
          maxConnections: options?.maxConnections
        })
    )
  )
