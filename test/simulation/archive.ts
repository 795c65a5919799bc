// Reads threads through the public API, with no latency and no faults. It looks just before a prune or a delete too, so
// the invariants see every checkpoint that was ever stored.
import { Context, Effect, Layer, Scope } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { wrapStore } from "./network.ts"
import { makeActor } from "./timeline.ts"
import type { World } from "./world.ts"

/** A thread from its first input until it is deleted, or until the simulation ends. */
export interface Life {
  readonly thread: string
  /** How often the thread had been deleted before. */
  readonly life: number
  readonly steps: Map<number, Thread.Step<any>>
  snapshot: Thread.Snapshot<any>
}

export const makeArchive = (world: World, definition) => {
  const services = world.timeline.servicesOf(makeActor())
  const build = (layer) => Effect.runSyncWith(services)(Layer.buildWithScope(layer, Scope.makeUnsafe()) as any) as any
  const built = build(Layer.provideMerge(Thread.layer(definition, world.layerOptions), Checkpointer.layerMemory))
  const threads: Thread.Service = Context.get(built, definition)
  const lives = new Map<string, Life>()

  /** Says whether the thread exists. */
  const look = (thread: string) =>
    Effect.gen(function* () {
      const snapshot = yield* threads.state(thread)
      const life = world.deletions.get(thread) ?? 0
      const steps = lives.get(`${thread} ${life}`)?.steps ?? new Map()
      for (const step of yield* threads.history(thread, { branches: true, limit: 1000 }))
        if (!steps.has(step.checkpointId)) steps.set(step.checkpointId, step)
      lives.set(`${thread} ${life}`, { thread, life, steps, snapshot })
      return true
    }).pipe(
      Effect.catch((error) => {
        if (error._tag !== "ThreadNotFoundError") world.record("defect", { thread, cause: error.message })
        return Effect.succeed(false)
      })
    )
  // On a fiber of its own that runs to its end, so that nothing is stored between the look and what it comes before.
  const lookNow = (thread: string) => Effect.runSyncWith(services)(look(thread))

  const store = wrapStore(Context.get(built, Checkpointer.Checkpointer), (member, operation, [lease, write]) => {
    if (member !== "delete" && !(member === "write" && write.truncateAt)) return operation
    return Effect.suspend(() => {
      const existed = lookNow(lease.id)
      return Effect.map(operation, (result) => {
        if (existed && result === "deleted") world.deletions.set(lease.id, (world.deletions.get(lease.id) ?? 0) + 1)
        return result
      })
    })
  })

  return {
    /** The store that the processes share. */
    store,
    running: () => Effect.runSyncWith(services)(threads.list({ status: "running" })).map(({ id }) => id),
    lives: (): ReadonlyArray<Life> => {
      world.threadIds.forEach(lookNow)
      return [...lives.values()]
    }
  }
}
