/**
 * Ends a turn whose owner is gone, without running any more of it.
 */
import * as Effect from "effect/Effect"
import type { Erased } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import type { Ending } from "../log/ending.ts"
import type { TurnData } from "../log/format.ts"
import { decode, mayKill, replayHead, withPartialState } from "../read/head.ts"
import { Appender } from "./appender.ts"
import { CANCELLED } from "./request.ts"
import type { LogWriter } from "./writer.ts"

export const AS_CANCELLED: Ending = {
  status: "stopped",
  error: { tag: "RunAbortedError", message: `The run was aborted: ${CANCELLED}`, data: CANCELLED }
}

export const closeOrphan = Effect.fnUntraced(function* (
  { services, spec, store }: Host,
  writer: LogWriter,
  ending: Ending,
  turn: TurnData
): Effect.fn.Return<void, unknown> {
  let group = ""
  const noteEnd: Erased<void> = Effect.gen(function* () {
    const replayed = yield* replayHead(store, writer.head)
    group = groupOf(replayed.stored.context)
    const log = new Appender(spec, writer, replayed.stored)
    if (ending.status === "failed") log.failure(ending.error!)
    if (mayKill(turn)) return
    // The writes of finished tasks are shown as after an orderly stop.
    log.partialState((yield* withPartialState(spec, services, yield* decode(spec, replayed))).runState.frame)
  })
  // A thread that cannot be loaded is still closed.
  yield* Effect.ignore(noteEnd)
  yield* writer.close(ending, turn, { at: undefined, group })
})
