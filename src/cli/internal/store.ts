/**
 * Opens a store that exists. Unlike an application, the command never makes a file or a table.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { SqlClient } from "effect/sql/SqlClient"
import { statSync } from "node:fs"
import { postgres, sqlite } from "../../sql/internal/clients.ts"
import { storeError } from "../../sql/internal/errors.ts"
import { tablesVersion } from "../../sql/internal/migrations.ts"
import * as SqlCheckpointer from "../../sql/SqlCheckpointer.ts"
import type { Checkpointer, StoreError } from "../../threads/Checkpointer.ts"
import { UsageError } from "./errors.ts"

const existing = Effect.gen(function* () {
  // So that a server that is down is not taken for an empty database.
  yield* Effect.mapError((yield* SqlClient)`select 1`, storeError)
  if ((yield* tablesVersion) > 0) return SqlCheckpointer.layer
  return yield* new UsageError({ message: "This database is not a store: it has no stategraph_ tables" })
})

export const openStore = (
  location: string,
  options?: { readonly writable: boolean }
): Layer.Layer<Checkpointer | SqlClient, StoreError | UsageError> =>
  Layer.unwrap(
    Effect.gen(function* () {
      if (/^postgres(ql)?:\/\//.test(location)) return postgres(location)
      // Without the URL, which may hold a password.
      if (location.includes("://"))
        return yield* new UsageError({ message: "A store's URL must start with postgres://" })
      if (statSync(location, { throwIfNoEntry: false })?.isFile())
        return sqlite(location, { readonly: !options?.writable })
      return yield* new UsageError({ message: `There is no file ${location}` })
    })
  ).pipe((client) => Layer.provideMerge(Layer.unwrap(existing), client))
