/**
 * How statements reach the database. On PostgreSQL they must hold up under three things that the store does not control.
 *
 * - A connection can stop passing bytes. The driver discards it once the statement on it is interrupted, but
 *   `withTransaction` makes its `BEGIN`, `COMMIT` and `ROLLBACK` uninterruptible. So the store never uses it there.
 * - The server's default isolation level can be anything, while most statements rely on `READ COMMITTED`.
 * - A pooler can give each transaction another session. So nothing is set on a session, or prepared in one.
 */
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Statement } from "effect/sql/Statement"

export const isPostgres = (sql: SqlClient): boolean => sql.onDialectOrElse({ pg: () => true, orElse: () => false })

/** Runs one statement as a transaction of its own, in one round trip. */
export type Run = <A>(statement: Statement<A>) => Effect.Effect<ReadonlyArray<A>, SqlError>

export const makeRun = (sql: SqlClient): Run => {
  if (!isPostgres(sql)) return (statement) => statement
  // A batch is one implicit transaction of unnamed statements, and this setting ends with it. `SET TRANSACTION` would do
  // the same, but logs a warning each time outside a `BEGIN`.
  const readCommitted = sql`set transaction_isolation = 'read committed'`
  return (statement) => Effect.map(sql.batch([readCommitted, statement]), ([, rows]) => rows)
}

/** The client, with a `withTransaction` that can be interrupted at any point. It does not nest. */
export const withInterruptibleTransactions = (client: SqlClient): SqlClient => {
  if (!isPostgres(client)) return client
  const withTransaction: SqlClient["withTransaction"] = (work) =>
    // After an interruption the connection is released inside the transaction, and the driver closes it.
    Effect.scoped(
      Effect.gen(function* () {
        const connection = yield* client.reserve
        const execute = (statement: string) => connection.executeUnprepared(statement, [], undefined)
        yield* execute("begin isolation level read committed")
        // The server may never hear that the connection was closed, and would keep the transaction's locks.
        yield* execute("set local idle_in_transaction_session_timeout = '5s'")
        const result = yield* Effect.provideService(work, client.transactionService, [connection, 0]).pipe(
          Effect.tapError(() => Effect.ignore(execute("rollback")))
        )
        yield* execute("commit")
        return result
      })
    )
  // A client is a function, so it cannot be copied by spreading.
  return new Proxy(client, {
    get: (target, key) => (key === "withTransaction" ? withTransaction : Reflect.get(target, key))
  })
}
