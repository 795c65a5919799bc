// Threads with a past, and a cluster's messages. As a program, `histories.ts NAME` writes them to NAME.db and NAME.sql,
// and what the release that runs it reads from each to NAME.json.
import { NodeCrypto } from "@effect/platform-node"
import { Context, Deferred, Effect, Layer, Schema } from "effect"
import { START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { SingleRunner } from "effect/cluster"
import { execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { freePort, postgresBin, startPostgres } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { answering, Orders, placed, world } from "./graphs.ts"

const Diary = State.make({ text: Schema.String, pages: State.append(Schema.Int) })

const file = StateGraph.make(Diary)
  .addNode("number", ({ pages }) =>
    Effect.map(
      Task.once("number", Schema.Int, () => Effect.succeed(pages.length)),
      (page) => ({ pages: [page] })
    )
  )
  .addNode("trim", ({ text }) => Effect.succeed({ text: text.trim() }))
  .addEdge(START, "number")
  .addEdge("number", "trim")
  .compile()

/** Each turn leaves notes and replaces the text, so a long thread has many full checkpoints. */
export const Diaries = Thread.define(
  "diaries",
  StateGraph.make(Diary).addSubgraph("file", file).addEdge(START, "file").compile()
)

export const day = (number: number) => ({ text: `Day ${number}`.padEnd(900) })

export const ORDERS = ["paused", "cut-off", "failed", "answered", "pending", "unsent"]
export const DIARIES = ["long", "forked", "pruned"]
export const order = { items: ["tea", "pot"], placed }

export const storeAt = (database: string) =>
  database.startsWith("postgres:") ? SqlCheckpointer.layerPostgres(database) : SqlCheckpointer.layerSqlite(database)

export const localAt = (database: string) =>
  Layer.provideMerge(Layer.merge(Thread.layer(Orders), Thread.layer(Diaries)), storeAt(database))

/** On SQLite, a cluster is one process. */
export const shardingAt = (database: string, port?: number) =>
  database.startsWith("postgres:")
    ? clusterAt(database, port)
    : SingleRunner.layer({ runnerStorage: "memory", shardingConfig: ClusterThreads.shardingConfig }).pipe(
        Layer.provideMerge([storeAt(database), NodeCrypto.layer])
      )

export const runnerAt = (database: string) =>
  Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.provideMerge(ClusterThreads.layer(Orders, { drain: 1 }), shardingAt(database, port))
    )
  )

/** All that the first release could tell of each thread, as JSON. */
export const readAll = Effect.gen(function* () {
  const all = {}
  for (const [threads, ids] of [
    [yield* Orders, ORDERS],
    [yield* Diaries, DIARIES]
  ]) {
    for (const { id } of (yield* threads.list()).filter(({ id }) => ids.includes(id))) {
      const idsOnBranch = (yield* threads.history(id)).map(({ checkpointId }) => checkpointId)
      all[id] = { now: yield* threads.state(id), steps: yield* threads.history(id, { branches: true }), idsOnBranch }
    }
  }
  return JSON.parse(JSON.stringify(all, (_, value) => (typeof value === "bigint" ? `${value}n` : value)))
})

const cutOffInCharge = Effect.fnUntraced(function* (threads, id: string) {
  const charging = yield* Deferred.make<void>()
  world.onCharge = Effect.andThen(Deferred.succeed(charging, undefined), Effect.never)
  const { questions } = yield* threads.state(id)
  yield* threads.submit(id, { answers: { [questions[0].id]: "C" }, requestId: "signature" })
  yield* Deferred.await(charging)
  world.onCharge = Effect.void
})

const writeLocally = Effect.gen(function* () {
  const orders = yield* Orders
  for (const id of ["paused", "cut-off"]) yield* orders.start(id, order)
  yield* Effect.flip(orders.start("failed", { items: ["tea", "unicorn"], placed }))
  yield* cutOffInCharge(orders, "cut-off")

  const diaries = yield* Diaries
  for (const id of DIARIES) {
    const days = id === "long" ? 30 : 12
    for (let number = 0; number < days; number++) yield* diaries.start(id, day(number), { requestId: `day ${number}` })
  }
  yield* diaries.fork("forked", (yield* diaries.history("forked"))[14].checkpointId)
  yield* diaries.start("forked", day(100))
  yield* diaries.prune("pruned", { keep: 5 })
})

const writeOnCluster = Effect.gen(function* () {
  const orders = yield* Orders
  for (const id of ["answered", "pending"]) yield* orders.start(id, order)
  yield* answering(orders, "answered", "A")
  yield* cutOffInCharge(orders, "pending")
})

/** No runner is there to take this message. */
const sendToNobody = (database: string) =>
  Effect.gen(function* () {
    const client = yield* Layer.build(Layer.provide(ClusterThreads.layerClient(Orders), shardingAt(database)))
    yield* Effect.timeoutOption(Context.get(client, Orders).start("unsent", order, { requestId: "order" }), 3000)
  }).pipe(Effect.scoped)

const write = Effect.fnUntraced(function* (database: string) {
  yield* Effect.provide(writeLocally, localAt(database))
  yield* Effect.provide(writeOnCluster, runnerAt(database))
  yield* sendToNobody(database)
  return yield* Effect.provide(readAll, localAt(database))
})

if (process.argv[1] === import.meta.filename) {
  const name = process.argv[2]
  const { stop, url } = await startPostgres({ fsync: "off" })
  const read = await Effect.runPromise(Effect.all({ SQLite: write(`${name}.db`), PostgreSQL: write(url) }))
  writeFileSync(`${name}.json`, `${JSON.stringify(read)}\n`)
  execFileSync(join(postgresBin!, "pg_dump"), [url, "--no-owner", "--no-privileges", "--file", `${name}.sql`])
  await stop()
}
