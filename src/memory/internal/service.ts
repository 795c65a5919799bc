/**
 * `Memory` over any store, and the work that spans collections.
 */
import { EmbeddingModel } from "effect/ai/EmbeddingModel"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as RcMap from "effect/RcMap"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { StoreError } from "../../threads/Checkpointer.ts"
import type { LayerOptions, LayerServices, Service } from "../Memory.ts"
import { checkName } from "./checks.ts"
import { makeEmbedder } from "./embedder.ts"
import { type Backend, makeItems } from "./items.ts"
import { reindex } from "./reindex.ts"
import type { Store } from "./store.ts"

/** Small enough that no other writer waits long for a lock. */
const DELETE_BATCH = 500
const SWEEP_INTERVAL = "1 hour"

const untilNoneLeft = Effect.fnUntraced(function* (deleteBatch: Effect.Effect<number, StoreError>) {
  let total = 0
  while (true) {
    const deleted = yield* deleteBatch
    if (deleted === 0) return total
    total += deleted
    // SQLite's calls are synchronous, and would hold up the process until the last batch.
    yield* Effect.yieldNow
  }
})

const make = Effect.fnUntraced(function* (store: Store, options: LayerOptions | undefined) {
  const locks = yield* RcMap.make({ lookup: (_address: string) => Semaphore.make(1) })
  const backend: Backend = {
    store,
    embedder: options?.embeddings ? yield* makeEmbedder(store, yield* EmbeddingModel) : undefined,
    inTurn: ({ collection, key, namespace }, update) =>
      Effect.scopedWith((scope) =>
        RcMap.get(locks, `${namespace}\0${collection}\0${key}`).pipe(
          Scope.provide(scope),
          Effect.flatMap((lock) => lock.withPermit(update))
        )
      )
  }

  const deleteExpired = Effect.flatMap(Clock.currentTimeMillis, (now) =>
    untilNoneLeft(store.deleteExpired(now, DELETE_BATCH))
  )
  yield* deleteExpired.pipe(
    Effect.catch((error) => Effect.logWarning("Expired items of Memory were not removed", error)),
    Effect.repeat(Schedule.spaced(SWEEP_INTERVAL)),
    Effect.forkScoped
  )

  const service: Service = {
    open: Effect.fnUntraced(function* (collection, namespace) {
      yield* checkName("collection", collection.name)
      return makeItems(backend, collection, yield* checkName("namespace", namespace))
    }),
    deleteNamespace: Effect.fn("Memory.deleteNamespace")(function* (namespace) {
      return yield* untilNoneLeft(store.deleteNamespace(yield* checkName("namespace", namespace), DELETE_BATCH))
    }),
    deleteExpired: Effect.withSpan(deleteExpired, "Memory.deleteExpired"),
    reindex: (options = {}) => Effect.withSpan(reindex(backend, options), "Memory.reindex")
  }
  return service
})

/** It asks for the `EmbeddingModel` only with `embeddings`, which the compiler cannot follow. */
export const makeService = make as <Embeddings extends boolean>(
  store: Store,
  options: LayerOptions<Embeddings> | undefined
) => Effect.Effect<Service, never, Scope.Scope | LayerServices<Embeddings>>
