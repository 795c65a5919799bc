/**
 * A checkpoint is a value that holds everything needed to continue a run. Pass it to `invoke`, `run` or `stream` in
 * place of the input. The same checkpoint can be continued any number of times.
 */
import type * as Cause from "effect/Cause"
import type * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import * as Option from "effect/Option"
import type { ExcludeTag, ExtractTag, Tags } from "effect/Types"
import type { Any, StateOf } from "./Compiled.ts"
import { belongsTo, catchTagWith, Checkpoints, isCheckpoint as isOne, readAnnotation } from "./internal/checkpoint.ts"
import { definitionOf } from "./internal/definition.ts"
import type { CheckpointTypeId } from "./internal/ids.ts"
import type { Breakpoint, Question, Wait } from "./Pause.ts"

export type { Breakpoint, Question, Wait } from "./Pause.ts"

/** A run at one moment: its state, its pending tasks, and what they wait for. */
export interface Checkpoint<out S = unknown> {
  readonly [CheckpointTypeId]: typeof CheckpointTypeId
  /** The latest state. If a superstep is unfinished, it includes the writes of the tasks that did finish. */
  readonly state: S
  /** The supersteps finished so far. */
  readonly step: number
  /**
   * The nodes that run next, with one entry for each unfinished task, in the order in which their writes are merged.
   */
  readonly next: ReadonlyArray<string>
  /** The questions that wait for an answer, including those asked in subgraphs. */
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  /** The times and signals that its tasks wait for. */
  readonly waits: ReadonlyArray<Wait>
}

/** Says whether a value is a checkpoint, and not an input or a checkpoint's JSON. */
export const isCheckpoint: (value: unknown) => value is Checkpoint = isOne

/**
 * Reads the checkpoint from the `Cause` of a failed run, so that the run can be continued.
 *
 * With `graph`, it returns that graph's checkpoint, with a typed state. Without it, it returns the outermost run's. It
 * returns `None` if the run was interrupted, or was refused before it started.
 *
 * **Example** (Finding where a run failed)
 *
 * ```ts
 * import { Effect, Exit, Option } from "effect"
 * import { Checkpoint, START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({}))
 *   .addNode("upload", () => Effect.fail("offline"))
 *   .addEdge(START, "upload")
 *   .compile()
 *
 * const exit = await Effect.runPromiseExit(graph.invoke({}))
 * if (Exit.isFailure(exit)) {
 *   const checkpoint = Option.getOrUndefined(Checkpoint.fromCause(exit.cause, graph))
 *   console.log(checkpoint?.next) // => [ 'upload' ]
 * }
 * ```
 */
export const fromCause: {
  (cause: Cause.Cause<unknown>): Option.Option<Checkpoint>
  <G extends Any>(cause: Cause.Cause<unknown>, graph: G): Option.Option<Checkpoint<StateOf<G>>>
} = (cause: Cause.Cause<unknown>, graph?: Any) =>
  Option.fromUndefinedOr(
    readAnnotation(Checkpoints, cause).find(
      (checkpoint) => graph === undefined || belongsTo(checkpoint, definitionOf(graph))
    )
  ) as Option.Option<never>

/**
 * Catches an error by its tag, as `Effect.catchTag` does, and also gives the handler the checkpoint at which `graph`
 * failed. A matching error that did not come from a started run of `graph` has no checkpoint, and becomes a defect.
 *
 * **Example** (Continuing from the node that failed)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Checkpoint, START, State, StateGraph } from "effect-stategraph"
 *
 * class Offline extends Schema.TaggedError<Offline>()("Offline", {}) {}
 * let online = false
 *
 * const graph = StateGraph.make(State.make({ sent: Schema.Boolean }))
 *   .addNode("send", () => (online ? Effect.succeed({ sent: true }) : Effect.fail(new Offline())))
 *   .addEdge(START, "send")
 *   .compile()
 *
 * const program = graph.invoke({ sent: false }).pipe(
 *   Checkpoint.catchTag(graph, "Offline", (_error, checkpoint) => {
 *     online = true
 *     return graph.invoke(checkpoint)
 *   })
 * )
 * console.log(await Effect.runPromise(program)) // => { sent: true }
 * ```
 */
export const catchTag: {
  <G extends Any, E, const K extends Tags<E>, A2, E2, R2>(
    graph: G,
    tag: K | ReadonlyArray<K>,
    handle: (error: NoInfer<ExtractTag<E, K>>, checkpoint: Checkpoint<StateOf<G>>) => Effect.Effect<A2, E2, R2>
  ): <A, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A | A2, ExcludeTag<E, K> | E2, R | R2>
  <A, E, R, G extends Any, const K extends Tags<E>, A2, E2, R2>(
    self: Effect.Effect<A, E, R>,
    graph: G,
    tag: K | ReadonlyArray<K>,
    handle: (error: ExtractTag<E, K>, checkpoint: Checkpoint<StateOf<G>>) => Effect.Effect<A2, E2, R2>
  ): Effect.Effect<A | A2, ExcludeTag<E, K> | E2, R | R2>
} = dual(
  4,
  (
    self: Effect.Effect<unknown>,
    graph: Any,
    tag: string,
    handle: (error: never, checkpoint: Checkpoint) => Effect.Effect<unknown>
  ) => catchTagWith(self, tag, (cause) => fromCause(cause, graph), handle)
)
