import { assert, it } from "@effect/vitest"
import { Context, Deferred, Effect, Layer } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { chain, open, says } from "../threads/fixtures.ts"

it.live.skipIf(!hasPostgres)("a runner waits for a dead owner's lease to run out, and does not answer busy", () =>
  Effect.gen(function* () {
    const Threads = Thread.define("graph", chain({ a: says("a") }))
    const cluster = clusterAt(freshPostgres(), yield* Effect.promise(freePort))
    const services = yield* Layer.build(
      Layer.provideMerge(ClusterThreads.layer(Threads, { lease: "5 seconds" }), cluster)
    )
    const threads = Context.get(services, Threads)
    // The runner has its shards once this is done.
    yield* threads.start("t", {})

    const started = yield* Deferred.make()
    const store = { ...Context.get(services, Checkpointer.Checkpointer), renew: () => Effect.never }
    const stuck = chain({ a: () => Effect.andThen(Deferred.succeed(started, null), Effect.never) })
    yield* (yield* open(stuck, { store, lease: "2 seconds" })).submit("t", { input: {} })
    yield* Deferred.await(started)

    assert.deepEqual((yield* threads.continue("t")).output.log, ["a", "a"])
  })
)
