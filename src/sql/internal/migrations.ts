/**
 * The tables, by version. A released migration never changes: add another.
 */
import * as Effect from "effect/Effect"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import { StoreError } from "../../threads/Checkpointer.ts"
import { isMissingTable, storeError } from "./errors.ts"
import { version1 } from "./tables/version1.ts"
import { version2 } from "./tables/version2.ts"
import { makeRun, withInterruptibleTransactions } from "./transactions.ts"

const migrations = { "1_initial": version1, "2_blobs_inboxes_and_records": version2 }

const LATEST = Object.keys(migrations).length

const storedVersion: Effect.Effect<number, StoreError, SqlClient> = SqlClient.use((sql) =>
  makeRun(sql)(sql<{ version: number | null }>`select max(migration_id) as version from stategraph_migrations`)
).pipe(
  Effect.map(([row]) => row.version ?? 0),
  Effect.catch((error) => (isMissingTable(error) ? Effect.succeed(0) : Effect.fail(storeError(error))))
)

/** The version of the database's tables, or 0 if it has none. It fails if this release does not know that version. */
export const tablesVersion: Effect.Effect<number, StoreError, SqlClient> = Effect.filterOrFail(
  storedVersion,
  (version) => version <= LATEST,
  (version) => {
    const message = `The database has version ${version} of the tables, and this release knows up to ${LATEST}. Upgrade effect-stategraph`
    return new StoreError({ reason: "newer-format", message })
  }
)

export const migrate: Effect.Effect<void, StoreError, SqlClient> = Effect.gen(function* () {
  const sql = yield* SqlClient
  if (sql.onDialectOrElse({ pg: () => false, sqlite: () => false, orElse: () => true })) {
    return yield* new StoreError({
      reason: "unavailable",
      permanent: true,
      message: "The store needs SQLite or PostgreSQL"
    })
  }
  // Asked first, because the Migrator takes the write lock even with nothing to do.
  const version = yield* tablesVersion
  if (version === LATEST) return
  const upgrade = Migrator.make({})({ table: "stategraph_migrations", loader: Migrator.fromRecord(migrations) })
  yield* Effect.provideService(upgrade, SqlClient, withInterruptibleTransactions(sql))
}).pipe(
  Effect.catchDefect((defect) =>
    defect instanceof Migrator.MigrationError ? Effect.fail(defect) : Effect.die(defect)
  ),
  Effect.mapError(storeError)
)
