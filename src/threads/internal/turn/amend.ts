/**
 * The turn of an edit that keeps the pending work. It runs no node, and is one write, so a crash leaves all of it or none.
 */
import * as Effect from "effect/Effect"
import { amend, checkpointOf, type Outcome, partialStateOf } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { restore } from "../log/ending.ts"
import type { Loaded } from "../read/head.ts"
import { stepOf } from "../read/steps.ts"
import { Appender } from "./appender.ts"
import { underContext } from "./context.ts"
import { type Amend, wakeTimeOf } from "./decide.ts"
import { noteLostAnswers } from "./lostAnswers.ts"
import type { Controls } from "./run.ts"
import type { LogWriter } from "./writer.ts"

export const amendAndClose = Effect.fnUntraced(function* (
  host: Host,
  writer: LogWriter,
  loaded: Loaded,
  { as, requestId, status, turn, update }: Amend,
  controls: Controls
): Effect.fn.Return<Outcome, unknown> {
  const { spec } = host
  const { definition } = spec
  const log = new Appender(spec, writer, loaded.stored)
  const frame = yield* underContext(host, writer.head.id, log.context, () =>
    Effect.flatMap(amend(definition, loaded.runState.frame, as, update), (amended) =>
      Effect.map(partialStateOf(definition, amended), (partialState) => ({ ...amended, partialState }))
    )
  )
  // The run keeps its id, and so its question ids and idempotency keys.
  const runState = { ...loaded.runState, frame }
  const data = yield* Effect.try({
    try: () => log.full(runState, { source: "update", at: log.now, ran: [{ node: as }] }),
    catch: (error) => error
  })
  noteLostAnswers(writer, loaded.meta, loaded.checkpoint.questions)
  writer.addRequest(requestId, loaded.meta)

  const checkpoint = checkpointOf(definition, runState)
  const wake = { at: wakeTimeOf(status, checkpoint), group: groupOf(log.context) }
  yield* Effect.uninterruptible(writer.close({ status }, turn, wake))
  controls.onAccepted()
  const { id, shape, slots } = log.stored!
  yield* controls.publishCommit({
    id,
    step: () => stepOf({ ...data, id, parent: data.parent }, frame, { shape, slots })
  })
  return yield* restore(spec, { status }, checkpoint)
})
