/**
 * How a run ended, as data: for a caller who asks later, or from another process.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { BudgetExceededError } from "../../../control/Budget.ts"
import { InvalidPlacementError } from "../../../control/Workers.ts"
import type { Checkpoint } from "../../../graph/Checkpoint.ts"
import {
  annotate,
  Checkpoints,
  type Codec,
  type Definition,
  type Erased,
  exactCodec,
  type Outcome,
  failedTask,
  locate,
  pausedAt,
  project,
  runStateOf,
  readAnnotation,
  schemaOf,
  stoppedAt,
  type Values
} from "../../../graph/internal.ts"
import { type Status, StoreError } from "../../Store.ts"
import { RunFailedError, ThreadConflictError, ThreadMismatchError, ThreadNotFoundError } from "../../ThreadError.ts"
import { detailsOf, messageOf, tagOf } from "./failure.ts"
import type { ErrorData } from "./format.ts"
import * as GraphError from "../../../graph/GraphError.ts"

export interface Ending {
  readonly status: Status
  readonly error?: ErrorData | undefined
}

const Known = Schema.Union([
  GraphError.CallDepthError,
  GraphError.IncompleteJoinError,
  GraphError.InvalidAnswerError,
  GraphError.InvalidInputError,
  GraphError.InvalidLimitError,
  GraphError.InvalidOutputError,
  GraphError.InvalidRouteError,
  GraphError.InvalidUpdateError,
  GraphError.NodeTimeoutError,
  GraphError.RepeatError,
  GraphError.VisitLimitError,
  BudgetExceededError,
  InvalidPlacementError,
  RunFailedError,
  StoreError,
  ThreadConflictError,
  ThreadMismatchError,
  ThreadNotFoundError
])

export type ErrorCodec = Schema.Codec<unknown, Schema.Json>

export const errorCodec = (declared: Codec | undefined): ErrorCodec =>
  schemaOf(exactCodec(declared === undefined ? Known : Schema.Union([Known, declared])))

/** The errors that hold a checkpoint are stored without it, and get the thread's back. */
export const OutOfSteps = Schema.Struct({
  limit: Schema.Int,
  cycle: Schema.Array(Schema.String),
  path: Schema.Array(Schema.String)
})

const dataOf = (codec: ErrorCodec, error: unknown): Schema.Json | undefined => {
  if (error instanceof GraphError.RunAbortedError) return messageOf(error.reason)
  if (error instanceof GraphError.GraphRecursionError || error instanceof GraphError.SafetyCeilingError) {
    return { limit: error.limit, cycle: error.cycle, path: error.path }
  }
  // A getter or a declared Schema may throw, and the turn must still end.
  return Result.getOrUndefined(Result.try(() => Schema.encodeUnknownSync(codec)(error)))
}

export const encodeError = (codec: ErrorCodec, cause: Cause.Cause<unknown>): ErrorData => {
  const error = Cause.squash(cause)
  const described = { tag: tagOf(error), message: messageOf(error), ...detailsOf(error) }
  return Cause.hasFails(cause) ? { ...described, data: dataOf(codec, error) } : { ...described, defect: true }
}

const failedTaskIn = (checkpoint: Checkpoint | undefined): Pick<ErrorData, "task" | "timing"> => {
  const frame = checkpoint && runStateOf(checkpoint).frame
  const address = frame && failedTask(frame)
  const found = address && locate(frame, address)
  if (found === undefined) return {}
  const { attempt, node, took = 0 } = found.task
  // A task whose router failed may have run its node in an earlier turn.
  return { task: { id: found.id, node, path: found.path }, timing: attempt ? { attempts: attempt, took } : undefined }
}

/** The guards of the first release. Clients switch over them, so the list is closed. */
export const Guard = Schema.Literals([
  "GraphRecursionError",
  "SafetyCeilingError",
  "RunAbortedError",
  "BudgetExceededError",
  "TurnLimitError",
  "RepeatError"
])

/** A run that ends in one of these was stopped by a guard: it has not gone wrong. */
export const isGuard = Schema.is(Schema.Literals([...Guard.literals, "VisitLimitError"]))

const STATUS = { Done: "done", Paused: "paused", Suspended: "stopped" } as const

export const endingOf = (codec: ErrorCodec, exit: Exit.Exit<Outcome, unknown>): Ending => {
  if (Exit.isSuccess(exit)) return { status: STATUS[exit.value._tag] }
  const error = { ...encodeError(codec, exit.cause), ...failedTaskIn(checkpointIn(exit)) }
  return { status: isGuard(error.tag) ? "stopped" : "failed", error }
}

/** Where a run ended, unless it never started. */
export const checkpointIn = (exit: Exit.Exit<Outcome, unknown>): Checkpoint | undefined =>
  Exit.isSuccess(exit) ? exit.value.checkpoint : readAnnotation(Checkpoints, exit.cause)[0]

/** Fails as the run did. */
export const restoreError = (
  codec: ErrorCodec,
  { data, defect, message, tag }: ErrorData,
  checkpoint?: Checkpoint
): Erased<never> => {
  const decode = (): unknown => {
    if (checkpoint && tag === "RunAbortedError")
      return new GraphError.RunAbortedError({ ...stoppedAt(checkpoint), reason: data })
    if (checkpoint && (tag === "GraphRecursionError" || tag === "SafetyCeilingError") && Schema.is(OutOfSteps)(data)) {
      const Limit = tag === "GraphRecursionError" ? GraphError.GraphRecursionError : GraphError.SafetyCeilingError
      return new Limit({ ...stoppedAt(checkpoint), limit: data.limit, cycle: data.cycle, path: data.path })
    }
    const decoded = data === undefined ? Option.none() : Schema.decodeOption(codec)(data)
    return Option.getOrElse(decoded, () => new RunFailedError({ tag, message }))
  }
  const cause = defect ? Cause.die(new Error(`${tag}: ${message}`)) : Cause.fail(decode())
  return Effect.failCause(checkpoint ? annotate(Checkpoints, cause, checkpoint) : cause)
}

/** Ends as the run did. */
export const restore = (
  { definition, errors }: { readonly definition: Definition; readonly errors: ErrorCodec },
  { error, status }: Ending,
  checkpoint: Checkpoint
): Erased<Outcome> => {
  if (error !== undefined) return restoreError(errors, error, checkpoint)
  if (status === "done")
    return Effect.succeed({ _tag: "Done", output: project(definition, checkpoint.state as Values), checkpoint })
  return Effect.succeed(status === "paused" ? pausedAt(checkpoint) : { _tag: "Suspended", ...stoppedAt(checkpoint) })
}
