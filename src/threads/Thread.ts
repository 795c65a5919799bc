/**
 * A thread is a run of a graph that outlives its process. Each superstep is stored before the next starts, so a thread
 * can wait for days, be taken over by another process, and go back to an earlier step.
 *
 * A turn is one stretch of a thread's work: it begins with new input, an answer or a wake-up, and lasts until the graph
 * ends, pauses or fails.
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

/** The service key of one graph's threads, as `define` returns it. Yield it in an Effect to get the operations. */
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

/**
 * Defines the threads of a graph, as a service that `Thread.layer` provides. They are stored under `name`, so do not
 * change it once you have stored any.
 *
 * **Example** (A conversation that remembers its earlier turns)
 *
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Agent, Checkpointer, Messages, Thread } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const Chats = Thread.define("chats", Agent.make(), { errors: Agent.Errors })
 *
 * const program = Effect.gen(function* () {
 *   const chats = yield* Chats
 *   yield* chats.start("chat-1", { messages: "Hello" })
 *   yield* chats.start("chat-1", { messages: "Goodbye" })
 *   const { state } = yield* chats.state("chat-1")
 *   console.log(state.messages.map(Messages.text)) // => [ 'Hello', 'Hi!', 'Goodbye', 'Bye!' ]
 * })
 *
 * const Live = Thread.layer(Chats).pipe(
 *   Layer.provide([Checkpointer.layerMemory, TestModel.layer(["Hi!", "Bye!"])])
 * )
 * await Effect.runPromise(Effect.provide(program, Live))
 * ```
 */
export const define = <const Name extends string, D extends Shape, N extends string, E, R, T, C = undefined>(
  name: Name,
  graph: Compiled<D, N, E, R, T>,
  options?: {
    /**
     * A Schema of the graph's own errors. With it they keep their type when they reach a later caller, or one in
     * another process. Without it they arrive as `RunFailedError`.
     */
    readonly errors?: Schema.Codec<unknown, unknown> | undefined
    /**
     * A Schema of the context that every input must come with, such as the user's id. It is stored, so keep secrets out
     * of it.
     */
    readonly context?: Schema.Codec<C, unknown> | undefined
    /**
     * The migrations, oldest first. Only ever add to the end, because a stored thread records how many have been
     * applied to it.
     */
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
 * Runs the threads in this process. It needs a `Checkpointer` and the services of the graph's nodes.
 *
 * When the Layer closes, running turns are interrupted, after `drain` if that is set. `recover` or a scheduler
 * continues them.
 *
 * **Example** (A budget for each thread, and a daily one for each user)
 *
 * ```ts
 * import { Effect, Layer, Schema } from "effect"
 * import { Agent, Checkpointer, Thread } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const Chats = Thread.define("chats", Agent.make(), {
 *   context: Schema.Struct({ user: Schema.String })
 * })
 *
 * const Live = Thread.layer(Chats, {
 *   budget: { modelCalls: 50 },
 *   account: ({ context }) => ({ key: context.user, limits: { modelCalls: 200 }, period: "day" })
 * }).pipe(Layer.provide([Checkpointer.layerMemory, TestModel.layer(["Hi!"])]))
 *
 * const program = Effect.gen(function* () {
 *   const chats = yield* Chats
 *   yield* chats.start("chat-1", { messages: "Hello" }, { context: { user: "user-1" } })
 *   console.log((yield* chats.account("user-1")).spent.modelCalls) // => 1
 * })
 * await Effect.runPromise(Effect.provide(program, Live))
 * ```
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
  /** Deletes old threads. By default they are kept for ever. */
  readonly retention?: RetentionOptions | undefined
  /** The most turns that it runs at once. 16 by default. */
  readonly concurrency?: number | undefined
}

/**
 * Runs the background work of a graph's threads. It wakes a thread when its timer ends or its signal arrives, starts
 * the messages in the inboxes, fires schedules, and recovers turns whose process died. Any number of processes may run
 * it. On a cluster, give it to the runners.
 *
 * **Example** (Threads with a scheduler that deletes them after 30 days)
 *
 * ```ts
 * import { Layer } from "effect"
 * import { Agent, Thread } from "effect-stategraph"
 *
 * const Chats = Thread.define("chats", Agent.make())
 *
 * export const Live = Thread.layerScheduler(Chats, { retention: { age: "30 days" } }).pipe(
 *   Layer.provideMerge(Thread.layer(Chats))
 * )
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
