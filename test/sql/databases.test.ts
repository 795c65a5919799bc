import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Schema } from "effect"
import { START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { writeFileSync } from "node:fs"
import { freePort, startPostgres } from "../../scripts/postgres.ts"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"

const Notes = Thread.define(
  "notes",
  StateGraph.make(State.make({ log: State.append(Schema.String) }))
    .addNode("a", () => Effect.succeed({ log: ["a"] }))
    .addNode("b", () => Effect.succeed({ log: ["b"] }))
    .addEdge(START, "a")
    .addEdge("a", "b")
    .compile()
)
const on = (store) => Effect.provide(Layer.provideMerge(Thread.layer(Notes), store), { local: true })
const run = (statement) => SqlClient.SqlClient.use((sql) => sql.unsafe(statement))
const opening = (store) => Effect.flip(Effect.provide(Effect.void, store))

const databases = [
  { name: "SQLite", skip: false, place: freshFile, open: SqlCheckpointer.layerSqlite },
  { name: "PostgreSQL", skip: !hasPostgres, place: Effect.sync(freshPostgres), open: SqlCheckpointer.layerPostgres }
]

const DAMAGE = {
  "cut-off JSON": "update stategraph_log set data = substr(data, 1, 20) where seq = 2",
  "another shape": `update stategraph_log set data = '{"v":1}' where seq = 1`,
  "a missing middle row": "delete from stategraph_log where seq = 2",
  "a missing first row": "delete from stategraph_log where seq = 1",
  "a missing last row": "delete from stategraph_log where seq = 3",
  "no rows": "delete from stategraph_log",
  "an unknown status": "update stategraph_threads set status = 'odd'",
  "a bad head": "update stategraph_threads set meta = ''"
}

for (const { name, open, place, skip } of databases) {
  describe.skipIf(skip)(name, () => {
    it.live("is set up once by several that open it together", () =>
      Effect.gen(function* () {
        const where = yield* place
        const start = (id) => on(open(where))(Notes.use((threads) => threads.start(id, {})))
        yield* Effect.forEach(["1", "2", "3", "4"], start, { concurrency: "unbounded" })
        assert.lengthOf(yield* on(open(where))(Notes.use((threads) => threads.list())), 4)
      })
    )

    it.live("refuses tables and entries from a newer release", () =>
      Effect.gen(function* () {
        const where = yield* place
        const entry = yield* Effect.gen(function* () {
          const threads = yield* Notes
          yield* threads.start("t", {})
          yield* run(`update stategraph_log set data = '{"v":3}' where seq = 3`)
          yield* run("insert into stategraph_migrations (migration_id, name) values (3, 'later')")
          return yield* Effect.flip(threads.state("t"))
        }).pipe(on(open(where)))
        for (const error of [entry, yield* opening(open(where))]) {
          assert.equal(error.reason, "newer-format")
          assert.include(error.message, "Upgrade effect-stategraph")
        }
      })
    )

    for (const [damage, statement] of Object.entries(DAMAGE)) {
      it.live(`reports ${damage} as damage`, () =>
        Effect.flatMap(place, (where) =>
          Effect.gen(function* () {
            const threads = yield* Notes
            yield* threads.start("t", {})
            yield* run(statement)
            for (const attempt of [threads.state("t"), threads.start("t", {})]) {
              assert.include(yield* Effect.flip(attempt), { _tag: "StoreError", reason: "damaged" })
            }
          }).pipe(on(open(where)))
        )
      )
    }
  })
}

it.live("says what is wrong with a SQLite path", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    assert.include((yield* opening(SqlCheckpointer.layerSqlite(`${file}/below`))).message, "unable to open")
    writeFileSync(file, "not a database at all, but long enough to be read as one".repeat(20))
    assert.include(yield* opening(SqlCheckpointer.layerSqlite(file)), { reason: "damaged" })
  })
)

it.live("keeps a password out of its errors", () =>
  Effect.gen(function* () {
    const port = yield* Effect.promise(freePort)
    for (const url of [`postgres://me:hunter2@127.0.0.1:${port}/db`, "postgres://me:hunter2@[/db"]) {
      const error = yield* opening(SqlCheckpointer.layerPostgres(url))
      assert.equal(error._tag, "StoreError")
      assert.notInclude(JSON.stringify(error) + error.message, "hunter2")
    }
  })
)

it.live.skipIf(!hasPostgres)("goes on after PostgreSQL restarts", () =>
  Effect.gen(function* () {
    const postgres = yield* Effect.acquireRelease(
      Effect.promise(() => startPostgres()),
      ({ stop }) => Effect.promise(stop)
    )
    yield* Effect.gen(function* () {
      const threads = yield* Notes
      yield* threads.start("t", {})
      yield* Effect.promise(postgres.restart)
      const { output } = yield* Effect.retry(threads.start("t", {}, { requestId: "again" }), {
        schedule: Schedule.spaced(50),
        times: 40
      })
      assert.deepEqual(output.log, ["a", "b", "a", "b"])
    }).pipe(on(SqlCheckpointer.layerPostgres(postgres.url)))
  })
)
