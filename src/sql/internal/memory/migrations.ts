/**
 * Memory's tables, by version. They are numbered apart from those of threads, so a database may have either or both.
 */
import * as Effect from "effect/Effect"
import * as References from "effect/References"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import { StoreError } from "../../../threads/Checkpointer.ts"
import { isMissingTable } from "../errors.ts"
import { isPostgres, makeRun, withInterruptibleTransactions } from "../transactions.ts"
import { version1 } from "./version1.ts"

const migrations = { "1_initial": version1 }

const LATEST = Object.keys(migrations).length

export const migrate = Effect.fnUntraced(
  function* (sql: SqlClient) {
    if (sql.onDialectOrElse({ pg: () => false, sqlite: () => false, orElse: () => true })) {
      const message = "Memory needs SQLite or PostgreSQL"
      return yield* new StoreError({ reason: "unavailable", permanent: true, message })
    }
    // Asked first, because the Migrator takes the write lock even with nothing to do.
    const version = yield* makeRun(sql)(
      sql<{ version: number | null }>`select max(migration_id) as version from stategraph_memory_migrations`
    ).pipe(
      Effect.map(([row]) => row.version ?? 0),
      Effect.catchIf(isMissingTable, () => Effect.succeed(0))
    )
    if (version === LATEST) return
    if (version > LATEST) {
      const message = `The database has version ${version} of Memory's tables, and this release knows up to ${LATEST}. Upgrade effect-stategraph`
      return yield* new StoreError({ reason: "newer-format", message })
    }
    yield* Migrator.make({})({ table: "stategraph_memory_migrations", loader: Migrator.fromRecord(migrations) }).pipe(
      Effect.provideService(SqlClient, withInterruptibleTransactions(sql)),
      // Another SQLite connection of this process would block the event loop to wait for this transaction.
      Effect.provideService(References.PreventSchedulerYield, !isPostgres(sql))
    )
  },
  Effect.catchDefect((defect) => (defect instanceof Migrator.MigrationError ? Effect.fail(defect) : Effect.die(defect)))
)
