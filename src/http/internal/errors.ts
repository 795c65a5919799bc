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

const isRefusal: (error: unknown) => boolean = Schema.is(Schema.Union([...writeErrors, InboxFullError]))

export const stoppedBy = (error: { readonly tag: unknown; readonly message: string }): TurnStoppedError | undefined => {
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
    return stoppedBy({ tag, message: error.message })
  }
  return (cause: Cause.Cause<unknown>): Effect.Effect<never, unknown> => {
    const known = publicOf(cause)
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
