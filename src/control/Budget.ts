/**
 * A budget limits what work may spend, in units such as tokens or money. Work starts only after its cost has been
 * reserved. Parallel branches, subgraphs, tools and nested runs all draw on the `Budget` in their context.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import type { InvalidLimitError } from "../graph/GraphError.ts"
import { memo } from "../graph/internal.ts"
import { Task } from "../graph/Task.ts"
import * as Unsafe from "../unsafe.ts"
import {
  accountOf,
  chargedFor,
  exact,
  type Exact,
  type Ledger,
  LedgerId,
  ledgerOf,
  makeLedger,
  post,
  save,
  shortfall
} from "./internal/ledger.ts"
import { restoreSpend, spendOf } from "./internal/spend.ts"

/** Amounts are added as exact decimals: three times `0.1` is `0.3`. */
export type Amount = number | BigDecimal.BigDecimal

/** Amounts by unit. Agents use the four named ones, and an application can add its own. */
export interface Amounts {
  readonly modelCalls?: Amount | undefined
  readonly toolCalls?: Amount | undefined
  readonly tokens?: Amount | undefined
  readonly money?: Amount | undefined
  readonly [unit: string]: Amount | undefined
}

/** The limit and the spend of one unit. */
export interface Usage {
  /** Absent for a unit that is only counted. */
  readonly limit: number | undefined
  readonly spent: number
  /** `spent`, before it is rounded to the nearest `number`. */
  readonly spentExactly: BigDecimal.BigDecimal
  /** The part of `spent` that was charged as reserved, because the true amount never became known. */
  readonly estimated: number
  /** Set aside for work that has not ended. */
  readonly reserved: number
}

/** A budget, to provide as the `Budget` service. This module's functions act on the one in their context. */
export interface Service {
  readonly [LedgerId]: unknown
}

/** The budget that the surrounding work draws on. */
export class Budget extends Context.Service<Budget, Service>()("effect-stategraph/Budget") {}

/** A reservation was refused, so its work did not start. The figures are those of the budget that fell short. */
export class BudgetExceededError extends Schema.TaggedError<BudgetExceededError>()("BudgetExceededError", {
  unit: Schema.String,
  limit: Schema.Finite,
  spent: Schema.Finite,
  reserved: Schema.Finite,
  asked: Schema.Finite,
  /** The key of the account that fell short, if it was one. An account counts what is reserved as spent. */
  account: Schema.optional(Schema.String)
}) {
  override get message(): string {
    return `The budget of ${this.limit} ${this.unit} cannot cover ${this.asked} more: ${this.spent} spent, ${this.reserved} reserved`
  }
}

/** The options of `make` and `layer`. */
export interface Options {
  /** What earlier runs have already spent. It counts against this budget only, not against its parent. */
  readonly spent?: Amounts | undefined
}

const { toNumber } = Unsafe

