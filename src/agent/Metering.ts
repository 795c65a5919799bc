/**
 * Charges model calls to the `Budget`, and counts them on the spans around them. `ModelNode` exports the Layer.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Budget from "../control/Budget.ts"
import { InvalidLimitError } from "../graph/GraphError.ts"
import * as Unsafe from "../unsafe.ts"
import { type Gate, intercept, type Watcher } from "./internal/intercept.ts"
import { addToSpans } from "./internal/spanUsage.ts"
import { estimateInput } from "./internal/tokens.ts"
import { type BilledTokens, billedTokens, isCount } from "./internal/usage.ts"

/** The options of `layerBudget`. */
export interface BudgetOptions {
  /** The price of a million tokens, in the unit of the budget's `money`. */
  readonly prices?:
    | {
        readonly input: Budget.Amount
        /** Reasoning tokens count as output. */
        readonly output: Budget.Amount
        /** For input that the provider read from its prompt cache. `input` by default. */
        readonly cacheRead?: Budget.Amount | undefined
        /** For input that the provider wrote to its prompt cache: the whole price, not the surcharge. `input` by default. */
        readonly cacheWrite?: Budget.Amount | undefined
      }
    | undefined
  /**
   * The output tokens to reserve for each call. Set it to the model's maximum, and output can never exceed the budget.
   * 0 by default.
   */
  readonly outputTokens?: number | undefined
}

/** Wrapping copies it, so a model that has it is charged somewhere inside. */
const METERED = "~effect-stategraph/metered"

const MODULE = "effect-stategraph/Budget"

const meteringError = (reason: AiError.AiErrorReason): AiError.AiError =>
  AiError.make({ module: MODULE, method: "reserve", reason })

/** A model can only fail with an `AiError`, so a spent budget travels inside one. */
const toAiError = ({
  account,
  asked,
  limit,
  message,
  reserved,
  spent,
  unit
}: Budget.BudgetExceededError): AiError.AiError =>
  meteringError(
    new AiError.UnknownError({
      description: message,
      metadata: { budget: { unit, limit, spent, reserved, asked, ...(account !== undefined && { account }) } }
    })
  )

const BudgetMetadata = Schema.Struct({
  budget: Schema.Struct({
    unit: Schema.String,
    limit: Schema.Finite,
    spent: Schema.Finite,
    reserved: Schema.Finite,
    asked: Schema.Finite,
    account: Schema.optionalKey(Schema.String)
  })
})

/**
 * A model can only fail with an `AiError`, so a call that the budget refuses fails with one too. This function turns
 * that error into its `BudgetExceededError`, and returns any other error unchanged. The agent's nodes do so themselves.
 * In a node of your own, use `Effect.mapError(ModelNode.budgetError)`.
 */
export const budgetError = <E>(error: E): E | Budget.BudgetExceededError => {
  if (!AiError.isAiError(error) || error.module !== MODULE || error.reason._tag !== "UnknownError") return error
  const metadata: unknown = error.reason.metadata
  return Schema.is(BudgetMetadata)(metadata) ? new Budget.BudgetExceededError(metadata.budget) : error
}

const decimal = (amount: Budget.Amount): BigDecimal.BigDecimal =>
  typeof amount === "number" ? Unsafe.toDecimal(amount) : amount

const charge = (tokens: number, perMillion: Budget.Amount): BigDecimal.BigDecimal =>
  BigDecimal.multiply(BigDecimal.make(BigInt(tokens), 6), decimal(perMillion))

const costOf = (
  { cacheRead, cacheWrite, input, output }: BilledTokens,
  prices: BudgetOptions["prices"]
): { readonly tokens: number; readonly money?: BigDecimal.BigDecimal } => ({
  tokens: input + output,
  ...(prices && {
    money: BigDecimal.sumAll([
      charge(input - cacheRead - cacheWrite, prices.input),
      charge(cacheRead, prices.cacheRead ?? prices.input),
      charge(cacheWrite, prices.cacheWrite ?? prices.input),
      charge(output, prices.output)
    ])
  })
})

/** Nobody knows beforehand what the cache will do, so the input is reserved at the dearer of its two uncached prices. */
const costToReserve = (input: number, output: number, prices: BudgetOptions["prices"]): Budget.Amounts => {
  const writingIsDearer =
    prices?.cacheWrite !== undefined && BigDecimal.isGreaterThan(decimal(prices.cacheWrite), decimal(prices.input))
  return costOf({ input, cacheRead: 0, cacheWrite: writingIsDearer ? input : 0, output }, prices)
}

