import { PgClient } from "@effect/sql-pg"
import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Redacted, Schedule } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { freshPostgres, hasPostgres } from "../support/stores.ts"

const postgres = Layer.suspend(() =>
  Layer.provideMerge(SqlCheckpointer.layer, PgClient.layer({ url: Redacted.make(freshPostgres()) }))
)

it.live.skipIf(!hasPostgres)("PostgreSQL refuses an old owner's write that arrives in the middle of a takeover", () =>
  Effect.gen(function* () {
    const [store, sql] = [yield* Checkpointer.Checkpointer, yield* SqlClient.SqlClient]
    const key = { graph: "graph", id: "t" }
    const { epoch } = yield* store.acquire(key, { owner: "old", millis: 1, create: true })
    yield* Effect.sleep(5)

    // The transaction holds the takeover between its update and its commit.
    const [granted, commit] = [yield* Deferred.make(), yield* Deferred.make()]
    const takeover = yield* store
      .acquire(key, { owner: "new", millis: 60_000, create: false })
      .pipe(
        Effect.andThen(Deferred.succeed(granted, null)),
        Effect.andThen(Deferred.await(commit)),
        sql.withTransaction,
        Effect.forkChild
      )
    yield* Deferred.await(granted)

    const entries = [{ seq: 1, kind: "note", data: "late" }]
    const write = yield* Effect.forkChild(store.write({ ...key, epoch, owner: "old" }, { entries }))
    const blocked = Effect.repeat(
      sql`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
      { until: (rows) => rows.length > 0, schedule: Schedule.spaced(10) }
    )
    yield* Effect.race(blocked, Fiber.await(write))
    yield* Effect.andThen(Deferred.succeed(commit, null), Fiber.join(takeover))

    assert.deepEqual([yield* Fiber.join(write), yield* store.read(key)], ["void", []])
  }).pipe(Effect.provide(postgres))
)

it.live.skipIf(!hasPostgres)("PostgreSQL never tells two owners that they have the same epoch", () =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    // Each lease has run out as it is granted, so another can take it before its owner has read the head.
    const acquire = (owner) => store.acquire({ graph: "graph", id: "t" }, { owner, millis: 0, create: true })
    const owners = Array.from({ length: 50 }, (_, index) => `owner-${index}`)
    const heads = yield* Effect.forEach(owners, acquire, { concurrency: "unbounded" })
    const epochs = heads.filter((head) => head !== "held").map(({ epoch }) => epoch)
    assert.isNotEmpty(epochs)
    assert.deepEqual([...new Set(epochs)], epochs)
  }).pipe(Effect.provide(postgres))
)
