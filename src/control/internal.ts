/**
 * All that other folders may use of `control` beyond its public modules. It is not published.
 */
export { accountOf, exact, ledgerOf } from "./internal/ledger.ts"
