/**
 * Takes a thread back to an earlier checkpoint on the way to new input. The fork is only queued, so it is stored in the
 * same write as the input, or not at all.
 */
import * as Effect from "effect/Effect"
import { type Erased, none, randomId, type RunState } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import { decodeRunState } from "../log/decode.ts"
import { checkpointAt } from "../read/history.ts"
import type { Appender } from "./appender.ts"
import type { LogWriter } from "./writer.ts"

/** Gives the state of that checkpoint without its pending work, none of which may run. It refunds nothing. */
export const rewind = (
  { spec, store }: Host,
  { head }: LogWriter,
  log: Appender,
  checkpointId: number,
  { slots }: RunState
): Erased<RunState> =>
  checkpointAt(store, head, checkpointId, (stored) => {
    const { frame } = decodeRunState(head.id, spec, stored)
    for (const [text, blobId] of stored.chain.blobs) log.stored!.chain.blobs.set(text, blobId)
    return {
      frame: { ...frame, partialState: undefined, tasks: none, deferred: none, breakpoints: none },
      runId: randomId(),
      slots
    }
  }).pipe(
    Effect.tap((earlier) =>
      Effect.try({
        try: () => log.full(earlier, { source: "fork", at: log.now, ran: none }, checkpointId),
        catch: (error) => error
      })
    )
  )
