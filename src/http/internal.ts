/**
 * All that other folders may use of `http` beyond its public modules. It is not published.
 */
export { checkBody, MAX_BODY_BYTES, MAX_BODY_DEPTH } from "./internal/body.ts"
