/**
 * All that other folders may use of `agent` beyond its public modules. It is not published.
 */
export { intercept } from "./internal/intercept.ts"
export { marksOf } from "./internal/marks.ts"
export { contentOf, salvage } from "./internal/reply.ts"
