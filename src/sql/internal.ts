/**
 * All that other folders may use of `sql` beyond its public modules. It is not published.
 */
export { type Client, postgres, sqlite } from "./internal/clients.ts"
export { storeError } from "./internal/errors.ts"
export { NEWEST_TABLES, tablesVersion } from "./internal/migrations.ts"
export { type Listed, originOf, overview, type Overview } from "./internal/overview.ts"
export { makeStore } from "./internal/store.ts"