const NO_TOKENS: BilledTokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }

const gate =
  ({ outputTokens = 0, prices }: BudgetOptions, fallbackBudget: Option.Option<Budget.Service>): Gate =>
  (prompt) =>
    Effect.gen(function* () {
      const count: Watcher["onReply"] = (usage, parts) =>
        Unsafe.withFiber((fiber) => {
          const tokens = Unsafe.isTraced(fiber) ? billedTokens(usage, parts) : undefined
          return tokens ? addToSpans(tokens, costOf(tokens, prices).money) : Effect.void
        })
      // The caller's budget comes first: on a thread it is the thread's own.
      const budget = Option.orElse(yield* Effect.serviceOption(Budget.Budget), () => fallbackBudget)
      if (Option.isNone(budget)) return { onReply: count }
      const charged = Effect.provideService(Budget.Budget, budget.value)
      if (prices === undefined && !(yield* charged(Budget.canAfford({ money: Number.MAX_SAFE_INTEGER })))) {
        const description = "The budget limits money, but the model has no prices. Give them to ModelNode.layerBudget"
        return yield* meteringError(new AiError.InvalidUserInputError({ description }))
      }
      const reservation = yield* Effect.mapError(
        charged(Budget.reserve({ modelCalls: 1, ...costToReserve(estimateInput(prompt), outputTokens, prices) })),
        toAiError
      )
      yield* reservation.start
      return {
        onReply: (usage, parts) => {
          const tokens = billedTokens(usage, parts)
          const cost = tokens ? costOf(tokens, prices) : { tokens: undefined, money: undefined }
          return Effect.andThen(count(usage, parts), reservation.settle(cost))
        },
        // It still counts as a model call, so that a limit on calls ends a loop of refusals.
        onRefusal: Effect.suspend(() => reservation.settle(costOf(NO_TOKENS, prices)))
      }
    })

const wrap = (
  model: LanguageModel.LanguageModel,
  options: BudgetOptions,
  fallbackBudget: Option.Option<Budget.Service>
): LanguageModel.LanguageModel => Object.assign(intercept(model, gate(options, fallbackBudget)), { [METERED]: true })

/**
 * The model, charged to the caller's budget if it is not charged already.
 *
 * @internal
 */
export const metered = (model: LanguageModel.LanguageModel): LanguageModel.LanguageModel =>
  METERED in model ? model : wrap(model, {}, Option.none())

/**
 * Wraps a `LanguageModel` so that its calls are charged to the caller's `Budget`. Each call reserves an estimate first,
 * and is then charged the usage that the provider reports.
 *
 * A request that the provider refuses costs no tokens. A call that reports no usage, fails in another way or is cut off
 * is charged what it reserved, as an estimate.
 *
 * **Example** (Charging a model's tokens as money)
 *
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Agent, Budget, ModelNode } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const StandIn = TestModel.layer([{ text: "Hi!", usage: { inputTokens: 1000, outputTokens: 100 } }])
 * const Model = Layer.provide(ModelNode.layerBudget({ prices: { input: 3, output: 15 } }), StandIn)
 *
 * const program = Effect.gen(function* () {
 *   yield* Agent.make().invoke({ messages: "Hello" })
 *   console.log((yield* Budget.usage("money")).spent) // => 0.0045
 * })
 * await Effect.runPromise(Effect.provide(program, [Model, Budget.layer({ money: 1 })]))
 * ```
 */
export const layerBudget = (
  options: BudgetOptions = {}
): Layer.Layer<LanguageModel.LanguageModel, InvalidLimitError, LanguageModel.LanguageModel> =>
  Layer.effect(
    LanguageModel.LanguageModel,
    Effect.gen(function* () {
      const { outputTokens = 0, prices } = options
      if (!isCount(outputTokens))
        return yield* new InvalidLimitError({
          option: "outputTokens",
          message: "outputTokens must be a whole number, and not negative"
        })
      // A budget refuses the same amounts that make no price.
      if (prices)
        yield* Budget.make({
          "prices.input": prices.input ?? NaN,
          "prices.output": prices.output ?? NaN,
          "prices.cacheRead": prices.cacheRead,
          "prices.cacheWrite": prices.cacheWrite
        })
      return wrap(yield* LanguageModel.LanguageModel, options, yield* Effect.serviceOption(Budget.Budget))
    })
  )
