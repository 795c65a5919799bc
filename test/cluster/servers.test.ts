// A cluster whose database is far away, strict, or behind a pooler.
import { NodeClusterHttp, NodeCrypto } from "@effect/platform-node"
import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Latch, Layer, Option, Schedule, Schema, Semaphore } from "effect"
import { END, START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import {
  EntityId,
  RunnerAddress,
  RunnerStorage,
  Sharding,
  ShardingConfig,
  SqlMessageStorage,
  SqlRunnerStorage
} from "effect/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { behindPgBouncer, pgbouncerPath } from "../support/pgbouncer.ts"
import { proxyTo } from "../support/proxy.ts"
import { freshPostgres, hasPostgres, withIsolation } from "../support/stores.ts"

const until = (check) => Effect.repeat(Effect.sync(check), { until: Boolean, schedule: Schedule.spaced(50) })
const IDS = Array.from({ length: 16 }, (_, index) => `t${index}`)

/** A runner joins another whose turns are all in a node. Those on the shards that stay must not start again. */
const join = Effect.fnUntraced(function* (cluster, { afterMoving = Effect.void, beforeJoining = () => {} } = {}) {
  const finish = yield* Latch.make()
  const starts = []
  const Jobs = Thread.define(
    "jobs",
    StateGraph.make(State.make({ id: Schema.String, n: Schema.Int }))
      .addNode("wait", ({ id }) => (starts.push(id), finish.await))
      .addNode("add", ({ n }) => Effect.succeed({ n: n + 1 }))
      .addEdge(START, "wait")
      .addEdge("wait", "add")
      .addConditionalEdges("add", ({ n }) => (n < 3 ? "add" : END))
      .compile()
  )
  const runner = Effect.gen(function* () {
    const layer = Layer.provideMerge(ClusterThreads.layer(Jobs, { drain: 1 }), cluster(yield* Effect.promise(freePort)))
    const context = yield* Layer.build(Layer.fresh(layer))
    const sharding = Context.get(context, Sharding.Sharding)
    const owns = (id) => sharding.hasShardId(sharding.getShardId(EntityId.make(id), "default"))
    return { threads: Context.get(context, Jobs), owns }
  })

  const first = yield* runner
  yield* Effect.forEach(IDS, (id) => first.threads.submit(id, { input: { id, n: 0 } }))
  yield* until(() => starts.length === IDS.length)
  beforeJoining()
  const second = yield* runner
  yield* until(() => IDS.some(second.owns) && IDS.every((id) => first.owns(id) !== second.owns(id)))
  const stayed = IDS.filter(first.owns)
  yield* until(() => IDS.every((id) => stayed.includes(id) || starts.lastIndexOf(id) >= IDS.length))
  yield* afterMoving
  yield* finish.open
  for (const id of IDS) {
    const { state } = yield* Effect.repeat(first.threads.state(id), {
      until: ({ status }) => status === "done",
      schedule: Schedule.spaced(50)
    })
    assert.equal(state.n, 3)
  }
  assert.sameMembers(
    starts.filter((id) => stayed.includes(id)),
    stayed
  )
})

/** The cluster of "A distant database" in the manual. */
const queuedAt = (database, port) => {
  const shardingConfig = {
    ...ClusterThreads.shardingConfig,
    runnerAddress: Option.some(RunnerAddress.make("127.0.0.1", port))
  }
  const queued = Effect.gen(function* () {
    const storage = yield* RunnerStorage.RunnerStorage
    const queue = yield* Semaphore.make(1)
    return { ...storage, release: (runner, shard) => queue.withPermit(storage.release(runner, shard)) }
  })
  return NodeClusterHttp.layer({ transport: "websocket", storage: "byo", shardingConfig }).pipe(
    Layer.provide(Layer.provide(Layer.effect(RunnerStorage.RunnerStorage, queued), SqlRunnerStorage.layer)),
    Layer.provideMerge(SqlMessageStorage.layer),
    Layer.provide([ShardingConfig.layer(shardingConfig), NodeCrypto.layerDigest]),
    Layer.provideMerge(SqlCheckpointer.layerPostgres(database))
  )
}

const joinWithDelay = Effect.fnUntraced(function* (cluster, roundTrip) {
  const proxy = yield* proxyTo(freshPostgres())
  yield* join((port) => cluster(proxy.url, port), {
    beforeJoining: () => proxy.delay(roundTrip),
    // A release that takes too long fails only when its time is up, which is later than the shards begin to move.
    afterMoving: Effect.sleep(ClusterThreads.shardingConfig.shardLockRefreshInterval!)
  })
  proxy.delay(0)
})

describe.skipIf(!hasPostgres)("a joining runner restarts only the turns that move", () => {
  // A busy machine adds latency of its own.
  it.live("with 5 ms to the database and back", () => joinWithDelay(clusterAt, 5), { retry: 2 })

  it.live("with 25 ms to the database and back, if releases are queued", () => joinWithDelay(queuedAt, 25))

  it.live("when the default isolation level is serializable", () => {
    const url = withIsolation(freshPostgres(), "serializable")
    return join((port) => clusterAt(url, port))
  })

  it.live.skipIf(!pgbouncerPath)("behind PgBouncer", () =>
    Effect.gen(function* () {
      const url = yield* behindPgBouncer(freshPostgres())
      yield* join((port) => clusterAt(url, port, { store: { prepare: false } }))
    })
  )
})
