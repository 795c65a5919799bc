/**
 * All that other folders may use of `memory` beyond its public modules. It is not published.
 */
export { best, dot } from "./internal/ranking.ts"
export { makeService } from "./internal/service.ts"
export type {
  Address,
  Comparison,
  Condition,
  Occurrences,
  Row,
  Scored,
  Selection,
  Store,
  Unembedded,
  Write
} from "./internal/store.ts"
