/**
 * What the two chains of middleware share: the way in which an error of unknown type passes through them.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { DownstreamError } from "../Middleware.ts"

export class Wrapped implements DownstreamError {
  readonly _tag = "DownstreamError"
  readonly error: unknown
  constructor(error: unknown) {
    this.error = error
  }
}

/** Unlike `Effect.mapError`, it keeps the other reasons of the Cause, such as a finalizer's defect. */
const mapErrors = <A, R>(effect: Effect.Effect<A, unknown, R>, map: (error: unknown) => unknown) =>
  Effect.catchCause(effect, (cause) => Effect.failCause(Cause.map(cause, map)))

/** Wraps each error that the type of `next` does not name. */
export const wrapErrors = <A, R>(
  effect: Effect.Effect<A, unknown, R>,
  isNamed: (error: unknown) => boolean = () => false
): Effect.Effect<A, never> =>
  mapErrors(effect, (error) => (error instanceof Wrapped || isNamed(error) ? error : new Wrapped(error))) as never

export const unwrapErrors = <A, R>(effect: Effect.Effect<A, unknown, R>): Effect.Effect<A, unknown, R> =>
  mapErrors(effect, (error) => (error instanceof Wrapped ? error.error : error))
