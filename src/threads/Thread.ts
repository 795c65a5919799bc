/**
 * A thread is a graph's run that outlives its process: each superstep is stored before the next starts, and it can wait
 * for days, be taken over, and go back in time.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import type { AnswerOf, Compiled, Exact, Shape } from "../graph/Compiled.ts"
import type { InvalidInputError, InvalidLimitError } from "../graph/GraphError.ts"
import { checkLimit, definitionOf } from "../graph/internal.ts"
import type { Checkpointer } from "./Checkpointer.ts"
import { abilityOf } from "./internal/abilities.ts"
import { makeHost } from "./internal/host.ts"
import { errorCodec } from "./internal/log/ending.ts"
import { makeLocal } from "./internal/operations/local.ts"
import { Internals, makeService, type WithInternals } from "./internal/operations/service.ts"
import { fireDueSchedules } from "./internal/scheduler/fire.ts"
import { makeRetention } from "./internal/scheduler/retention.ts"
import { wakeDueThreads } from "./internal/scheduler/wake.ts"
import { shapeOfGraph } from "./internal/shapes.ts"
import { specOf, ThreadsTypeId } from "./internal/spec.ts"
import type { Migration } from "./Migration.ts"
import type { LayerOptions, RetentionOptions, Service } from "./Service.ts"
import type { StoreError } from "./Store.ts"
import type { LayerServices } from "./Typing.ts"

export type { Metadata, RecencyCursor, Status } from "./Checkpointer.ts"
export type * from "./Account.ts"
export { Current, type CurrentThread } from "./Current.ts"
export type * from "./Scheduling.ts"
export type * from "./Sending.ts"
export type { Migration } from "./Migration.ts"
export type * from "./Service.ts"
export * from "./ThreadError.ts"

/** What an Effect requires when it uses the threads defined under `Name`. */
export interface Threads<out Name extends string> {
  readonly [ThreadsTypeId]: Name
}

/** The service of one graph's threads. Yield it to get the operations. */
export interface Definition<
  Name extends string = string,
  D extends Shape = Shape,
  N extends string = string,
  E = unknown,
  R = unknown,
  C = undefined
> extends Context.Service<Threads<Name>, Service<D, N, E, AnswerOf<R>, C>> {
  readonly [ThreadsTypeId]: { readonly name: Name; readonly services: R }
}

/** Defines the threads of a graph. They are stored under `name`, so it must stay the same from release to release. */
export const define = <const Name extends string, D extends Shape, N extends string, E, R, T, C = undefined>(
  name: Name,
  graph: Compiled<D, N, E, R, T>,
  options?: {
    /** The graph's own errors. With it they reach a later caller, or one in another process, as themselves. */
    readonly errors?: Schema.Codec<unknown, unknown> | undefined
    /** What each input says of who is asking, such as a user's id. It is stored, so it must hold no secret. */
    readonly context?: Schema.Codec<C, unknown> | undefined
    /** Oldest first. Only ever add to the end: a stored thread knows how many it has been through. */
    readonly migrations?: ReadonlyArray<Migration> | undefined
  }
): Definition<Name, D, N, E, R, C> =>
  Object.assign(Context.Service<Threads<Name>, Service<D, N, E, AnswerOf<R>, C>>(`effect-stategraph/Threads/${name}`), {
    [ThreadsTypeId]: {
      name,
      definition: definitionOf(graph),
      shape: shapeOfGraph(definitionOf(graph)),
      context: options?.context,
      migrations: options?.migrations ?? [],
      errors: errorCodec(options?.errors),
      services: undefined as R
    }
  })

/**
 * Runs the threads in this process, with the services that the Layer is given. When the Layer closes, running turns are
 * interrupted, after `drain` if that is set, and left for `recover`.
 */
export const layer = <
  Name extends string,
  D extends Shape,
  N extends string,
  E,
  R,
  O extends LayerOptions<C> = {},
  C = undefined
>(
  threads: Definition<Name, D, N, E, R, C>,
  options?: Exact<O, LayerOptions> & NoInfer<LayerOptions<C>>
): Layer.Layer<Threads<Name>, StoreError | InvalidInputError | InvalidLimitError, Checkpointer | LayerServices<R, O>> =>
  Layer.effect(
    threads,
    Effect.gen(function* () {
      const host = yield* makeHost(specOf(threads), options ?? {})
      return makeService(host, yield* makeLocal(host))
    })
  )

/** The options of `layerScheduler`. */
export interface SchedulerOptions {
  /** Deletes the threads that have been at rest for this long. By default they are kept for ever. */
  readonly retention?: RetentionOptions | undefined
  /** The most turns that it runs at once. 16 by default. */
  readonly concurrency?: number | undefined
}

/**
 * The background worker of a graph's threads. It wakes those whose time or signal has come, starts the messages in their
 * inboxes, fires schedules, and recovers turns whose owner died. Any number of processes may run it. On a cluster, give it to the runners.
 *
 * @example
 * ```ts
 * import { Layer } from "effect"
 * import { Agent, Thread } from "effect-stategraph"
 *
 * const Chats = Thread.define("chats", Agent.make())
 * export const Live = Thread.layerScheduler(Chats).pipe(Layer.provideMerge(Thread.layer(Chats)))
 * ```
 */
export const layerScheduler = <Name extends string, D extends Shape, N extends string, E, R, C>(
  threads: Definition<Name, D, N, E, R, C>,
  { concurrency = 16, retention }: SchedulerOptions = {}
): Layer.Layer<never, StoreError | InvalidLimitError, Threads<Name>> =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const invalid = checkLimit("concurrency", concurrency)
      if (invalid) return yield* invalid
      const { backend, host } = ((yield* threads) as unknown as WithInternals)[Internals]
      const inbox = yield* abilityOf(host.store, "inbox", "Thread.layerScheduler")
      if (retention !== undefined) yield* Effect.forkScoped(yield* makeRetention(host, retention))
      yield* Effect.forkScoped(Effect.scoped(wakeDueThreads(host, backend, inbox, concurrency)), {
        startImmediately: true
      })
      const { schedules } = host.store
      if (schedules)
        yield* Effect.forkScoped(Effect.scoped(fireDueSchedules(host, backend, inbox, schedules)), {
          startImmediately: true
        })
    })
  )
