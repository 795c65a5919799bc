import { assert, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Layer, Schedule, Stream } from "effect"
import { Checkpointer, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { chain, open, says } from "../threads/fixtures.ts"

it.live.skipIf(!hasPostgres)("readers share a relay, and none that stalls or leaves disturbs the others", () =>
  Effect.gen(function* () {
    const [go, wake] = [yield* Deferred.make(), yield* Deferred.make()]
    const ticking = Effect.repeat(Task.emit("tick"), Schedule.spaced(50))
    const a = () => Effect.as(Effect.raceFirst(Deferred.await(go), ticking), { log: ["a"] })
    const Threads = Thread.define("graph", chain({ a, b: says("b") }))
    let reads = 0
    const counting = Layer.updateService(ClusterThreads.layer(Threads), Checkpointer.Checkpointer, (store) => ({
      ...store,
      read: (key, range) => (range && reads++, store.read(key, range))
    }))
    const cluster = clusterAt(freshPostgres(), yield* Effect.promise(freePort))
    const threads = Context.get(yield* Layer.build(Layer.provide(counting, cluster)), Threads)
    yield* threads.submit("t", { input: {} })

    /** Starts a reader, and waits until it has heard a live event. */
    const attach = Effect.fnUntraced(function* (options?, afterEach = Effect.void) {
      const live = yield* Deferred.make()
      const events = Stream.tap(threads.attach("t", options), ({ _tag }) =>
        _tag === "Emitted" ? Effect.andThen(Deferred.succeed(live, null), afterEach) : Effect.void
      )
      const fiber = yield* Effect.forkScoped(Stream.runCollect(events))
      return yield* Effect.as(Deferred.await(live), fiber)
    })
    const story = (fiber) =>
      Effect.map(Fiber.join(fiber), (events) =>
        events.flatMap(({ _tag, output, step }) => (_tag === "Committed" ? [step] : output ? [output.log] : []))
      )

    const first = yield* attach()
    const stalled = yield* attach({ after: 0 }, Deferred.await(wake))
    const others = yield* Effect.all(Array(20).fill(attach()), { concurrency: "unbounded" })
    yield* Fiber.interrupt(first)
    reads = 0
    yield* Deferred.succeed(go, null)
    for (const reader of others) assert.deepEqual(yield* story(reader), [1, 2, ["a", "b"]])
    assert.isAtMost(reads, 2)

    yield* threads.start("t", {})
    yield* Deferred.succeed(wake, null)
    assert.deepEqual(yield* story(stalled), [0, 1, 2, ["a", "b"]])
  })
)

it.live.skipIf(!hasPostgres)("a reader gets the commits of a turn that no runner reports, each after a silence", () =>
  Effect.gen(function* () {
    const gates = [yield* Deferred.make(), yield* Deferred.make(), yield* Deferred.make()]
    const [a, b, c] = gates.map((gate) => () => Effect.as(Deferred.await(gate), {}))
    const graph = chain({ a, b, c })
    const Threads = Thread.define("graph", graph)
    const client = yield* Layer.build(
      Layer.provideMerge(ClusterThreads.layerClient(Threads), clusterAt(freshPostgres()))
    )
    const owner = yield* open(graph, { store: Context.get(client, Checkpointer.Checkpointer) })
    yield* owner.submit("t", { input: {} })
    // Each step waits until the reader has heard of the one before.
    const events = yield* Context.get(client, Threads)
      .attach("t", { after: 0 })
      .pipe(
        Stream.tap(({ step }) => (gates[step] ? Deferred.succeed(gates[step], null) : Effect.void)),
        Stream.runCollect
      )
    assert.deepEqual(
      events.map(({ _tag, step }) => (_tag === "Committed" ? step : _tag)),
      [0, 1, 2, 3, "Done"]
    )
  })
)
