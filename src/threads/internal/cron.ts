/**
 * The times at which a schedule fires.
 */
import * as Cron from "effect/Cron"
import * as DateTime from "effect/DateTime"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { InvalidInputError } from "../../graph/GraphError.ts"

const LONGEST_EXPRESSION = 1000

export interface Times {
  /** The first time after `now`. */
  readonly next: number
  /** The last time at or before `now`, if `due` is one such time. */
  readonly latest: number
}

export const timesOf = (
  { cron: text, timeZone }: { readonly cron: string; readonly timeZone: string },
  now: number,
  due = now
): Result.Result<Times, InvalidInputError> =>
  Result.gen(function* () {
    const invalid = (problem: string) =>
      new InvalidInputError({ field: "cron", message: `Invalid cron expression: ${problem}` })
    if (typeof text !== "string" || text.length > LONGEST_EXPRESSION)
      return yield* Result.fail(invalid(`it must be text of at most ${LONGEST_EXPRESSION} characters`))
    const zone = yield* Result.fromOption(
      typeof timeZone === "string" ? DateTime.zoneMakeNamed(timeZone) : Option.none(),
      () => new InvalidInputError({ field: "timeZone", message: `"${timeZone}" is not the name of a time zone` })
    )
    const inUtc = yield* Result.mapError(Cron.parse(text, "UTC"), ({ input, message }) =>
      invalid(`${message}, in "${input}"`)
    )
    // When the clocks go back, what runs every hour must not rest for one, and what runs at a set hour must not run twice.
    const isHourly = inUtc.hours.size === 0 || inUtc.hours.size === 24
    const cron = Cron.make({ ...inUtc, tz: zone, onDstOverlap: isHourly ? "both" : "earlier" })
    return yield* Result.try({
      try: (): Times => {
        // The search for a day that never comes is some 25 times quicker in UTC.
        Cron.next(inUtc, now)
        const after = (time: number) => Cron.next(cron, time).getTime()
        return {
          next: after(now),
          latest: after(due) > now ? due : Math.max(due, Cron.prev(cron, now + 1).getTime())
        }
      },
      catch: () => invalid(`"${text}" names a day that never comes`)
    })
  })
