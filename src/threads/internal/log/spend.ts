/**
 * A thread's budget spend, as a slot of its checkpoint.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Budget from "../../../control/Budget.ts"
import { accountOf, ledgerOf } from "../../../control/internal.ts"
import type { InvalidLimitError } from "../../../graph/GraphError.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { JsonValues } from "./format.ts"

export const SPEND_SLOT = "budget"

const Spend = Schema.Record(
  Schema.String,
  Schema.Struct({ spent: Schema.BigDecimalFromString, estimated: Schema.BigDecimalFromString })
)

/** Throws if the slot is damaged. */
const spendIn = (slots: JsonValues): typeof Spend.Type => Schema.decodeUnknownSync(Spend)(slots[SPEND_SLOT] ?? {})

export const spentIn = (slots: JsonValues): Readonly<Record<string, number>> =>
  Object.fromEntries(Object.entries(spendIn(slots)).map(([unit, { spent }]) => [unit, Unsafe.toNumber(spent)]))

/**
 * The thread's own budget, below the one in the context if there is one. What is reserved is stored as spent and
 * estimated, which is what it has become if the process dies.
 */
export const openBudget = Effect.fnUntraced(function* (
  limits: Budget.Amounts,
  slots: JsonValues,
  store: (spend: Schema.Json) => Effect.Effect<void>
): Effect.fn.Return<Budget.Service, InvalidLimitError> {
  const budget = yield* Budget.make(limits)
  const ledger = ledgerOf(budget)
  for (const [unit, stored] of Object.entries(spendIn(slots))) Object.assign(accountOf(ledger, unit), stored)
  ledger.save = Effect.suspend(() => {
    const accounts = [...ledger.accounts].map(([unit, { estimated, reserved, spent }]) => [
      unit,
      { spent: BigDecimal.sum(spent, reserved), estimated: BigDecimal.sum(estimated, reserved) }
    ])
    return store(Schema.encodeUnknownSync(Spend)(Object.fromEntries(accounts)))
  })
  return budget
})
