/**
 * Accounts, as records of the store. A reservation is stored as spent before its work starts, so a crash loses no spend,
 * and compare-and-set keeps two processes from granting the same amount.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Clock from "effect/Clock"
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import * as Hash from "effect/Hash"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { type Amounts, BudgetExceededError } from "../../control/Budget.ts"
import { exact, type Exact, type SharedBudget } from "../../control/internal.ts"
import { InvalidLimitError } from "../../graph/GraphError.ts"
import * as Unsafe from "../../unsafe.ts"
import type { AccountOptions, AccountState } from "../Account.ts"
import { type Service as Store, StoreError } from "../Store.ts"
import { abilityOf } from "./abilities.ts"
import { parser, printer } from "./log/envelope.ts"
import { checkId } from "./read/head.ts"

const KIND = "account"

/** How often a change is tried while other processes keep changing the account first. */
const MOST_TRIES = 200

/** Changes to one account from this process take turns, so that they do not defeat each other. Accounts share the locks. */
const LOCKS = 64

const Decimals = Schema.Record(Schema.String, Schema.BigDecimalFromString)

const AccountData = Schema.Struct({
  spent: Decimals,
  /** As the latest turn gave them. */
  limits: Decimals,
  period: Schema.optional(Schema.Literals(["day", "month"])),
  timeZone: Schema.String,
  /** Set with `setAccountLimits`. */
  overrides: Decimals,
  resetsAt: Schema.optional(Schema.Finite)
})
type AccountData = typeof AccountData.Type
type Terms = Pick<AccountData, "limits" | "period" | "timeZone">

const parse = parser(AccountData)
const print = printer(AccountData)

const ZERO = BigDecimal.fromBigInt(0n)
const EMPTY: AccountData = { spent: {}, limits: {}, timeZone: "UTC", overrides: {} }

const amountOf = (amounts: AccountData["spent"], unit: string) =>
  Object.hasOwn(amounts, unit) ? amounts[unit] : undefined

const endOfPeriod = ({ period, timeZone }: Terms, now: number): number | undefined => {
  const zoned = period && Option.getOrThrow(DateTime.makeZoned(now, { timeZone }))
  return (
    zoned &&
    DateTime.toEpochMillis(
      DateTime.startOf(DateTime.add(DateTime.startOf(zoned, period), { [`${period}s`]: 1 }), period)
    )
  )
}

/** The account as it is now, under these terms. A change of terms keeps the spend, and a slow clock never resets it. */
const current = (data: AccountData, terms: Terms, now: number): AccountData => {
  const isOver = data.resetsAt !== undefined && now >= data.resetsAt
  const keepsPeriod = !isOver && data.period === terms.period && data.timeZone === terms.timeZone
  const { limits, period, timeZone } = terms
  return {
    ...data,
    limits,
    period,
    timeZone,
    spent: isOver ? {} : data.spent,
    resetsAt: keepsPeriod ? data.resetsAt : endOfPeriod(terms, now)
  }
}

const added = (data: AccountData, amounts: Exact): AccountData => {
  const sums = [...amounts].map(([unit, amount]) => [
    unit,
    BigDecimal.max(ZERO, BigDecimal.sum(amountOf(data.spent, unit) ?? ZERO, amount))
  ])
  return { ...data, spent: { ...data.spent, ...Object.fromEntries(sums) } }
}

const refusalOf = (account: string, data: AccountData, cost: Exact): BudgetExceededError | undefined => {
  for (const [unit, asked] of cost) {
    const limit = amountOf(data.overrides, unit) ?? amountOf(data.limits, unit)
    const spent = amountOf(data.spent, unit) ?? ZERO
    if (limit !== undefined && BigDecimal.isGreaterThan(BigDecimal.sum(spent, asked), limit))
      return new BudgetExceededError({
        account,
        unit,
        ...Record.map({ limit, spent, asked }, Unsafe.toNumber),
        reserved: 0
      })
  }
  return undefined
}

const termsOf = Effect.fnUntraced(function* ({ key, limits, period, timeZone = "UTC" }: AccountOptions) {
  yield* checkId("account key", key)
  if (period !== undefined && period !== "day" && period !== "month")
    return yield* new InvalidLimitError({ option: "period", message: 'An account\'s period is "day" or "month"' })
  if (Option.isNone(DateTime.zoneMakeNamed(timeZone)))
    return yield* new InvalidLimitError({ option: "timeZone", message: `"${timeZone}" is not the name of a time zone` })
  return { limits: Object.fromEntries(yield* exact(limits)), period, timeZone } satisfies Terms
})

