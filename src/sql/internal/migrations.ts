/**
 * The tables, by version. A released migration never changes: add another.
 */
import * as Effect from "effect/Effect"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import { StoreError } from "../../threads/Checkpointer.ts"
import { isMissingTable, storeError } from "./errors.ts"
import { makeRun, withInterruptibleTransactions } from "./transactions.ts"

const initial = SqlClient.use((sql) => {
  const { identity, text } = sql.onDialectOrElse({
    pg: () => ({ identity: "bigint generated always as identity primary key", text: 'text collate "C"' }),
    orElse: () => ({ identity: "integer primary key", text: "text" })
  })
  const log =
    "thread bigint not null, seq integer not null, kind text not null, data text not null, primary key (thread, seq)"
  // One statement each, since SQLite silently drops a second.
  const statements = [
    `create table stategraph_threads (
      pk ${identity}, graph ${text} not null, id ${text} not null, status text, meta text not null default '',
      epoch integer not null, owner text, leased double precision, cancel integer not null default 0,
      updated double precision not null, unique (graph, id))`,
    "create index stategraph_threads_status on stategraph_threads (graph, status, id)",
    `create table stategraph_log (${log})`,
    "create index stategraph_log_full on stategraph_log (thread, seq) where kind = 'full'",
    "create index stategraph_log_request on stategraph_log (thread, data) where kind = 'request'",
    // Apart from the log, so that deleting them frees whole pages.
    `create table stategraph_notes (${log})`,
    `create table stategraph_graphs (graph ${text} primary key, description text not null)`
  ]
  return Effect.forEach(statements, (statement) => sql.unsafe(statement))
})

const migrations = { "1_initial": initial }

const LATEST = Object.keys(migrations).length

/** The version of the database's tables, or 0 if it has none. */
export const tablesVersion: Effect.Effect<number, StoreError, SqlClient> = SqlClient.use((sql) =>
  makeRun(sql)(sql<{ version: number | null }>`select max(migration_id) as version from stategraph_migrations`)
).pipe(
  Effect.map(([row]) => row.version ?? 0),
  Effect.catch((error) => (isMissingTable(error) ? Effect.succeed(0) : Effect.fail(storeError(error))))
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
  if (version > LATEST) {
    const message = `The database has version ${version} of the tables, and this release knows up to ${LATEST}. Upgrade effect-stategraph`
    return yield* new StoreError({ reason: "newer-format", message })
  }
  if (version === LATEST) return
  const upgrade = Migrator.make({})({ table: "stategraph_migrations", loader: Migrator.fromRecord(migrations) })
  yield* Effect.provideService(upgrade, SqlClient, withInterruptibleTransactions(sql))
}).pipe(
  Effect.catchDefect((defect) =>
    defect instanceof Migrator.MigrationError ? Effect.fail(defect) : Effect.die(defect)
  ),
  Effect.mapError(storeError)
)
