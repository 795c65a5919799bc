/**
 * Keeps a lease alive.
 */
import type { Clock } from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Unsafe from "../../../unsafe.ts"
import { makeAlarms } from "../alarms.ts"

/** A lease is renewed this many times in its length, so that it outlasts a few slow or failed renewals. */
const RENEWALS = 5

/** Starts running `renew` at intervals, in the given context, and returns the Effect that stops that. */
export type KeepAlive = (
  clock: Clock,
  context: Context.Context<never>,
  renew: Effect.Effect<void>
) => Effect.Effect<void>

export const makeKeepAlive = (leaseMillis: number): KeepAlive => {
  const period = Math.ceil(leaseMillis / RENEWALS)
  const setAlarm = makeAlarms(0)
  // All leases are renewed at the same moments, so that a store can send the renewals together.
  const untilNext = (now: number): number => period - (now % period)

  return (clock, context, renew) => {
    let renewing: Fiber.Fiber<never> | undefined
    let isOver = false
    // Many leases end before their first renewal, and those need no fiber.
    const begin = (): void => {
      renewing = Effect.forkChild(renew, { startImmediately: true }).pipe(
        // A renewal that hangs on its connection must not hold up the next.
        Effect.flatMap((renewal) => Effect.timeoutOption(Fiber.await(renewal), period)),
        Effect.flatMap(() => Effect.sleep(untilNext(Unsafe.now(clock)))),
        Effect.forever,
        Effect.runForkWith(context)
      )
      // The first renewal may itself have ended the turn.
      if (isOver) Unsafe.interrupt(renewing)
    }
    const now = Unsafe.now(clock)
    const cancelAlarm = setAlarm(clock, now + untilNext(now), begin)
    return Effect.suspend(() => {
      isOver = true
      cancelAlarm()
      return renewing ? Fiber.interrupt(renewing) : Effect.void
    })
  }
}
