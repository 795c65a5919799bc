// Effect's cluster loses track of a stored message if the database fails while the message is read or answered.
import { NodeClusterHttp, NodeCrypto } from "@effect/platform-node"
import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Fiber, Layer, Option, Schedule, Schema } from "effect"
import { START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import {
  ClusterError,
  MessageStorage,
  RunnerAddress,
  Sharding,
  ShardingConfig,
  SqlMessageStorage,
  SqlRunnerStorage
} from "effect/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"

const down = Effect.fail(new ClusterError.PersistenceError({ cause: "The database is restarting" }))

/** Each fault wraps the cluster's storage, and hits while `fault.left` is above zero. */
const FAULTS = {
  // Effect itself tries five times.
  "its reply cannot be stored": {
    times: 7,
    wrap: (storage, hits) => ({
      saveReply: (reply) => Effect.suspend(() => (hits() ? down : storage.saveReply(reply)))
    })
  },
  "it is marked as read and never arrives": {
    times: 1,
    wrap: (storage, hits) => ({
      unprocessedMessages: (...args) =>
        Effect.tap(storage.unprocessedMessages(...args), (read) => (read.length > 0 && hits() ? down : Effect.void))
    })
  }
}

const setUp = Effect.fnUntraced(function* (wrap) {
  const [database, port] = [freshPostgres(), yield* Effect.promise(freePort)]
  const [fault, ran] = [{ left: 0 }, []]
  const note = (node) => Effect.sync(() => void ran.push(node))
  const Jobs = Thread.define(
    "jobs",
    StateGraph.make(State.make({ naps: Schema.Int, millis: Schema.optionalKey(Schema.Int) }))
      .addNode("nap", ({ naps }) => Effect.replicateEffect(Task.sleep(100), naps, { discard: true }))
      .addNode("work", ({ millis = 0 }) => Effect.andThen(note("work"), Effect.sleep(millis)))
      .addEdge(START, "nap")
      .addEdge("nap", "work")
      .compile()
  )
  const hits = () => fault.left > 0 && fault.left-- > 0
  const faulty = Layer.effect(
    MessageStorage.MessageStorage,
    MessageStorage.MessageStorage.useSync((storage) => ({ ...storage, ...wrap(storage, hits) }))
  )
  const shardingConfig = {
    ...ClusterThreads.shardingConfig,
    runnerAddress: Option.some(RunnerAddress.make("127.0.0.1", port))
  }
  const cluster = NodeClusterHttp.layer({ transport: "websocket", storage: "byo", shardingConfig }).pipe(
    Layer.provideMerge([SqlRunnerStorage.layer, Layer.provide(faulty, SqlMessageStorage.layer)]),
    Layer.provide([ShardingConfig.layer(shardingConfig), NodeCrypto.layerDigest]),
    Layer.provideMerge(SqlCheckpointer.layerPostgres(database))
  )
  const runner = yield* Layer.build(
    Thread.layerScheduler(Jobs).pipe(Layer.provide(ClusterThreads.layer(Jobs)), Layer.provideMerge(cluster))
  )
  const client = yield* Layer.build(Layer.fresh(Layer.provide(ClusterThreads.layerClient(Jobs), clusterAt(database))))
  const threads = Context.get(client, Jobs)
  yield* threads.start("first", { naps: 0 })
  const sharding = Context.get(runner, Sharding.Sharding)
  ran.length = 0
  return { fault, ran, sharding, threads }
})

const eventually = (check) => Effect.repeat(check, { until: Boolean, schedule: Schedule.spaced(20) })

describe.skipIf(!hasPostgres).concurrent.each(Object.entries(FAULTS))(
  "a stored message, if %s,",
  (_, { times, wrap }) => {
    it.live("is answered, and its thread's entity is let go", () =>
      Effect.gen(function* () {
        const { fault, ran, sharding, threads } = yield* setUp(wrap)
        fault.left = times
        // An answer to a thread that does not exist is refused, and only the stored reply can say so.
        const refusal = yield* Effect.flip(threads.submit("missing", { answers: { question: "yes" } }))
        assert.deepEqual([refusal._tag, fault.left, ran], ["ThreadNotFoundError", 0, []])
        yield* eventually(Effect.map(sharding.activeEntityCount, (count) => count === 0))
      })
    )

    it.live("does not keep the scheduler from waking its thread", () =>
      Effect.gen(function* () {
        const { fault, ran, threads } = yield* setUp(wrap)
        fault.left = times
        yield* threads.start("sleeper", { naps: 2 })
        yield* eventually(Effect.map(threads.state("sleeper"), ({ status }) => status === "done"))
        assert.deepEqual([fault.left, ran], [0, ["work"]])
      })
    )
  }
)

describe.skipIf(!hasPostgres).concurrent("a direct turn whose stored copy is marked as read and never arrives", () => {
  // The caller reminds the runner six seconds after the start, and an idle entity is let go within six.
  for (const [when, millis, times] of [
    ["outlasts a reminder", 6400, 1],
    ["ends long before the reminder that works", 1500, 2]
  ])
    it.live(`runs once if it ${when}, though its thread is deleted at once`, () =>
      Effect.gen(function* () {
        const { fault, ran, threads } = yield* setUp(FAULTS["it is marked as read and never arrives"].wrap)
        fault.left = times
        const caller = yield* Effect.forkChild(threads.start("t", { naps: 0, millis }))
        yield* eventually(Effect.sync(() => ran.length > 0))
        yield* Effect.andThen(threads.wait("t"), threads.delete("t"))
        assert.deepEqual([(yield* Fiber.join(caller))._tag, fault.left, ran], ["Done", 0, ["work"]])
      })
    )
})
