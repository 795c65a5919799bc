import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"
import { drill } from "./crash.ts"

// The drill audits each thread against the ledger, and fails on any difference.
const survives = (database) => () =>
  Effect.map(
    Effect.flatMap(database, (at) => drill(at, 5)),
    (figures) => assert.isAtLeast(figures.sideEffectsExactlyOnce, 20)
  )

it.live("SQLite loses and repeats nothing under kill -9 and a freeze", survives(freshFile))
it.live.skipIf(!hasPostgres)(
  "PostgreSQL loses and repeats nothing under kill -9 and a freeze",
  survives(Effect.sync(freshPostgres))
)
