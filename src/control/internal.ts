/**
 * All that other folders may use of `control` beyond its public modules. It is not published.
 */
export { type Exact, exact, type Ledger, ledgerOf, makeLedger, type SharedBudget } from "./internal/ledger.ts"
export { parseSpend, restoreSpend, type Spend, spendOf } from "./internal/spend.ts"
