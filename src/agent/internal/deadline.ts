/**
 * A model call's timeout, which does not count the wait for a rate limit.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { ModelTimeoutError } from "../AgentError.ts"

const ExtendDeadline = Context.Reference<(millis: number) => void>("effect-stategraph/ModelNode/ExtendDeadline", {
  defaultValue: () => () => {}
})

/** Sleeps, and gives the call that this is a part of as much more time. */
export const sleepOutsideDeadline = (millis: number): Effect.Effect<void> =>
  ExtendDeadline.use((extend) => (extend(millis), Effect.sleep(millis)))

export const withDeadline = <A, E, R>(
  call: Effect.Effect<A, E, R>,
  millis: number
): Effect.Effect<A, E | ModelTimeoutError, R> => {
  let left = millis
  const expire: Effect.Effect<never, ModelTimeoutError> = Effect.suspend(() => {
    if (left === 0) return Effect.fail(new ModelTimeoutError({ millis }))
    const wait = Effect.sleep(left)
    left = 0
    return Effect.andThen(wait, expire)
  })
  return Effect.raceFirst(
    Effect.provideService(call, ExtendDeadline, (more) => (left += more)),
    expire
  )
}
