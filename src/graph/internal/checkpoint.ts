/**
 * The checkpoint value, and how it travels in a `Cause`.
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Inspectable from "effect/Inspectable"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Checkpoint } from "../Checkpoint.ts"
import type { Paused } from "../Events.ts"
import type { Breakpoint, Question, Wait } from "../Pause.ts"
import type { Definition } from "./definition.ts"
import { openBreakpoints, openQuestions, openWaits, type RunState, unfinished } from "./frame.ts"
import { CheckpointTypeId } from "./ids.ts"

class CheckpointImpl extends Inspectable.Class implements Checkpoint {
  readonly [CheckpointTypeId] = CheckpointTypeId
  readonly identity: object
  readonly runState: RunState

  constructor(identity: object, runState: RunState) {
    super()
    this.identity = identity
    this.runState = runState
  }

  get state(): unknown {
    return this.runState.frame.partialState ?? this.runState.frame.state
  }
  get step(): number {
    return this.runState.frame.step
  }
  get next(): ReadonlyArray<string> {
    return unfinished(this.runState.frame).map((task) => task.node)
  }
  get questions(): ReadonlyArray<Question> {
    return openQuestions(this.runState.frame)
  }
  get breakpoints(): ReadonlyArray<Breakpoint> {
    return openBreakpoints(this.runState.frame)
  }
  get waits(): ReadonlyArray<Wait> {
    return openWaits(this.runState.frame)
  }

  toJSON(): unknown {
    return { _id: "Checkpoint", step: this.step, state: this.state, next: this.next, questions: this.questions }
  }
}

export const checkpointOf = (definition: Definition, runState: RunState): Checkpoint =>
  new CheckpointImpl(definition.identity, runState)

export const isCheckpoint = (value: unknown): value is Checkpoint => value instanceof CheckpointImpl

export const runStateOf = (checkpoint: Checkpoint): RunState => (checkpoint as CheckpointImpl).runState

export const belongsTo = (checkpoint: Checkpoint, definition: Definition): boolean =>
  (checkpoint as CheckpointImpl).identity === definition.identity

/** The fields that every report of a stopped run has. */
export const stoppedAt = (
  checkpoint: Checkpoint
): { state: unknown; next: ReadonlyArray<string>; checkpoint: Checkpoint } => ({
  state: checkpoint.state,
  next: checkpoint.next,
  checkpoint
})

export const pausedAt = (checkpoint: Checkpoint): Paused => {
  const { breakpoints, questions, waits } = checkpoint
  return { _tag: "Paused", ...stoppedAt(checkpoint), questions, breakpoints, waits }
}

/**
 * What each run that an error has passed through left on it, outermost first. It is behind a function because
 * combining Causes hashes their annotations, and a state can be large.
 */
export type CauseAnnotation<A> = Context.Service<never, () => ReadonlyArray<A>>

export const Checkpoints: CauseAnnotation<Checkpoint> = Context.Service<never, () => ReadonlyArray<Checkpoint>>(
  "effect-stategraph/Checkpoints"
)

export const readAnnotation = <A>(trace: CauseAnnotation<A>, cause: Cause.Cause<unknown>): ReadonlyArray<A> =>
  Context.getOrUndefined(Cause.annotations(cause), trace)?.() ?? []

export const annotate = <A, E>(trace: CauseAnnotation<A>, cause: Cause.Cause<E>, value: A): Cause.Cause<E> => {
  const all = [value, ...readAnnotation(trace, cause)]
  return Cause.annotate(
    cause,
    Context.make(trace, () => all),
    { overwrite: true }
  )
}

/** `Effect.catchTag`, with a value that `find` reads from the Cause. */
export const catchTagWith = <X>(
  self: Effect.Effect<unknown, unknown, unknown>,
  tag: string | ReadonlyArray<string>,
  find: (cause: Cause.Cause<unknown>) => Option.Option<X>,
  handle: (error: never, found: X) => Effect.Effect<unknown, unknown, unknown>
): Effect.Effect<unknown, unknown, unknown> =>
  Effect.catchCause(self, (cause) => {
    const error = Option.getOrUndefined(Cause.findErrorOption(cause))
    if (![tag].flat().some((name) => Predicate.isTagged(error, name))) return Effect.failCause(cause)
    return Option.match(find(cause), {
      onSome: (found) => handle(error as never, found),
      // The type says that the error is handled, so it cannot go on as a failure.
      onNone: () =>
        Effect.die(
          new Error(
            "The error did not come from a started run, so there is nothing to go on from. Use Effect.catchTag for it",
            { cause: error }
          )
        )
    })
  })
