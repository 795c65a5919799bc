/**
 * All that other folders may use of `threads` beyond its public modules. It is not published.
 */
export { type Host, makeHost, millisOf } from "./internal/host.ts"
export { stateField, updateField } from "./internal/log/codecs.ts"
export { decodeRunState } from "./internal/log/decode.ts"
export { encodeFrame, encodeUpdate } from "./internal/log/encode.ts"
export { checkpointIn, endingOf, Guard, isGuard, OutOfSteps, restore, restoreError } from "./internal/log/ending.ts"
export {
  type Description,
  ErrorData,
  FORMAT,
  FrameJson,
  LimitsData,
  parseDescription,
  parser,
  STATUSES,
  Values
} from "./internal/log/format.ts"
export { toJson } from "./internal/log/json.ts"
export { applyFrame, type Stored, type StoredFrame } from "./internal/log/replay.ts"
export { spentIn } from "./internal/log/spend.ts"
export { makeMemory } from "./internal/memory.ts"
export { cancel } from "./internal/operations/cancel.ts"
export { LIVE_BUFFER, PAGE, POLL } from "./internal/operations/follow.ts"
export { makeLocal, orphans } from "./internal/operations/local.ts"
export { isStored, latestTurn } from "./internal/operations/repeat.ts"
export { type Backend, makeService, pageSize } from "./internal/operations/service.ts"
export { checkId, headOf, isOrphaned, type ReadError, reading, readUnleased, summaryOf } from "./internal/read/head.ts"
export { between, checkpointAt, history, renderStep } from "./internal/read/history.ts"
export { keyOf, type Spec, specOf, ThreadsTypeId } from "./internal/spec.ts"
export { report } from "./internal/telemetry.ts"
export { isBusy } from "./internal/turn/lease.ts"
export { CANCELLED, RepeatOnly, type TurnRequest } from "./internal/turn/request.ts"
export { type Listener, Turn } from "./internal/turn/running.ts"
