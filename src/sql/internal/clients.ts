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

const withDriver = <A, E>(
  name: string,
  load: () => Promise<A>,
  make: (driver: A) => Layer.Layer<SqlClient, E>
): Client => {
  const message = `The database driver did not load. Install it with: npm install ${name}@~4.2.1`
  return Effect.tryPromise({
    try: load,
    catch: (cause) => new StoreError({ reason: "unavailable", message, cause })
  }).pipe(
    Effect.map(make),
    Layer.unwrap,
    Layer.catch((error) => Layer.effect(SqlClient, Effect.fail(storeError(error))))
  )
}

export const sqlite = (filename: string, options?: SqliteOptions & { readonly readonly?: boolean }): Client => {
  const setting = options?.synchronous === "NORMAL" ? "pragma synchronous = NORMAL" : "pragma synchronous = FULL"
  const configure = SqlClient.use((sql) => sql.unsafe(setting))
  return withDriver(
    "@effect/sql-sqlite-node",
    () => import("@effect/sql-sqlite-node/SqliteClient"),
    ({ layer }) =>
      Layer.tap(layer({ filename, readonly: options?.readonly }), (context) =>
        Effect.provideContext(configure, context)
      )
  )
}

export const postgres = (url: string | Redacted.Redacted, options?: PostgresOptions): Client =>
  withDriver(
    "@effect/sql-pg",
    () => import("@effect/sql-pg/PgClient"),
    ({ layer }) =>
      layer({ url: typeof url === "string" ? Redacted.make(url) : url, maxConnections: options?.maxConnections })
  )
