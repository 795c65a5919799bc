import { Effect } from "effect"

/** A virtual clock for the nodes' delays. It wakes the earliest sleeper whenever the run has nothing else to do. */
export const makeClock = (isBusy = () => false) => {
  const sleepers = new Set<{ at: number; wake: () => void }>()
  let now = 0
  let quiet = 0

  const sleep = (millis) =>
    Effect.callback((resume) => {
      const sleeper = { at: now + millis, wake: () => resume(Effect.void) }
      sleepers.add(sleeper)
      quiet = 0
      return Effect.sync(() => sleepers.delete(sleeper))
    })

  const tick = () => {
    quiet = isBusy() ? 0 : quiet + 1
    if (quiet < 8 || sleepers.size === 0) return
    now = Math.min(...[...sleepers].map(({ at }) => at))
    const due = [...sleepers].find(({ at }) => at === now)
    sleepers.delete(due)
    quiet = 0
    due.wake()
  }

  return {
    sleep,
    stir: () => void (quiet = 0),
    ticking: Effect.forever(Effect.andThen(Effect.yieldNow, Effect.sync(tick)))
  }
}
