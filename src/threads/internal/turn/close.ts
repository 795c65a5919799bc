/**
 * Ends a turn whose owner is gone, without running any more of it.
 */
import * as Effect from "effect/Effect"
import type { Erased } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import type { Ending } from "../log/ending.ts"
import type { TurnData } from "../log/format.ts"
import { decode, replayHead, withPartialState } from "../read/head.ts"
import { addPartialState } from "./recorder.ts"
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
  // The writes of finished tasks are shown as after an orderly stop. A thread that cannot be loaded is still closed.
  const showWrites: Erased<void> = replayHead(store, writer.head).pipe(
    Effect.flatMap((replayed) => decode(spec, replayed)),
    Effect.flatMap((loaded) => withPartialState(spec, services, loaded)),
    Effect.map(({ runState }) => addPartialState(spec, writer, runState.frame))
  )
  yield* Effect.ignore(showWrites)
  yield* writer.close(ending, { ...turn, takeovers: undefined })
})
