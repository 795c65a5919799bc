import { it } from "@effect/vitest"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"
import { drill } from "./crash.ts"

// The drill audits each thread against the ledger, and fails on any difference.
it.live("survives kill -9 on SQLite", () => drill(freshFile(), 3))

it.live.skipIf(!hasPostgres)("survives kill -9 on PostgreSQL", () => drill(freshPostgres(), 3))
