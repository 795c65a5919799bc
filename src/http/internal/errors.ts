/**
 * The errors that a client may hear of. Any other is logged, and becomes a bare 500.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as ErrorReporter from "effect/ErrorReporter"
import * as HttpApiError from "effect/http-api/HttpApiError"
import { status } from "effect/http-api/HttpApiSchema"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { type Obstacle, obstacleOf } from "../../agent/internal.ts"
import { isContextOverflow } from "../../agent/ProviderErrors.ts"
import * as Checkpoint from "../../graph/Checkpoint.ts"
import { InvalidAnswerError, InvalidInputError, InvalidLimitError } from "../../graph/GraphError.ts"
import type { Codec } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import { isGuard } from "../../threads/internal.ts"
import { InboxFullError, ThreadConflictError, ThreadNotFoundError } from "../../threads/ThreadError.ts"
import { BodyTooLargeError, TurnStoppedError } from "../Wire.ts"

export const requestErrors = [
  InvalidInputError.pipe(status(400)),
  InvalidLimitError.pipe(status(400)),
  HttpApiError.Unauthorized,
  HttpApiError.Forbidden,
  ThreadNotFoundError.pipe(status(404)),
  HttpApiError.InternalServerError,
  HttpApiError.ServiceUnavailable
] as const

export const writeErrors = [...requestErrors, ThreadConflictError.pipe(status(409)), BodyTooLargeError] as const

export const turnErrors = [...writeErrors, InvalidAnswerError.pipe(status(400)), TurnStoppedError] as const

export const isBusy = (error: unknown): boolean => error instanceof ThreadConflictError && error.reason === "busy"

const isRefusal: (error: unknown) => boolean = Schema.is(Schema.Union([...writeErrors, InboxFullError]))

/** A provider's own message may name the organization, its limits or the prompt. */
const EXPLANATIONS: Readonly<Record<Obstacle, string>> = {
  "content-filter": "The model's content filter stopped this reply",
  "rate-limit": "The model is not taking more requests at the moment. Try again later",
  "context-overflow": "The conversation is too long for the model. Shorten your message, or start a new conversation",
  "reply-too-long": "The reply was longer than the model may write"
}

// `reason` is closed. Clients take a `RunAbortedError` for their own stop, and would show nothing.
const obstructed = (guard: string, kind: Obstacle): TurnStoppedError =>
  new TurnStoppedError({ reason: "SafetyCeilingError", guard, kind, message: EXPLANATIONS[kind] })

/** What a client is told of the error that ended a turn, if anything. */
export const stoppedBy = (error: {
  readonly tag: unknown
  readonly message: string
  readonly fields?: object | undefined
}): TurnStoppedError | undefined => {
  const obstacle = obstacleOf(error.tag, error.message)
  if (obstacle) return obstructed(String(error.tag), obstacle)
  if (error.tag === "BudgetExceededError" && Predicate.hasProperty(error.fields, "account") && error.fields.account)
    return new TurnStoppedError({ reason: error.tag, kind: "account", message: "The account's budget is spent" })
  // Its own message has the figures.
  const message = error.tag === "BudgetExceededError" ? "The budget is spent" : error.message
  if (!isGuard(error.tag)) return undefined
  return error.tag === "VisitLimitError"
    ? new TurnStoppedError({ reason: "GraphRecursionError", guard: error.tag, message })
    : new TurnStoppedError({ reason: error.tag, message })
}

/** Fails with the public form of a Cause, and with nothing else of it. */
export const makeSanitizer = (declared: ReadonlyArray<Codec>) => {
  const isDeclared: (error: unknown) => boolean = Schema.is(Schema.Union(declared))
  const publicOf = (cause: Cause.Cause<unknown>): unknown => {
    if (Cause.hasDies(cause)) return undefined
    const error = Cause.squash(cause)
    if (isDeclared(error) || error instanceof InvalidAnswerError) return error
    // Once the run has begun, these come from a node's own work, and are no fault of the request.
    if (isRefusal(error) && Option.isNone(Checkpoint.fromCause(cause))) return error
    if (!(error instanceof Error) || !Predicate.hasProperty(error, "_tag")) return undefined
    // An error from the store that `Thread.define` does not declare keeps its tag in `tag`.
    const tag = error._tag === "RunFailedError" && "tag" in error ? error.tag : error._tag
    return isContextOverflow(error)
      ? obstructed("AiError", "context-overflow")
      : stoppedBy({ tag, message: error.message, fields: error })
  }
  return (cause: Cause.Cause<unknown>): Effect.Effect<never, unknown> => {
    const known = publicOf(cause)
    // The client is not told what the provider said, so the operator is.
    if (known instanceof TurnStoppedError && known.guard === "AiError")
      return Effect.andThen(Effect.logWarning("The model's provider refused a request", cause), Effect.fail(known))
    if (known !== undefined) return Effect.fail(known)
    const error = Cause.squash(cause)
    // An interruption that can be caught is the turn's, whose Layer is closing.
    const passes =
      Cause.hasInterruptsOnly(cause) ||
      (error instanceof StoreError && error.reason === "unavailable") ||
      (error instanceof ThreadConflictError && error.reason === "taken-over")
    return Effect.logError("A request for a thread failed", cause).pipe(
      Effect.andThen(ErrorReporter.report(cause)),
      Effect.andThen(
        Effect.fail(passes ? new HttpApiError.ServiceUnavailable() : new HttpApiError.InternalServerError())
      )
    )
  }
}
