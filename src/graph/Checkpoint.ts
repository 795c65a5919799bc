/**
 * A checkpoint is a value that holds all that a run needs to go on. Give it to `invoke`, `run` or `stream` in place of
 * the input, as often as you like.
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

/** Where a run stands. */
export interface Checkpoint<out S = unknown> {
  readonly [CheckpointTypeId]: typeof CheckpointTypeId
  /** The last state, with the writes of tasks that finished in an unfinished superstep. */
  readonly state: S
  /** The supersteps finished so far. */
  readonly step: number
  /** The node of each unfinished task, in merge order. */
  readonly next: ReadonlyArray<string>
  /** The open questions, from subgraphs too. */
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  /** The times and signals that its tasks wait for. */
  readonly waits: ReadonlyArray<Wait>
}

/** Says whether a value is a checkpoint, and not an input or a checkpoint's JSON. */
export const isCheckpoint: (value: unknown) => value is Checkpoint = isOne

/**
 * Reads the checkpoint that a failed run left on its Cause. With a graph, it gives that graph's checkpoint, typed;
 * without, the outermost run's. A run that was refused before it started has none, and nor has an interrupted one.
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
 * Like `Effect.catchTag`, and the handler also gets the checkpoint of the run of `graph` that failed. A matching error
 * that did not come from a started run of `graph` becomes a defect.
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
