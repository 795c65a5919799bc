import { assert, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestRunner } from "effect/cluster"
import { chain, open, says, withStore } from "../threads/fixtures.ts"

const graph = chain({ a: says("a") })
const Threads = Thread.define("graph", graph)

it.live(
  "a runner keeps as many short threads as its cache has room for, and notices another's turn",
  withStore(function* (store) {
    const read = []
    const noting = { ...store, read: (key, range) => (read.push(key.id), store.read(key, range)) }
    const runner = Layer.provide(ClusterThreads.layer(Threads, { cacheSize: 2 * 32_768 }), [
      TestRunner.layer,
      Layer.succeed(Checkpointer.Checkpointer, noting)
    ])
    const threads = yield* Effect.provideContext(Threads, yield* Layer.build(runner))
    for (const id of ["x", "y", "z", "y", "z", "x"]) yield* threads.start(id, {})
    assert.deepEqual(read, ["x"])

    yield* (yield* open(graph)).start("x", { log: ["elsewhere"] })
    assert.deepEqual((yield* threads.start("x", {})).output.log, ["a", "a", "elsewhere", "a", "a"])
  })
)
