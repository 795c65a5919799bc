/**
 * The operations that change a thread without running its graph.
 */
import * as Effect from "effect/Effect"
import { type Erased, type Frame, randomId } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import { decodeRunState } from "../log/decode.ts"
import { asFull } from "../log/replay.ts"
import { replayHead } from "../read/head.ts"
import { checkpointAt, history } from "../read/history.ts"
import { withLease } from "../turn/lease.ts"
import { Recorder } from "../turn/recorder.ts"

/** The frame as it was planned, before any of its tasks ran. */
const afresh = (frame: Frame): Frame => ({
  ...frame,
  partialState: undefined,
  tasks: frame.tasks.map(({ injected, node, send, updates }) => ({
    node,
    send,
    injected,
    updates: injected ? updates : undefined
  }))
})

export const fork = (host: Host, id: string, checkpointId: number): Erased<void> =>
  withLease(
    host,
    id,
    {},
    Effect.fnUntraced(function* (writer) {
      const frame = afresh(
        (yield* checkpointAt(host.store, writer.head, checkpointId, (stored) => decodeRunState(id, host.spec, stored)))
          .frame
      )
      // The slots and limits are the head's, since going back in time refunds nothing.
      const newest = yield* replayHead(host.store, writer.head)
      const recorder = new Recorder(host.spec, writer, newest)
      recorder.checkpointId = checkpointId
      yield* Effect.try({
        try: () => recorder.checkpoint({ frame, runId: randomId() }, "fork"),
        catch: (error) => error
      })
      writer.addRequest(undefined, newest.meta)
      const status = frame.breakpoints.length > 0 ? "paused" : frame.tasks.length > 0 ? "stopped" : "done"
      yield* writer.close({ status }, { limits: newest.meta.limits }, recorder.checkpointId)
    })
  )

export const prune = (host: Host, id: string, keep: number): Erased<void> =>
  withLease(
    host,
    id,
    {},
    Effect.fnUntraced(function* (writer) {
      const kept = yield* history(host.store, writer.head, { branches: true, limit: keep }, (stored) => stored.id)
      const seq = kept.at(-1) ?? 0
      const data = yield* checkpointAt(host.store, writer.head, seq, (stored) => JSON.stringify(asFull(stored)))
      yield* writer.flush({ truncateAt: { seq, kind: "full", data }, release: true })
    })
  )

export const remove = (host: Host, id: string): Erased<void> => withLease(host, id, {}, (writer) => writer.delete())
