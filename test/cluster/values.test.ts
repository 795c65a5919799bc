import { it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestRunner } from "effect/cluster"
import { carrying } from "../threads/carrying.ts"

it.live("generated values cross the cluster as they were written", () =>
  Effect.forEach(
    Array.from({ length: 24 }, (_, index) => 1000 + index),
    (seed) => {
      const { check, errors, graph } = carrying(seed)
      const Threads = Thread.define("graph", graph, { errors })
      const layer = Layer.provide(ClusterThreads.layer(Threads), [TestRunner.layer, Checkpointer.layerMemory])
      return Effect.provide(check(Threads.use(Effect.succeed)), layer, { local: true })
    },
    { concurrency: 8 }
  )
)
