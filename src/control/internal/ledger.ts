/**
 * The arithmetic of a budget. Every change is synchronous, which makes it atomic across fibers.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import { InvalidLimitError } from "../../graph/GraphError.ts"
import type { Info } from "../../graph/Task.ts"
import * as Unsafe from "../../unsafe.ts"
import type { BudgetExceededError } from "../Budget.ts"

export type Decimal = BigDecimal.BigDecimal

/** Checked amounts, by unit. */
export type Exact = ReadonlyMap<string, Decimal>

export interface Account {
  limit: Decimal | undefined
  spent: Decimal
  reserved: Decimal
  /** The part of `spent` that nobody has confirmed. */
  estimated: Decimal
}

/** A budget that other processes draw on too, so that asking it takes time. */
export interface SharedBudget {
  /** Sets a cost aside, and gives the way to settle it at what was spent. */
  readonly reserve: (cost: Exact) => Effect.Effect<(spent: Exact) => Effect.Effect<void>, BudgetExceededError>
  readonly canAfford: (cost: Exact) => Effect.Effect<boolean>
}

export interface Ledger {
  readonly accounts: Map<string, Account>
  /** This ledger and all that it draws on. */
  readonly chain: ReadonlyArray<Ledger>
  /** Stores the accounts, where they outlive the process. */
  save: Effect.Effect<void>
  /** Gives the ledger that counts this task's part of the spend, where the spend is kept by path. */
  shareOf?: (task: Info | undefined) => Ledger
  shared?: SharedBudget | undefined
  /** One of its own limits has refused a reservation. */
  hasRefused: boolean
}

const ZERO = BigDecimal.fromBigInt(0n)

const loosely = (unit: string): string => unit.toLowerCase().replace(/[^a-z0-9]|s$/g, "")

/** A number stands for the decimal that it prints as, so 0.1 is one tenth. */
const decimalOf = (amount: unknown): Decimal | undefined => {
  // Errors and usage report numbers, so an amount must have one.
  if (BigDecimal.isBigDecimal(amount)) return Number.isFinite(Unsafe.toNumber(amount)) ? amount : undefined
  if (typeof amount !== "number") return undefined
  return Number.isSafeInteger(amount)
    ? BigDecimal.fromBigInt(BigInt(amount))
    : Option.getOrUndefined(BigDecimal.fromNumber(amount))
}

/** The units that agents charge. A limit on a near miss of one would limit nothing. */
const UNITS = new Map(["modelCalls", "toolCalls", "tokens", "money"].map((unit) => [loosely(unit), unit]))

export const exact = (amounts: Readonly<Record<string, unknown>>): Effect.Effect<Exact, InvalidLimitError> => {
  const checked = new Map<string, Decimal>()
  for (const [unit, amount] of Object.entries(amounts)) {
    if (amount === undefined) continue
    const meant = UNITS.get(loosely(unit)) ?? unit
    if (meant !== unit)
      return Effect.fail(new InvalidLimitError({ option: unit, message: `Spell the unit "${unit}" as "${meant}"` }))
    const decimal = decimalOf(amount)
    if (decimal === undefined || BigDecimal.isNegative(decimal)) {
      const message = `An amount of ${unit} must be finite and not negative, but is ${Formatter.format(amount)}`
      return Effect.fail(new InvalidLimitError({ option: unit, message }))
    }
    checked.set(unit, decimal)
  }
  return Effect.succeed(checked)
}

export const makeLedger = (parent: Ledger | undefined): Ledger => {
  const chain: Array<Ledger> = []
  const ledger: Ledger = { accounts: new Map(), chain, save: Effect.void, hasRefused: false }
  chain.push(ledger, ...(parent?.chain ?? []))
  return ledger
}

export const accountOf = ({ accounts }: Ledger, unit: string): Account => {
  if (!accounts.has(unit)) accounts.set(unit, { limit: undefined, spent: ZERO, reserved: ZERO, estimated: ZERO })
  return accounts.get(unit)!
}

/** The first account, here or above, that cannot cover its share. */
export const shortfall = (
  ledger: Ledger,
  asked: Exact
): { ledger: Ledger; unit: string; account: Account; asked: Decimal } | undefined => {
  for (const level of ledger.chain) {
    for (const [unit, amount] of asked) {
      const account = level.accounts.get(unit)
      if (account?.limit === undefined) continue
      const total = BigDecimal.sum(BigDecimal.sum(account.spent, account.reserved), amount)
      if (BigDecimal.isGreaterThan(total, account.limit)) return { ledger: level, unit, account, asked: amount }
    }
  }
  return undefined
}

/** The ledgers that a task's work is charged to: this one, those above it, and the task's share of each. */
export const chargedFor = ({ chain }: Ledger, task: Info | undefined): ReadonlyArray<Ledger> =>
  chain.flatMap((level) => (level.shareOf ? [level, level.shareOf(task)] : level))

/** Adds amounts to one column of each ledger, or takes them off it. */
export const post = (
  ledgers: ReadonlyArray<Ledger>,
  column: "spent" | "reserved" | "estimated",
  amounts: Exact,
  sign: 1 | -1 = 1
): void => {
  for (const level of ledgers) {
    for (const [unit, amount] of amounts) {
      const account = accountOf(level, unit)
      account[column] = (sign === 1 ? BigDecimal.sum : BigDecimal.subtract)(account[column], amount)
    }
  }
}

export const save = (ledgers: ReadonlyArray<Ledger>): Effect.Effect<void> =>
  Effect.forEach(ledgers, (level) => level.save, { discard: true })

export const LedgerId = "~effect-stategraph/Budget"

export const ledgerOf = (budget: { readonly [LedgerId]: unknown }): Ledger => budget[LedgerId] as Ledger
