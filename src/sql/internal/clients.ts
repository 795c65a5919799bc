/**
 * The two databases' clients. Their drivers are optional, so each is loaded when it is first needed.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import { SqlClient } from "effect/sql/SqlClient"
import { StoreError } from "../../threads/Checkpointer.ts"
import type { PostgresOptions, SqliteOptions } from "../SqlCheckpointer.ts"
import { storeError } from "./errors.ts"

export type Client = Layer.Layer<SqlClient, StoreError>

/** PostgreSQL's own limit on a value. The driver's default, 16 MiB, would let a row be written and never read. */
const MAX_MESSAGE_SIZE = 2 ** 30

const notLoaded = (name: string, cause: unknown): StoreError => {
  const message = `The database driver did not load. Install it with: npm install ${name}@~4.2.1`
  return new StoreError({ reason: "unavailable", permanent: true, message, cause })
}

// Bundlers accept a package that is not installed only if its `import` stands directly in a `try`.
const loadSqlite = async () => {
  try {
    return await import("@effect/sql-sqlite-node/SqliteClient")
  } catch (cause) {
    throw notLoaded("@effect/sql-sqlite-node", cause)
  }
}

const loadPostgres = async () => {
  try {
    return await import("@effect/sql-pg/PgClient")
  } catch (cause) {
    throw notLoaded("@effect/sql-pg", cause)
  }
}

const withDriver = <A, E>(load: () => Promise<A>, make: (driver: A) => Layer.Layer<SqlClient, E>): Client =>
  Effect.tryPromise({ try: load, catch: storeError }).pipe(
    Effect.map(make),
    Layer.unwrap,
    Layer.catch((error) => Layer.effect(SqlClient, Effect.fail(storeError(error))))
  )

export const sqlite = (filename: string, options?: SqliteOptions & { readonly readonly?: boolean }): Client => {
  const setting = options?.synchronous === "NORMAL" ? "pragma synchronous = NORMAL" : "pragma synchronous = FULL"
  const configure = SqlClient.use((sql) => Effect.withTracerEnabled(sql.unsafe(setting), false))
  return withDriver(loadSqlite, ({ layer }) =>
    Layer.tap(layer({ filename, readonly: options?.readonly }), (context) => Effect.provideContext(configure, context))
  )
}

export const postgres = (url: string | Redacted.Redacted, options?: PostgresOptions): Client =>
  withDriver(loadPostgres, ({ layer }) =>
    layer({
      url: typeof url === "string" ? Redacted.make(url) : url,
      maxConnections: options?.maxConnections,
      prepare: options?.prepare,
      maxMessageSize: MAX_MESSAGE_SIZE,
      // Keeps a firewall from forgetting an idle connection, and finds out when one has.
      keepAlive: "10 seconds"
    })
  )
