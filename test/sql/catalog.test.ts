// What finding threads costs on each database, and what a delete leaves in its files.
import { assert, describe, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { existsSync, readFileSync } from "node:fs"
import { overview } from "../../src/sql/internal.ts"
import { freshFile, stores } from "../support/stores.ts"
import { chain, open, says } from "../threads/fixtures.ts"
import { pagesIn, planOf, seed } from "./seeded.ts"

const graph = chain({ a: says("a") })
const where = { user: "u7" }

for (const { layer, name, skip } of stores.slice(1))
  it.live.skipIf(skip)(`finds threads through indexes on ${name}`, () =>
    Effect.gen(function* () {
      const threads = yield* open(graph)
      yield* seed("graph", 5000)
      const before = { id: "t2500", updatedAt: 2500 }
      for (const [options, index] of [
        [{ where }, "metadata_value"],
        [{ where: { kind: "chat" }, after: "t3" }, "metadata_value"],
        [{ where: { ...where, kind: "chat" }, order: "updated", status: "done" }, "metadata_value"],
        [{ where, order: "updated", before }, "metadata_value"],
        [{ order: "updated" }, "threads_updated"],
        [{ order: "updated", status: "done", before }, "threads_updated"]
      ] as const) {
        const list = threads.list({ ...options, limit: 5 })
        assert.lengthOf(yield* list, 5)
        const plan = yield* planOf(list)
        assert.include(plan, `stategraph_${index}`)
        assert.notMatch(plan, /Seq Scan on stategraph_(threads|metadata)|SCAN (stategraph_|m\b)|\(graph=\?\)/)
        if (name === "PostgreSQL") assert.isBelow(pagesIn(plan), 500)
      }
      const { counts, threads: listed } = yield* overview({ where, limit: 1 })
      assert.deepEqual([counts.done + counts.paused, listed[0].metadata], [50, { ...where, kind: "chat" }])
    }).pipe(Effect.provide(layer))
  )

it.live("takes garbled metadata for none, and lets it be set again", () =>
  Effect.gen(function* () {
    const [threads, sql] = [yield* open(graph), yield* SqlClient.SqlClient]
    yield* threads.start("t", {}, { metadata: where })
    yield* sql`update stategraph_threads set metadata = '{"user'`
    assert.deepEqual(yield* threads.metadata("t"), {})
    assert.equal((yield* Effect.flip(threads.send("t", {}, { ifMetadata: where }))).field, "ifMetadata")
    assert.deepEqual(yield* threads.setMetadata("t", where), where)
  }).pipe(Effect.provide(stores[1].layer))
)

describe("deleted text", () => {
  const SECRET = "a-secret-of-u7"
  const keep = (threads) =>
    threads.start("t", { log: [SECRET, SECRET.repeat(900)] }, { metadata: { ...where, title: SECRET } })

  for (const [setting, purge] of [
    ["secure_delete = off", ["vacuum", "pragma wal_checkpoint(truncate)"]],
    ["secure_delete = on", ["pragma wal_checkpoint(truncate)"]]
  ] as const)
    it.live(`leaves SQLite's files with ${setting} only after ${purge.join(" and ")}`, () =>
      Effect.flatMap(freshFile, (file) =>
        Effect.gen(function* () {
          const [threads, sql] = [yield* open(graph), yield* SqlClient.SqlClient]
          const isOnDisk = () =>
            [file, `${file}-wal`].some((one) => existsSync(one) && readFileSync(one).includes(SECRET))
          assert.deepEqual(yield* sql`pragma secure_delete`.values, [[0]])
          yield* sql.unsafe(`pragma ${setting}`)
          yield* keep(threads)
          yield* threads.deleteAll({ where })
          assert.isTrue(isOnDisk())
          if (purge.length > 1) yield* sql`pragma wal_checkpoint(truncate)`
          for (const statement of purge) {
            assert.isTrue(isOnDisk())
            yield* sql.unsafe(statement)
          }
          assert.isFalse(isOnDisk())
        }).pipe(Effect.provide(SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })))
      )
    )
})
