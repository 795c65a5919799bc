/**
 * All that other folders may use of `memory` beyond its public modules. It is not published.
 */
export { hashOf } from "./internal/hash.ts"
export { best, dot } from "./internal/ranking.ts"
export { makeService } from "./internal/service.ts"
export type {
  Address,
  Comparison,
  Condition,
  Row,
  Scored,
  Selection,
  Store,
  Unembedded,
  Write
} from "./internal/store.ts"
export { termsOf } from "./internal/terms.ts"
