/**
 * Brings a set of tables to the newest version that this release knows.
 */
import * as Effect from "effect/Effect"
import * as References from "effect/References"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { StoreError } from "../../threads/Checkpointer.ts"
import { isMissingTable } from "./errors.ts"
import { isPostgres, makeRun, withInterruptibleTransactions } from "./transactions.ts"

export interface Tables {
  /** What messages call them. */
  readonly name: string
  /** The table that lists the migrations which have been applied. */
  readonly versionTable: string
  /** A released migration never changes: add another. */
  readonly migrations: Record<string, Effect.Effect<unknown, SqlError, SqlClient>>
}

const latestOf = ({ migrations }: Tables): number => Object.keys(migrations).length

/** The version of the tables in the database, or 0 if it has none. It fails if this release does not know that version. */
export const versionOf = Effect.fnUntraced(function* (sql: SqlClient, tables: Tables) {
  const version = yield* makeRun(sql)(
    sql<{ version: number | null }>`select max(migration_id) as version from ${sql(tables.versionTable)}`
  ).pipe(
    Effect.map(([row]) => row.version ?? 0),
    Effect.catchIf(isMissingTable, () => Effect.succeed(0))
  )
  if (version <= latestOf(tables)) return version
  const message = `The database has version ${version} of ${tables.name}, and this release knows up to ${latestOf(tables)}. Upgrade effect-stategraph`
  return yield* new StoreError({ reason: "newer-format", message })
})

export const migrate = Effect.fnUntraced(
  function* (sql: SqlClient, tables: Tables) {
    if (sql.onDialectOrElse({ pg: () => false, sqlite: () => false, orElse: () => true })) {
      const message = "The store needs SQLite or PostgreSQL"
      return yield* new StoreError({ reason: "unavailable", permanent: true, message })
    }
    // Asked first, because the Migrator takes the write lock even with nothing to do.
    if ((yield* versionOf(sql, tables)) === latestOf(tables)) return
    yield* Migrator.make({})({ table: tables.versionTable, loader: Migrator.fromRecord(tables.migrations) }).pipe(
      Effect.provideService(SqlClient, withInterruptibleTransactions(sql)),
      // Another SQLite connection of this process would block the event loop to wait for this transaction.
      Effect.provideService(References.PreventSchedulerYield, !isPostgres(sql))
    )
  },
  Effect.catchDefect((defect) => (defect instanceof Migrator.MigrationError ? Effect.fail(defect) : Effect.die(defect)))
)
