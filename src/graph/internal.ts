/**
 * All that other folders may use of `graph` beyond its public modules. It is not published.
 */
export { abandon } from "./internal/abandon.ts"
export { type Address, childAddress, failedTask, idIn, locate } from "./internal/address.ts"
export { amend } from "./internal/amend.ts"
export {
  type Channel,
  channelOf,
  checkUpdate,
  type Codec,
  type SubgraphWrites,
  type Values
} from "./internal/channel.ts"
export {
  annotate,
  catchTagWith,
  type CauseAnnotation,
  checkpointOf,
  Checkpoints,
  isCheckpoint,
  pausedAt,
  readAnnotation,
  runStateOf,
  stoppedAt
} from "./internal/checkpoint.ts"
export { stateSchema } from "./internal/compile.ts"
export { type Definition, definitionOf, type Node, type Struct } from "./internal/definition.ts"
export { setDraft } from "./internal/draft.ts"
export { type Erased, foldEager, suspendEager } from "./internal/eager.ts"
export { execute, type Outcome, outputOf, partialStateOf, project, whenAborted } from "./internal/execute.ts"
export {
  type Child,
  childrenInUse,
  emptyFrame,
  type Frame,
  isQuestion,
  mapChildren,
  none,
  openBreakpoints,
  openQuestions,
  openWaits,
  type RunState,
  type TaskState,
  unfinished
} from "./internal/frame.ts"
export { freeze } from "./internal/freeze.ts"
export { attach, checkLimits, fromDefinition, streamOf, withOwnVisitLimit } from "./internal/graph.ts"
export { callName, childPath, childPrefix, GraphTypeId, randomId, renameInJoinKey, SUBGRAPH } from "./internal/ids.ts"
export type { Inbox } from "./internal/inbox.ts"
export {
  changeEntry,
  isRecordedResult,
  memo,
  onceAtEnd,
  onceSaving,
  jsonSchemaFor,
  progressOf,
  type Savings,
  wasPaused,
  withFirstName,
  withNewKeys
} from "./internal/journal.ts"
export { type Emit, type Level, setSlot, settled } from "./internal/live.ts"
export { toMermaid } from "./internal/mermaid.ts"
export { isPausing } from "./internal/pause.ts"
export { reduceAll } from "./internal/reduceAll.ts"
export type { Attachment, Progress, Seam } from "./internal/seam.ts"
export { begin, checkAnswers, checkLimit, edit, resume } from "./internal/start.ts"
export { stopOnce } from "./internal/stopOnce.ts"
export { analyze } from "./internal/topology.ts"
export { findCycle, label, LENGTH, TOGETHER } from "./internal/trail.ts"
export { builtInName, checksOf, inPlaceOf, type Parsed, type Parsers, schemaOf } from "./internal/value/ast.ts"
export {
  exactCodec,
  exactParsers,
  guarded,
  messageOf,
  orThrow,
  type Substitute,
  withinDepth
} from "./internal/value/exact.ts"
export { freezeAndWitness, isUnchanged, type Witness, witnessesOf } from "./internal/value/mutable.ts"
export { cloneJson, isReference, isTooDeep, TOO_DEEP } from "./internal/value/parts.ts"
export { decodeUntyped, encodeUntyped } from "./internal/value/untyped.ts"
export {
  decodeWrite,
  encodeWrite,
  joinWrites,
  overwritingParent,
  previewWrite,
  schemasOf,
  snapshotGiven,
  withEachInput,
  writesForParent
} from "./internal/writes.ts"
export { failSpan, genAiSpan, markAsAgent, markStopped, RUN_ATTRIBUTE } from "./internal/telemetry.ts"