const withLedger = <A, E, R>(use: (ledger: Ledger) => Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Budget> =>
  Budget.use((budget) => use(ledgerOf(budget)))

/** A bad cost is the program's mistake, where a bad limit may be its user's. */
const costOf = (amounts: Amounts): Effect.Effect<Exact> => Effect.orDie(exact(amounts))

/**
 * Makes a budget with these limits. A unit without a limit is only counted, and a limit of zero allows nothing. If
 * there is already a `Budget` in the context, the new one is its child, and spending counts against both.
 */
export const make = Effect.fnUntraced(function* (
  limits: Amounts,
  options?: Options
): Effect.fn.Return<Service, InvalidLimitError> {
  const parent = Option.getOrUndefined(yield* Effect.serviceOption(Budget))
  const ledger = makeLedger(parent && ledgerOf(parent))
  for (const [unit, spent] of yield* exact(options?.spent ?? {})) accountOf(ledger, unit).spent = spent
  const budget = { [LedgerId]: ledger }
  yield* Effect.provideService(setLimits(limits), Budget, budget)
  return budget
})

/**
 * Provides a `Budget` with these limits. A unit without a limit is only counted. If there is already a `Budget` in the
 * context, spending counts against both.
 *
 * **Example** (Stopping an agent when its budget is spent)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Agent, Budget } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const agent = Agent.make()
 *
 * const program = Effect.gen(function* () {
 *   yield* agent.invoke({ messages: "Hello" })
 *   const error = yield* Effect.flip(agent.invoke({ messages: "Hello again" }))
 *   console.log(error._tag) // => BudgetExceededError
 * })
 *
 * const StandIn = TestModel.layer(() => "Hi!")
 * await Effect.runPromise(Effect.provide(program, [Budget.layer({ modelCalls: 1 }), StandIn]))
 * ```
 */
export const layer = (limits: Amounts, options?: Options): Layer.Layer<Budget, InvalidLimitError> =>
  Layer.effect(Budget, make(limits, options))

/**
 * Runs part of a node under limits of its own. The surrounding budget applies as well. The spend is stored with the
 * task under `key`, so no retry, pause or crash resets it.
 *
 * If these limits stop the work, it returns a failed `Result`. If a surrounding budget does, it fails as usual.
 *
 * **Example** (Allowing one node three searches)
 *
 * ```ts
 * import { Effect, Result, Schema } from "effect"
 * import { Budget, START, State, StateGraph } from "effect-stategraph"
 *
 * const search = Budget.spend({ searches: 1 }, Effect.succeed("a hit"))
 * const research = Budget.within("research", { searches: 3 }, Effect.forever(search))
 *
 * const graph = StateGraph.make(State.make({ ranOut: Schema.Boolean }))
 *   .addNode("research", () =>
 *     Effect.map(research, (result) => ({ ranOut: Result.isFailure(result) }))
 *   )
 *   .addEdge(START, "research")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({ ranOut: false }))) // => { ranOut: true }
 * ```
 */
export const within = Effect.fnUntraced(function* <A, E, R>(
  key: string,
  limits: Amounts,
  work: Effect.Effect<A, E, R>
): Effect.fn.Return<Result.Result<A, BudgetExceededError>, E | InvalidLimitError, Exclude<R, Budget> | Task> {
  const budget = yield* make(limits)
  const ledger = ledgerOf(budget)
  const kept = yield* memo(`budget ${key}`)
  if (kept.value !== undefined) restoreSpend(ledger, kept.value)
  ledger.save = Effect.suspend(() => kept.set(spendOf(ledger)))
  return yield* Effect.provideService(work, Budget, budget).pipe(
    Effect.matchCauseEffect({
      onSuccess: (value) => Effect.succeed(Result.succeed(value)),
      onFailure: (cause) => {
        const error = Cause.squash(cause)
        const isOwn = error instanceof BudgetExceededError && ledger.hasRefused
        return isOwn ? Effect.succeed(Result.fail(error)) : Effect.failCause(cause)
      }
    }),
    // A fiber that outlives the work must not write to a task that has ended.
    Effect.ensuring(Effect.sync(() => (ledger.save = Effect.void)))
  )
})

/** Changes the limits of the given units, and keeps what has been spent. A parent's limits stay as they are. */
export const setLimits = (limits: Amounts): Effect.Effect<void, InvalidLimitError, Budget> =>
  withLedger((ledger) =>
    Effect.map(exact(limits), (checked) => {
      for (const [unit, limit] of checked) accountOf(ledger, unit).limit = limit
    })
  )

/** Reads one unit's limit, and how much of it is spent and reserved. */
export const usage = (unit: string): Effect.Effect<Usage, never, Budget> =>
  withLedger((ledger) => {
    const { estimated, limit, reserved, spent } = accountOf(ledger, unit)
    return Effect.succeed({
      limit: limit && toNumber(limit),
      spent: toNumber(spent),
      spentExactly: spent,
      estimated: toNumber(estimated),
      reserved: toNumber(reserved)
    })
  })

/** Says whether a reservation would be granted now. It spends and reserves nothing. */
export const canAfford = (cost: Amounts): Effect.Effect<boolean, never, Budget> =>
  withLedger(
    Effect.fnUntraced(function* (ledger) {
      const asked = yield* costOf(cost)
      if (shortfall(ledger, asked) !== undefined) return false
      for (const { shared } of ledger.chain) if (shared && !(yield* shared.canAfford(asked))) return false
      return true
    })
  )

/** A reserved amount. It ends when `settle` is first called, or else when its Scope closes. */
export interface Reservation {
  /** Says that the work begins. From here on, a Scope that closes charges the reserved amount, as an estimate. */
  readonly start: Effect.Effect<void>
  /**
   * Charges the true amounts, even above the reservation. A unit that is left out is charged as reserved, and one that
   * is given as `undefined` is also marked as estimated.
   */
  readonly settle: (actual?: Amounts) => Effect.Effect<void>
}

/**
 * Reserves a cost, in all its units or in none. If the Scope closes before `start` is called, nothing is charged.
 * `spend` does all of this for a single Effect.
 *
 * **Example** (Reserving and settling by hand)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Budget } from "effect-stategraph"
 *
 * const program = Effect.gen(function* () {
 *   const reservation = yield* Budget.reserve({ credits: 8 })
 *   console.log(yield* Budget.canAfford({ credits: 5 })) // => false
 *   yield* reservation.start
 *   yield* reservation.settle({ credits: 3 })
 *   console.log(yield* Budget.canAfford({ credits: 5 })) // => true
 * })
 * await program.pipe(Effect.scoped, Effect.provide(Budget.layer({ credits: 10 })), Effect.runPromise)
 * ```
 */
export const reserve = (cost: Amounts): Effect.Effect<Reservation, BudgetExceededError, Budget | Scope.Scope> =>
  withLedger(
    Effect.fnUntraced(function* (ledger) {
      const held = yield* costOf(cost)
      const task = Option.getOrUndefined(yield* Effect.serviceOption(Task))
      // No yield between the check and the posting.
      const short = shortfall(ledger, held)
      if (short !== undefined) {
        short.ledger.hasRefused = true
        const { limit, reserved, spent } = short.account
        const figures = { limit: toNumber(limit!), spent: toNumber(spent), reserved: toNumber(reserved) }
        return yield* new BudgetExceededError({ unit: short.unit, ...figures, asked: toNumber(short.asked) })
      }
      const charged = chargedFor(ledger, task)
      post(charged, "reserved", held)

      const settlements: Array<(spent: Exact) => Effect.Effect<void>> = []
      let state: "held" | "started" | "ended" = "held"
      const end = (spent: Exact, estimated: Exact): Effect.Effect<void> => {
        if (state === "ended") return Effect.void
        state = "ended"
        post(charged, "reserved", held, -1)
        post(charged, "spent", spent)
        post(charged, "estimated", estimated)
        if (settlements.length === 0) return save(charged)
        return Effect.uninterruptible(
          Effect.andThen(
            Effect.forEach(settlements, (settle) => settle(spent)),
            save(charged)
          )
        )
      }
      yield* Effect.addFinalizer(() => (state === "started" ? end(held, held) : end(new Map(), new Map())))
      for (const { shared } of ledger.chain) {
        if (shared) settlements.push(yield* Effect.tapError(shared.reserve(held), () => end(new Map(), new Map())))
      }
      yield* save(charged)

      const settle = (actual: Amounts = {}) =>
        Effect.flatMap(costOf(actual), (known) => {
          const unknown = [...held].filter(([unit]) => Object.hasOwn(actual, unit) && !known.has(unit))
          return end(new Map([...held, ...known]), new Map(unknown))
        })
      const start = Effect.sync(() => {
        if (state === "held") state = "started"
      })
      return { start, settle }
    }, Effect.uninterruptible)
  )

/**
 * Runs `work` if the budget can cover `cost`, and charges for it. If the true cost is known only afterwards, pass
 * `actual` to compute it from the result. Work that fails or is interrupted is charged `cost`, as an estimate.
 *
 * **Example** (Reserving the most, and paying for what was used)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Budget } from "effect-stategraph"
 *
 * const search = Effect.succeed(["first hit", "second hit"])
 *
 * const program = Effect.gen(function* () {
 *   yield* Budget.spend({ credits: 5 }, search, (hits) => ({ credits: hits.length }))
 *   console.log((yield* Budget.usage("credits")).spent) // => 2
 * })
 * await Effect.runPromise(Effect.provide(program, Budget.layer({ credits: 10 })))
 * ```
 */
export const spend = <A, E, R>(
  cost: Amounts,
  work: Effect.Effect<A, E, R>,
  actual?: (result: A) => Amounts
): Effect.Effect<A, E | BudgetExceededError, R | Budget> =>
  Effect.scopedWith((scope) =>
    Effect.flatMap(Effect.provideService(reserve(cost), Scope.Scope, scope), ({ settle, start }) =>
      Effect.uninterruptibleMask((restore) =>
        Effect.tap(restore(Effect.andThen(start, work)), (result) => settle(actual?.(result)))
      )
    )
  )
