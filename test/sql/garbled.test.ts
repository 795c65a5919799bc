import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Schedule } from "effect"
import { START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SqlClient } from "effect/sql"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"

const jobs = (node) =>
  Thread.define("jobs", StateGraph.make(State.make({})).addNode("n", node).addEdge(START, "n").compile())
const Finishing = jobs(() => Effect.void)
const on = (threads, store) => Effect.provide(Layer.provideMerge(Thread.layer(threads), store), { local: true })
const run = (statement) => SqlClient.SqlClient.use((sql) => sql.unsafe(statement))
const HEALTHY = ["a", "c", "d"]

/** Leaves four orphans, and garbles the row of `b`. */
const garble = Effect.fnUntraced(function* (store, change) {
  let started = 0
  const Hanging = jobs(() => (started++, Effect.never))
  yield* Effect.gen(function* () {
    const threads = yield* Hanging
    yield* Effect.forEach([...HEALTHY, "b"], (id) => threads.submit(id, { input: {} }))
    yield* Effect.repeat(Effect.void, { until: () => started === 4, schedule: Schedule.spaced(5) })
  }).pipe(on(Hanging, store))
  yield* Effect.provide(run(`update stategraph_threads set ${change} where id = 'b'`), store, { local: true })
})

const listOneByOne = Effect.fnUntraced(function* (threads, status?) {
  const ids = []
  for (let page; (page = yield* threads.list({ status, after: ids.at(-1), limit: 1 })).length > 0;) {
    assert.notInclude(ids, page[0].id)
    assert.isFinite(page[0].updatedAt)
    assert.oneOf(page[0].status, ["running", "done", "failed"])
    ids.push(page[0].id)
  }
  return ids
})

const each = (columns, values) => columns.flatMap((column) => values.map((value) => `${column} = ${value}`))
const EITHER = ["status = 'odd'", "status = null", "meta = '{'", "epoch = -1", "epoch = 2147483647", "cancel = 7"]

const databases = [
  {
    name: "SQLite",
    skip: false,
    fresh: Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })),
    changes: [
      ...EITHER,
      ...each(["status", "meta", "owner"], ["x'ff00'"]),
      ...each(["epoch", "leased", "cancel", "updated"], ["'x'", "x'ff'", "9223372036854775807"]),
      "epoch = 1.5",
      "pk = 9223372036854775807"
    ],
    nameless: ["id = x'62'", "id = cast(x'62ff' as text)", "id = cast(x'6200' as text)", "graph = x'ff'"]
  },
  {
    name: "PostgreSQL",
    skip: !hasPostgres,
    fresh: Effect.sync(() => SqlCheckpointer.layerPostgres(freshPostgres())),
    changes: [...EITHER, ...each(["leased", "updated"], ["'NaN'", "'Infinity'"])],
    nameless: []
  }
]

for (const { changes, fresh, name, nameless, skip } of databases) {
  describe.skipIf(skip)(name, () => {
    for (const change of changes) {
      it.live(`lists and recovers the others, and deletes a thread with ${change}`, () =>
        Effect.gen(function* () {
          const store = yield* fresh
          yield* garble(store, change)
          yield* Effect.gen(function* () {
            const threads = yield* Finishing
            assert.deepEqual(yield* listOneByOne(threads), ["a", "b", "c", "d"])
            yield* threads.recover()
            assert.includeMembers(yield* listOneByOne(threads, "done"), HEALTHY)
            yield* threads.delete("b")
            assert.lengthOf(yield* run("select id from stategraph_threads"), 3)
          }).pipe(on(Finishing, store))
        })
      )
    }

    for (const change of nameless) {
      it.live(`pages past a row with ${change}`, () =>
        Effect.gen(function* () {
          const store = yield* fresh
          yield* garble(store, change)
          yield* Effect.gen(function* () {
            const threads = yield* Finishing
            assert.deepEqual(yield* listOneByOne(threads), HEALTHY)
            assert.sameMembers(yield* threads.recover(), HEALTHY)
          }).pipe(on(Finishing, store))
        })
      )
    }
  })
}
