/**
 * What a ledger has spent, as JSON for a store.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Schema from "effect/Schema"
import { accountOf, type Ledger } from "./ledger.ts"

const Spend = Schema.Record(
  Schema.String,
  Schema.Struct({ spent: Schema.BigDecimalFromString, estimated: Schema.BigDecimalFromString })
)

export type Spend = typeof Spend.Type

/** A thread's total is read at every step, and most of its parts have not changed since the last. */
const parsed = new WeakMap<object, Spend>()

/** Throws if the JSON is damaged. */
export const parseSpend = (json: Schema.Json): Spend => {
  const spend = parsed.get(json as object) ?? Schema.decodeUnknownSync(Spend)(json)
  parsed.set(json as object, spend)
  return spend
}

/** What is reserved is stored as spent and estimated, which is what it has become if the process dies. */
export const spendOf = ({ accounts }: Ledger): Schema.Json =>
  Schema.encodeUnknownSync(Spend)(
    Object.fromEntries(
      [...accounts].map(([unit, { estimated, reserved, spent }]) => [
        unit,
        { spent: BigDecimal.sum(spent, reserved), estimated: BigDecimal.sum(estimated, reserved) }
      ])
    )
  )

/** Adds a stored spend to this ledger alone, since those above it keep their own record. */
export const restoreSpend = (ledger: Ledger, json: Schema.Json): void => {
  for (const [unit, { estimated, spent }] of Object.entries(parseSpend(json))) {
    const account = accountOf(ledger, unit)
    account.spent = BigDecimal.sum(account.spent, spent)
    account.estimated = BigDecimal.sum(account.estimated, estimated)
  }
}
