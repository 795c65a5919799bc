/**
 * `Memory` on SQLite and PostgreSQL. Its Layers create or upgrade the `stategraph_memory` tables when they start.
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import { SqlClient } from "effect/sql/SqlClient"
import { makeService } from "../memory/internal.ts"
import { Memory, type LayerOptions, type LayerServices } from "../memory/Memory.ts"
import { StoreError } from "../threads/Checkpointer.ts"
import * as Unsafe from "../unsafe.ts"
import { postgres, sqlite } from "./internal/clients.ts"
import { guarded, storeError } from "./internal/errors.ts"
import { memoryTables } from "./internal/memory/migrations.ts"
import { makePostgres, requirePgvector } from "./internal/memory/postgres.ts"
import { makeSqlite, whenFree } from "./internal/memory/sqlite.ts"
import { makeStore } from "./internal/memory/store.ts"
import { migrate } from "./internal/migrator.ts"
import { isPostgres } from "./internal/transactions.ts"
import type { PostgresOptions, SqliteOptions } from "./SqlCheckpointer.ts"

const open = <Embeddings extends boolean>(
  options: LayerOptions<Embeddings> | undefined,
  timeout: Duration.Input = "30 seconds"
): Layer.Layer<Memory, StoreError, SqlClient | LayerServices<Embeddings>> => {
  const prepare = Effect.fnUntraced(function* (sql: SqlClient) {
    yield* Effect.mapError(whenFree(migrate(sql, memoryTables)), storeError)
    if (!isPostgres(sql)) return makeSqlite(sql)
    if (options?.embeddings) yield* requirePgvector(sql)
    return makePostgres(sql)
  })
  const timedOut = () => {
    const message = `Memory did not open within ${Duration.format(Unsafe.toDuration(timeout))}: the database does not answer, or its tables are locked`
    return Effect.fail(new StoreError({ reason: "unavailable", message }))
  }
  return Layer.effect(
    Memory,
    Effect.gen(function* () {
      const sql = (yield* SqlClient).withoutTransforms()
      const dialect = yield* Effect.interruptible(prepare(sql)).pipe(
        Effect.withTracerEnabled(false),
        Effect.timeoutOrElse({ duration: timeout, orElse: timedOut })
      )
      return yield* makeService(makeStore(sql, dialect), options)
    })
  )
}

/**
 * Stores memory through an existing `SqlClient`, such as that of `SqlCheckpointer`. Do not use memory inside a
 * transaction of your own.
 *
 * **Example** (Threads and memory in one file)
 *
 * ```ts
 * import { Layer } from "effect"
 * import { SqlCheckpointer, SqlMemory } from "effect-stategraph/sql"
 *
 * export const Storage = Layer.provideMerge(SqlMemory.layer(), SqlCheckpointer.layerSqlite("app.db"))
 * ```
 */
export const layer = <Embeddings extends boolean = false>(
  options?: LayerOptions<Embeddings>
): Layer.Layer<Memory, StoreError, SqlClient | LayerServices<NoInfer<Embeddings>>> => open(options)

/** Memory in a SQLite file, which is made if it is missing, and may hold threads too. It needs `@effect/sql-sqlite-node`. */
export const layerSqlite = <Embeddings extends boolean = false>(
  filename: string,
  options?: LayerOptions<Embeddings> & SqliteOptions
): Layer.Layer<Memory, StoreError, LayerServices<NoInfer<Embeddings>>> => {
  // SQLite's own wait blocks the event loop, and the lock's holder may be a checkpointer in this very process.
  const neverBlock = Layer.effectDiscard(SqlClient.use((sql) => guarded(sql`pragma busy_timeout = 0`)))
  return open<Embeddings>(options).pipe(
    Layer.provide(neverBlock),
    Layer.provide(sqlite(filename, { synchronous: options?.synchronous }))
  )
}

/** Memory in a PostgreSQL database, with a pool of its own. It needs `@effect/sql-pg`, and pgvector for `embeddings`. */
export const layerPostgres = <Embeddings extends boolean = false>(
  url: string | Redacted.Redacted,
  options?: LayerOptions<Embeddings> & Pick<PostgresOptions, "maxConnections" | "openTimeout">
): Layer.Layer<Memory, StoreError, LayerServices<NoInfer<Embeddings>>> =>
  Layer.provide(open<Embeddings>(options, options?.openTimeout), postgres(url, options))
