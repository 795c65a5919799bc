import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { DatabaseSync } from "node:sqlite"
import { cli } from "../cli/command.ts"
import { freshFile, freshPostgres, hasPostgres, psql } from "../support/stores.ts"

const Notes = Thread.define(
  "notes",
  StateGraph.make(State.make({ log: State.append(Schema.String) }))
    .addNode("a", () => Effect.succeed({ log: ["a"] }))
    .addEdge(START, "a")
    .compile()
)

const sqlite = (file, statement) => {
  const database = new DatabaseSync(file)
  const rows = database.prepare(statement).all()
  database.close()
  return rows.map((row) => Object.values(row).join("|")).join("\n")
}

const ADDED = [
  ...["blobs", "inbox", "inbox_requests", "records", "schedules", "metadata"].map((name) => `table stategraph_${name}`),
  "index stategraph_threads_updated",
  "index stategraph_threads_wake"
]

const databases = [
  {
    name: "SQLite",
    skip: false,
    fresh: freshFile,
    open: SqlCheckpointer.layerSqlite,
    query: sqlite,
    added: ["table stategraph_schedule_tags"]
  },
  {
    name: "PostgreSQL",
    skip: !hasPostgres,
    fresh: Effect.sync(freshPostgres),
    open: SqlCheckpointer.layerPostgres,
    query: psql,
    added: [
      "function stategraph_apply",
      "function stategraph_append",
      "function stategraph_append_one",
      "function stategraph_read"
    ]
  }
]

for (const { added, fresh, name, open, query, skip } of databases) {
  describe.skipIf(skip)(name, () => {
    const on = (place) => Effect.provide(Layer.provideMerge(Thread.layer(Notes), open(place)), { local: true })
    const turn = (place) => on(place)(Notes.use((threads) => threads.start("t", {})))
    const versionOf = (place) => query(place, "select max(migration_id) from stategraph_migrations")

    /** Version 2 only adds, so taking that away leaves the tables of version 1, here with one thread. */
    const atVersion1 = Effect.tap(Effect.tap(fresh, turn), (place) =>
      Effect.sync(() => {
        for (const thing of [...ADDED, ...added]) query(place, `drop ${thing}`)
        for (const column of ["wake", "wake_group", "last_item", "metadata"])
          query(place, `alter table stategraph_threads drop column ${column}`)
        query(place, "delete from stategraph_migrations where migration_id = 2")
      })
    )

    it.live("loses nothing to an upgrade that is killed halfway, and upgrades at the next start", () =>
      Effect.gen(function* () {
        const place = yield* atVersion1
        const before = query(place, "select * from stategraph_log order by seq")
        const worker = spawn(process.execPath, [`${import.meta.dirname}/upgrade-worker.ts`, place])
        const closed = once(worker, "close")
        const [said] = yield* Effect.promise(() => Promise.race([once(worker.stdout, "data"), closed]))
        worker.kill("SIGKILL")
        assert.deepEqual([String(said), yield* Effect.promise(() => closed)], ["halfway\n", [null, "SIGKILL"]])
        assert.deepEqual([versionOf(place), query(place, "select * from stategraph_log order by seq")], ["1", before])
        assert.deepEqual([(yield* turn(place)).output.log, versionOf(place)], [["a", "a"], "2"])
      })
    )

    it.live("lets the command read tables of version 1 without upgrading them", () =>
      Effect.gen(function* () {
        const place = yield* atVersion1
        const { code, stdout } = yield* Effect.promise(() => cli("threads", place))
        assert.deepEqual([code, versionOf(place)], [0, "1"])
        assert.include(stdout, "notes")
      })
    )

    it.live("deletes the blobs of a thread that is deleted by a release that knows of none", () =>
      Effect.flatMap(fresh, (place) =>
        Effect.gen(function* () {
          const [store, sql] = [yield* Checkpointer.Checkpointer, yield* SqlClient.SqlClient]
          const key = { graph: "g", id: "t" }
          const { epoch } = yield* store.acquire(key, { owner: "me", millis: 0, create: true })
          yield* store.write({ ...key, epoch, owner: "me" }, { blobs: [{ id: "a", data: "A" }] })
          assert.lengthOf(yield* sql`select id from stategraph_blobs`, 1)
          yield* sql`delete from stategraph_threads`
          assert.isEmpty(yield* sql`select id from stategraph_blobs`)
        }).pipe(on(place))
      )
    )
  })
}
