import { expect, it } from "@effect/vitest"
import { Effect, Schedule, Schema } from "effect"
import { Task } from "effect-stategraph"
import { single } from "./fixtures.ts"

/** Pays, ends as `after` does, and is retried once. Gives how the run ended, and the number of payments. */
const payThen = (after, options?) =>
  Effect.gen(function* () {
    let paid = 0
    const pay = Task.once("pay", Schema.Int, () => Effect.suspend(() => (paid++, after)), options)
    const ended = yield* Effect.flip(single(() => Effect.asVoid(pay), { retry: Schedule.recurs(1) }).invoke({}))
    return [ended.questions?.[0].kind ?? ended._tag ?? ended, paid]
  })

const timesOut = Effect.timeout(Effect.never, 1)

it.live("does not repeat a side effect that timed out, unless it is repeatable", () =>
  Effect.gen(function* () {
    expect(yield* payThen(timesOut)).toEqual(["unknown-outcome", 1])
    expect(yield* payThen(timesOut, { repeatable: true })).toEqual(["TimeoutError", 2])
  })
)

it.live("repeats a side effect after a typed error, except one that unknownWhen names", () =>
  Effect.gen(function* () {
    const options = { unknownWhen: (error) => error === "lost" }
    expect(yield* payThen(Effect.fail("declined"), options)).toEqual(["declined", 2])
    expect(yield* payThen(Effect.fail("lost"), options)).toEqual(["unknown-outcome", 1])
    expect(yield* payThen(timesOut, options)).toEqual(["unknown-outcome", 1])
  })
)

it.live("does not repeat a side effect whose result does not fit its Schema", () =>
  Effect.gen(function* () {
    expect(yield* payThen(Effect.succeed(0.5))).toEqual(["InvalidUpdateError", 1])
  })
)
