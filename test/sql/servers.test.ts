// PostgreSQL as others have set it up: with a stricter isolation level, or behind a pooler.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schema } from "effect"
import { Checkpointer, END, START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestCheckpointer } from "effect-stategraph/testing"
import { SqlClient } from "effect/sql"
import { behindPgBouncer, pgbouncerPath } from "../support/pgbouncer.ts"
import { freshPostgres, hasPostgres, withIsolation } from "../support/stores.ts"

const Counts = Thread.define(
  "counts",
  StateGraph.make(State.make({ n: Schema.Int }))
    .addNode("add", ({ n }) => Effect.as(Effect.sleep(2), { n: n + 1 }))
    .addEdge(START, "add")
    .addConditionalEdges("add", ({ n }) => (n < 10 ? "add" : END))
    .compile()
)
const on = (url) =>
  Effect.provide(Layer.provideMerge(Thread.layer(Counts), SqlCheckpointer.layerPostgres(url)), { local: true })
const query = (text) => SqlClient.SqlClient.use((sql) => sql.unsafe(text).unprepared)

const servers = [
  { name: "serializable", isolation: "serializable", reach: Effect.succeed },
  { name: "repeatable read", isolation: "repeatable read", reach: Effect.succeed },
  { name: "serializable behind PgBouncer", isolation: "serializable", reach: behindPgBouncer, skip: !pgbouncerPath }
]

for (const { isolation, name, reach, skip } of servers) {
  describe.skipIf(!hasPostgres || skip)(name, () => {
    const fresh = Effect.suspend(() => reach(withIsolation(freshPostgres(), isolation)))

    it.live("keeps the store's contract", () =>
      Effect.flatMap(fresh, (url) => on(url)(Effect.forEach(TestCheckpointer.contract, ({ check }) => check)))
    )

    for (const [change, answer] of [
      ["leased = leased + 1", "written"],
      ["epoch = epoch + 1", "void"]
    ]) {
      it.live(`answers "${answer}" to a lone entry that had to wait for ${change}`, () =>
        Effect.flatMap(fresh, (url) =>
          Effect.gen(function* () {
            const store = yield* Checkpointer.Checkpointer
            const key = { graph: "g", id: "t" }
            const { epoch } = yield* store.acquire(key, { owner: "me", millis: 60_000, create: true })
            const admin = yield* (yield* SqlClient.SqlClient).reserve
            for (const text of ["begin", `update stategraph_threads set ${change}`])
              yield* admin.executeUnprepared(text, [], undefined)
            const entries = [{ seq: 1, kind: "full", data: "x" }]
            const writing = yield* Effect.forkChild(store.write({ ...key, epoch, owner: "me" }, { entries }))
            yield* Effect.repeat(
              query("select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"),
              { until: (rows) => rows.length > 0 }
            )
            yield* admin.executeUnprepared("commit", [], undefined)
            assert.equal(yield* Fiber.join(writing), answer)
            assert.deepEqual(yield* store.read(key), answer === "written" ? entries : [])
          }).pipe(Effect.scoped, on(url))
        )
      )
    }

    it.live("runs many turns of processes that start together, and leaves the sessions as they were", () =>
      Effect.gen(function* () {
        const url = yield* fresh
        const turns = (process) =>
          Effect.gen(function* () {
            const threads = yield* Counts
            const ids = Array.from({ length: 12 }, (_, index) => `${process}${index}`)
            const ends = yield* Effect.forEach(ids, (id) => threads.start(id, { n: 0 }), { concurrency: "unbounded" })
            assert.deepEqual(new Set(ends.map(({ output }) => output.n)), new Set([10]))
            assert.deepEqual(yield* query("show transaction_isolation"), [{ transaction_isolation: isolation }])
            assert.isEmpty(yield* query("select 1 from pg_prepared_statements where statement like '%leased =%'"))
          }).pipe(on(url))
        yield* Effect.forEach(["a", "b", "c"], turns, { concurrency: "unbounded" })
      })
    )
  })
}

it.live.skipIf(!hasPostgres)("reads back an entry above the driver's default limit of 16 MiB", () =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    const key = { graph: "g", id: "t" }
    const data = "x".repeat(17 * 2 ** 20)
    const { epoch } = yield* store.acquire(key, { owner: "me", millis: 0, create: true })
    yield* store.write({ ...key, epoch, owner: "me" }, { entries: [{ seq: 1, kind: "full", data }] })
    assert.equal((yield* store.read(key))[0].data.length, data.length)
  }).pipe(on(freshPostgres()))
)
