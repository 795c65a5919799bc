/**
 * What the scheduler's two loops share: waiting for the next round, and outlasting a store that fails.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import { warn } from "../telemetry.ts"

/** How long a loop or a thread rests after a failure, or after a round that achieved nothing. */
export const REST = "1 second"

/** Waits until the store reports a change, or until the time `next` if that comes first. */
export const awaitWork = (changed: Latch.Latch, next: number | undefined): Effect.Effect<void> =>
  next === undefined
    ? changed.await
    : Effect.flatMap(Clock.currentTimeMillis, (now) =>
        Effect.asVoid(Effect.timeoutOption(changed.await, Math.max(0, next - now)))
      )

/** Repeats `round` for ever. After a failure it logs `warning` with the error's message, and rests. */
export const keepRunning = <R>(
  round: Effect.Effect<unknown, { readonly message: string }, R>,
  graph: string,
  warning: string
): Effect.Effect<never, never, R> =>
  Effect.forever(
    Effect.catch(round, ({ message }) => Effect.andThen(warn(graph, `${warning} ${message}`), Effect.sleep(REST)))
  )