export const makeAccounts = (store: Store) => {
  const locks = Array.from({ length: LOCKS }, () => Unsafe.makeSemaphore(1))

  const load = Effect.fnUntraced(function* (key: string, terms?: Terms) {
    const record = Option.getOrUndefined(yield* (yield* abilityOf(store, "records", "An account")).get(KIND, key))
    const data = yield* Effect.try({
      try: () => (record === undefined ? EMPTY : parse(key, "its record", record.data)),
      catch: (cause) =>
        new StoreError({
          reason: (cause as StoreError).reason,
          message: `The record of account "${key}" cannot be read`,
          cause
        })
    })
    return { record, data: current(data, terms ?? data, yield* Clock.currentTimeMillis) }
  })

  /** Gives the account as it was just before the change. */
  const change = (key: string, terms: Terms | undefined, next: (data: AccountData) => AccountData) =>
    Effect.gen(function* () {
      const records = yield* abilityOf(store, "records", "An account")
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const { data, record } = yield* load(key, terms)
        const text = print(next(data))
        if (text === record?.data || (yield* records.set(KIND, key, record?.version ?? 0, text))) return data
      }
      return yield* new StoreError({
        reason: "unavailable",
        message: `Account "${key}" was changed by others ${MOST_TRIES} times in a row`
      })
    }).pipe(locks[Math.abs(Hash.string(key)) % LOCKS].withPermits(1))

  const stateOf = ({ limits, overrides, resetsAt, spent }: AccountData): AccountState => ({
    spent: Record.map(spent, Unsafe.toNumber),
    limits: Record.map({ ...limits, ...overrides }, Unsafe.toNumber),
    resetsAt
  })

  /** `fail` ends the turn, since no node gets to handle a store's failure. */
  const open = Effect.fnUntraced(function* (options: AccountOptions, fail: (error: StoreError) => void) {
    const { key } = options
    const terms = yield* termsOf(options)
    const stop = (error: StoreError) =>
      Effect.andThen(
        Effect.sync(() => fail(error)),
        Effect.interruptible(Effect.never)
      )

    const settle = (reserved: Exact, resetsAt: number | undefined, spent: Exact): Effect.Effect<void> => {
      const units = [...new Set([...reserved.keys(), ...spent.keys()])]
      const more = units.map(
        (unit) => [unit, BigDecimal.subtract(spent.get(unit) ?? ZERO, reserved.get(unit) ?? ZERO)] as const
      )
      if (more.every(([, amount]) => BigDecimal.isZero(amount))) return Effect.void
      // What was reserved in an earlier period is not given back to this one.
      const due = (data: AccountData) =>
        new Map(more.filter(([, amount]) => data.resetsAt === resetsAt || BigDecimal.isPositive(amount)))
      return Effect.match(
        change(key, terms, (data) => added(data, due(data))),
        { onFailure: fail, onSuccess: () => undefined }
      )
    }

    return {
      // A refusal stores the terms too, so that a reader of the account sees the limit that refused.
      reserve: (cost) =>
        change(key, terms, (data) => (refusalOf(key, data, cost) ? data : added(data, cost))).pipe(
          Effect.catchTag("StoreError", stop),
          Effect.flatMap((before) => {
            const refusal = refusalOf(key, before, cost)
            return refusal
              ? Effect.fail(refusal)
              : Effect.succeed((spent: Exact) => settle(cost, before.resetsAt, spent))
          })
        ),
      canAfford: (cost) =>
        Effect.catch(
          Effect.map(load(key, terms), ({ data }) => refusalOf(key, data, cost) === undefined),
          stop
        )
    } satisfies SharedBudget
  })

  return {
    open,
    read: (key: string) =>
      Effect.andThen(
        checkId("account key", key),
        Effect.map(load(key), ({ data }) => stateOf(data))
      ),
    setLimits: Effect.fnUntraced(function* (key: string, limits: Amounts) {
      yield* checkId("account key", key)
      const given = Object.fromEntries(yield* exact(limits))
      const kept = (data: AccountData) => Record.filter(data.overrides, (_, unit) => !Object.hasOwn(limits, unit))
      const withLimits = (data: AccountData): AccountData => ({ ...data, overrides: { ...kept(data), ...given } })
      return stateOf(withLimits(yield* change(key, undefined, withLimits)))
    })
  }
}

export type Accounts = ReturnType<typeof makeAccounts>
