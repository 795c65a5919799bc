import { expect, it } from "@effect/vitest"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { drill } from "./crash.ts"

const small = { kills: 3, seed: "1" }

it("survives kill -9 on SQLite", async () => {
  expect((await drill(small)).supplied).toBeGreaterThan(0)
})

it.skipIf(!hasPostgres)("survives kill -9 on PostgreSQL", async () => {
  expect((await drill({ ...small, url: freshPostgres() })).supplied).toBeGreaterThan(0)
})
