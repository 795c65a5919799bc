/**
 * Opens a store that exists. Unlike an application, the command never makes a file or a new store, and it
 * upgrades the tables only in order to write.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { SqlClient } from "effect/sql/SqlClient"
import { existsSync } from "node:fs"
import { type Client, makeStore, postgres, sqlite, storeError, tablesVersion } from "../../sql/internal.ts"
import { Checkpointer, type StoreError } from "../../threads/Checkpointer.ts"
import { UsageError } from "./errors.ts"
import * as SqlCheckpointer from "../../sql/SqlCheckpointer.ts"

const clientOf = (location: string, readonly: boolean): Effect.Effect<Client, UsageError> => {
  if (/^postgres(ql)?:\/\//.test(location)) return Effect.succeed(postgres(location))
  if (existsSync(location)) return Effect.succeed(sqlite(location, { readonly }))
  // A URL is not repeated, since it may hold a password.
  const message = /[@=]/.test(location)
    ? "A store is a SQLite file or a postgres:// URL"
    : `There is no file ${location}`
  return Effect.fail(new UsageError({ message }))
}

const checkTables = Effect.gen(function* () {
  // So that a server that is down is not taken for an empty database.
  yield* Effect.mapError((yield* SqlClient)`select 1`, storeError)
  if ((yield* tablesVersion) === 0)
    yield* new UsageError({ message: "This database is not a store: it has no stategraph_ tables" })
})

export const openStore = (
  location: string,
  options?: { readonly writable: boolean }
): Layer.Layer<Checkpointer | SqlClient, StoreError | UsageError> =>
  Layer.unwrap(
    Effect.gen(function* () {
      // Read-only, because merely opening a SQLite file for writing changes its journal mode.
      yield* Effect.provide(checkTables, yield* clientOf(location, true))
      // Reading needs no upgrade, and after one the application's older release would refuse to start.
      const store = options?.writable
        ? SqlCheckpointer.layer
        : Layer.effect(Checkpointer, Effect.zipWith(SqlClient, tablesVersion, makeStore))
      return Layer.provideMerge(store, yield* clientOf(location, !options?.writable))
    })
  )
