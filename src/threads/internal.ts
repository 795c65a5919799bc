/**
 * All that other folders may use of `threads` beyond its public modules. It is not published.
 */
export { abilityOf } from "./internal/abilities.ts"
export { nodesCommittedBy, onlyEndsTurn, recordsResult } from "./internal/describe.ts"
export { type Host, makeHost, millisOf } from "./internal/host.ts"
export { hash } from "./internal/log/hash.ts"
export { stateField, updateField } from "./internal/log/codecs.ts"
export { decodeRunState } from "./internal/log/decode.ts"
export { encodeFrame, encodeUpdate } from "./internal/log/encode.ts"
export { checkpointIn, endingOf, Guard, isGuard, OutOfSteps, restore, restoreError } from "./internal/log/ending.ts"
export { parser, printer, seal } from "./internal/log/envelope.ts"
export {
  type Description,
  ErrorData,
  Json,
  LimitsData,
  parseDescription,
  STATUSES,
  Values,
  WholeRun
} from "./internal/log/format.ts"
export { applyFrame, printFrame } from "./internal/log/frames.ts"
export { type Moment, replay, type Stored } from "./internal/log/replay.ts"
export { spentByPathIn, spentIn, spentUnder } from "./internal/log/spend.ts"
export { makeMemory } from "./internal/memory.ts"
export {
  asValue as asMetadataValue,
  changed as changedMetadata,
  checkMetadata,
  matches as matchesMetadata,
  otherMetadata
} from "./internal/metadata.ts"
export type { Backend } from "./internal/operations/backend.ts"
export { cancel } from "./internal/operations/cancel.ts"
export { LIVE_BUFFER, type LiveTurn, makeReader, PAGE } from "./internal/operations/follow.ts"
export { makeLocal, orphans } from "./internal/operations/local.ts"
export { whileAt } from "./internal/operations/maintain.ts"
export { isStored, latestTurn } from "./internal/operations/repeat.ts"
export { Internals, makeService, pageSize, type WithInternals } from "./internal/operations/service.ts"
export { Queued, type Resume } from "./internal/queued.ts"
export { findArrival } from "./internal/read/arrival.ts"
export {
  checkId,
  headOf,
  isOrphaned,
  metaOf,
  type ReadError,
  readThread,
  readUnleased,
  type Replayed,
  summaryOf
} from "./internal/read/head.ts"
export { between, checkpointAt, history } from "./internal/read/history.ts"
export { readItems } from "./internal/read/inbox.ts"
export { reading, readLog } from "./internal/read/log.ts"
export { checkpointsOfSnapshots, movedOn, positionIn, positionOf } from "./internal/read/position.ts"
export { failureOf, renderStep } from "./internal/read/steps.ts"
export { POLL } from "./internal/read/watch.ts"
export { keyOf, type Spec, specOf, ThreadsTypeId } from "./internal/spec.ts"
export { report } from "./internal/telemetry.ts"
export { Backlog } from "./internal/turn/backlog.ts"
export { isBusy } from "./internal/turn/lease.ts"
export { CANCELLED, From, IfAt, RepeatOnly, type TurnRequest } from "./internal/turn/request.ts"
export { type BriefEvent, type Listener, Turn } from "./internal/turn/running.ts"
