/** What a scenario is, and how one run of it is judged. */
import { Cause, Effect, Exit, Random } from "effect"
import { Budget } from "effect-stategraph"
import type { LanguageModel } from "effect/ai"

/** What one run may spend. */
export const LIMITS = { modelCalls: 10, toolCalls: 8, tokens: 12_000 }

export interface Scenario {
  readonly name: string
  readonly streams: boolean
  /**
   * Draws its task from `Random`. Gives `undefined` for a correct result, and otherwise says what the model got wrong.
   * What must hold whatever the model says is asserted, and so is a defect.
   */
  readonly run: (
    stream: boolean
  ) => Effect.Effect<string | undefined, { readonly _tag: string }, LanguageModel.LanguageModel | Budget.Budget>
}

export interface Outcome {
  /** The model is to blame for `wrong` and `error`, and the library for `broken`. */
  readonly ending: "correct" | "wrong" | "error" | "broken"
  readonly detail: string
}

export const pick = <A>(choices: ReadonlyArray<A>): Effect.Effect<A> =>
  Effect.map(Random.nextIntBetween(0, choices.length - 1), (index) => choices[index])

const outcomeOf = (exit: Exit.Exit<string | undefined, { readonly _tag: string }>): Outcome => {
  if (Exit.isSuccess(exit))
    return exit.value === undefined ? { ending: "correct", detail: "" } : { ending: "wrong", detail: exit.value }
  const error = Cause.squash(exit.cause)
  return exit.cause.reasons.every(Cause.isFailReason) && error instanceof Error && "_tag" in error
    ? { ending: "error", detail: `${String(error._tag)}: ${error.message}` }
    : { ending: "broken", detail: Cause.pretty(exit.cause) }
}

/** Runs a scenario once, on a budget of its own. */
export const attempt = Effect.fnUntraced(
  function* (scenario: Scenario, seed: number, stream: boolean) {
    const outcome = outcomeOf(yield* Effect.exit(Random.withSeed(scenario.run(stream), `${scenario.name} ${seed}`)))
    for (const [unit, limit] of Object.entries(LIMITS)) {
      const { spent } = yield* Budget.usage(unit)
      if (spent > limit) return { ending: "broken", detail: `It spent ${spent} ${unit} of ${limit}` } satisfies Outcome
    }
    return outcome
  },
  Effect.provide(Budget.layer(LIMITS), { local: true }),
  Effect.orDie
)
