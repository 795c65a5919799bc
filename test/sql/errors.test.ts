import { assert, describe, it } from "@effect/vitest"
import { Effect } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { DatabaseSync } from "node:sqlite"
import { freePort } from "../../scripts/postgres.ts"
import { freshFile, freshPostgres, hasPostgres, psql } from "../support/stores.ts"

const key = { graph: "g", id: "t" }
const run = (statement) => SqlClient.SqlClient.use((sql) => sql.unsafe(statement))
const kindOf = (error) => (error.isRetryable ? "passing" : error.permanent ? "permanent" : error.reason)

/** The error of a write that follows `sabotage`. */
const refusal = (store, sabotage, data = "x") =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    const { epoch } = yield* store.acquire(key, { owner: "me", millis: 0, create: true })
    const lease = { ...key, epoch, owner: "me" }
    yield* store.write(lease, { entries: [{ seq: 1, kind: "full", data: "first" }] })
    yield* sabotage
    const head = { status: "done", meta: "m" }
    return yield* Effect.flip(store.write(lease, { head, entries: [{ seq: 2, kind: "delta", data }] }))
  }).pipe(Effect.provide(store))

const opening = (store) => Effect.flip(Effect.provide(Effect.void, store))

const TAKEN = "insert into stategraph_log select thread, 2, kind, data from stategraph_log"

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const trigger = (body) => `do $do$ begin
    create function sabotage() returns trigger language plpgsql as $$ begin ${body}; return new; end $$;
    create trigger sabotage before insert on stategraph_log for each row execute function sabotage(); end $do$`
  const raise = (condition) => trigger(`raise ${condition} using message = 'refused'`)

  for (const [name, statement, kind, words] of [
    ["a broken constraint", TAKEN, "permanent", "duplicate key"],
    ["a missing table", "drop table stategraph_log", "permanent", "does not exist"],
    ["a missing permission", "set role pg_read_all_data", "permanent", "permission denied"],
    ["a read-only database", "set default_transaction_read_only = on", "permanent", "read-only"],
    ["a trigger that says 'malformed'", trigger("raise 'malformed'"), "permanent", "malformed"],
    ["a closed session", trigger("perform pg_terminate_backend(pg_backend_pid())"), "passing", "onnection"],
    ["a deadlock", raise("deadlock_detected"), "passing", "refused"],
    ["a full disk", raise("disk_full"), "passing", "refused"],
    ["a statement timeout", raise("query_canceled"), "passing", "refused"],
    ["corruption", raise("data_corrupted"), "damaged", "refused"]
  ]) {
    it.live(`calls ${name} ${kind}`, () =>
      Effect.gen(function* () {
        const store = SqlCheckpointer.layerPostgres(freshPostgres(), { maxConnections: 1 })
        const error = yield* refusal(store, run(statement))
        assert.equal(kindOf(error), kind)
        assert.include(error.message, words)
      })
    )
  }

  it.live("calls text that the encoding lacks permanent", () =>
    Effect.gen(function* () {
      const url = `${freshPostgres()}_latin`
      const name = new URL(url).pathname.slice(1)
      psql(process.env.TEST_POSTGRES_URL!, `create database ${name} encoding 'LATIN1' template template0`)
      const error = yield* refusal(SqlCheckpointer.layerPostgres(url), Effect.void, "Done 🎉")
      assert.equal(kindOf(error), "permanent")
      assert.include(error.message, "LATIN1")
    })
  )

  it.live("calls an unknown role or database permanent, and a server that is down passing", () =>
    Effect.gen(function* () {
      const url = process.env.TEST_POSTGRES_URL!
      const down = `postgres://postgres@127.0.0.1:${yield* Effect.promise(freePort)}/postgres`
      const errors = yield* Effect.forEach([url.replace("postgres@", "nobody@"), `${url}_missing`, down], (url) =>
        opening(SqlCheckpointer.layerPostgres(url))
      )
      assert.deepEqual(errors.map(kindOf), ["permanent", "permanent", "passing"])
    })
  )
})

describe("SQLite", () => {
  for (const [name, statement, kind, words] of [
    ["a broken constraint", TAKEN, "permanent", "UNIQUE"],
    ["a missing table", "drop table stategraph_log", "permanent", "no such table"],
    ["a read-only database", "pragma query_only = on", "permanent", "readonly"],
    ["a full disk", "pragma max_page_count = 1", "passing", "full"]
  ]) {
    it.live(`calls ${name} ${kind}`, () =>
      Effect.gen(function* () {
        const error = yield* refusal(SqlCheckpointer.layerSqlite(yield* freshFile), run(statement), "x".repeat(100_000))
        assert.equal(kindOf(error), kind)
        assert.include(error.message, words)
      })
    )
  }

  it.live("calls a busy file passing", () =>
    Effect.gen(function* () {
      const file = yield* freshFile
      const lock = Effect.acquireRelease(
        Effect.sync(() => new DatabaseSync(file)),
        (other) => Effect.sync(() => other.close())
      ).pipe(Effect.map((other) => other.exec("begin immediate")))
      const error = yield* refusal(
        SqlCheckpointer.layerSqlite(file),
        Effect.andThen(run("pragma busy_timeout = 0"), lock)
      )
      assert.equal(kindOf(error), "passing")
      assert.include(error.message, "locked")
    })
  )
})
