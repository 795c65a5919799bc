/**
 * Timers that are set very often, for about the same moment, and nearly always cancelled.
 */
import type { Clock } from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Fiber } from "effect/Fiber"
import * as Unsafe from "../../unsafe.ts"

/** One timer for the alarms that ring at about the same time. */
interface Shared {
  readonly clock: Clock
  readonly ringsAt: number
  /** Not a Set, whose outgrown tables would keep cancelled listeners alive until a full collection. */
  readonly listeners: Array<(() => void) | undefined>
  waiting: number
  readonly timer: Fiber<void>
}

/** Calls `listener` at that time, unless the function that it returns is called first. Call that at most once. */
export type SetAlarm = (clock: Clock, at: number, listener: () => void) => () => void

/** An alarm may ring up to `slack` milliseconds early, to share a timer. */
export const makeAlarms = (slack: number): SetAlarm => {
  let latest: Shared | undefined
  const start = (clock: Clock, ringsAt: number): Shared => {
    const listeners: Shared["listeners"] = []
    const sleep = clock.sleep(Duration.millis(Math.max(1, ringsAt - Unsafe.now(clock))))
    const ring = Effect.map(sleep, () => {
      if (latest?.listeners === listeners) latest = undefined
      for (const listener of listeners) listener?.()
    })
    return { clock, ringsAt, listeners, waiting: 0, timer: Effect.runFork(ring) }
  }
  return (clock, at, listener) => {
    if (latest?.clock !== clock || at < latest.ringsAt || at > latest.ringsAt + slack) latest = start(clock, at)
    const shared = latest
    const index = shared.listeners.push(listener) - 1
    shared.waiting++
    return () => {
      shared.listeners[index] = undefined
      if (--shared.waiting > 0) return
      if (latest === shared) latest = undefined
      Unsafe.interrupt(shared.timer)
    }
  }
}
