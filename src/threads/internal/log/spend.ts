/**
 * A thread's budget spend, as slots of its checkpoint: one for each path, so that a charge stores only its own path.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import * as Budget from "../../../control/Budget.ts"
import {
  type Ledger,
  ledgerOf,
  makeLedger,
  parseSpend,
  restoreSpend,
  type SharedBudget,
  type Spend,
  spendOf
} from "../../../control/internal.ts"
import type { InvalidLimitError } from "../../../graph/GraphError.ts"
import { none, type RunState } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { PathSpend } from "../../Service.ts"
import type { JsonValues } from "./format.ts"

/** The slot of the top graph. Version 1 kept all of a thread's spend in it. */
const TOP = "budget"

/** Keys that are made from data would add paths for as long as the thread lives. */
const MOST_PATHS = 1000

const slotOf = (path: ReadonlyArray<string>): string => (path.length === 0 ? TOP : TOP + JSON.stringify(path))

const pathOf = (slot: string): ReadonlyArray<string> => (slot === TOP ? none : JSON.parse(slot.slice(TOP.length)))

const spendSlots = (slots: JsonValues) => Object.entries(slots).filter(([slot]) => slot.startsWith(TOP))

const totalOf = (spends: ReadonlyArray<Spend>): Readonly<Record<string, number>> => {
  const totals = new Map<string, BigDecimal.BigDecimal>()
  for (const [unit, { spent }] of spends.flatMap((spend) => Object.entries(spend)))
    totals.set(unit, totals.has(unit) ? BigDecimal.sum(totals.get(unit)!, spent) : spent)
  return Record.map(Object.fromEntries(totals), Unsafe.toNumber)
}

/** Throws if a slot is damaged. */
export const spentIn = (slots: JsonValues): Readonly<Record<string, number>> =>
  totalOf(spendSlots(slots).map(([, json]) => parseSpend(json)))

/** What a graph has spent, with the graphs below it. */
export const spentUnder = (slots: JsonValues, path: ReadonlyArray<string>): Readonly<Record<string, number>> => {
  // Without its closing bracket, a path's slot starts those of the paths below it.
  const start = path.length === 0 ? TOP : slotOf(path).slice(0, -1)
  return totalOf(spendSlots(slots).flatMap(([slot, json]) => (slot.startsWith(start) ? [parseSpend(json)] : [])))
}

export const spentByPathIn = (slots: JsonValues): ReadonlyArray<PathSpend> =>
  spendSlots(slots)
    .map(([slot, json]) => ({ path: pathOf(slot), spent: totalOf([parseSpend(json)]) }))
    .sort((a, b) => (a.path.join("\0") < b.path.join("\0") ? -1 : 1))

/** The thread's own budget, below the one in the context if there is one. */
export const openBudget = Effect.fnUntraced(function* (
  limits: Budget.Amounts,
  { runId, slots }: RunState,
  store: (slot: string, spend: Schema.Json) => Effect.Effect<void>,
  account: SharedBudget | undefined
): Effect.fn.Return<Budget.Service, InvalidLimitError> {
  const budget = yield* Budget.make(limits)
  const ledger = ledgerOf(budget)
  ledger.shared = account
  const shares = new Map<string, Ledger>()
  const addShare = (slot: string): Ledger => {
    const share = makeLedger(undefined)
    share.save = Effect.suspend(() => store(slot, spendOf(share)))
    shares.set(slot, share)
    return share
  }
  const shareAt = (path: ReadonlyArray<string>): Ledger =>
    shares.get(slotOf(path)) ??
    (shares.size < MOST_PATHS || path.length === 0 ? addShare(slotOf(path)) : shareAt(path.slice(0, -1)))

  for (const [slot, json] of spendSlots(slots)) {
    restoreSpend(ledger, json)
    restoreSpend(addShare(slot), json)
  }
  // The paths of a run that a node has started with `invoke` are not this thread's.
  ledger.shareOf = (task) => shareAt(task?.runId === runId ? task.path : none)
  return budget
})
