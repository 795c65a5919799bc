/**
 * The operations that change a thread without running its graph.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { type Erased, type Frame, newRunId } from "../../../graph/internal.ts"
import type { Key } from "../../Store.ts"
import type { Host } from "../host.ts"
import { decodeRunState } from "../log/decode.ts"
import { FORMAT, parseMeta, printMeta } from "../log/format.ts"
import { asFull } from "../log/replay.ts"
import { reading, replayHead } from "../read/head.ts"
import { checkpointAt, history } from "../read/history.ts"
import { keyOf } from "../spec.ts"
import { CANCELLED, noteRequest } from "../turn/driver.ts"
import { type LogWriter, withLease } from "../turn/lease.ts"
import { Recorder } from "../turn/recorder.ts"

const leased = <A>(host: Host, id: string, use: (writer: LogWriter, key: Key) => Erased<A>): Erased<A> => {
  const key = keyOf(host.spec, id)
  return withLease(host.store, key, { millis: host.leaseMillis }, (writer) => use(writer, key))
}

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
  leased(
    host,
    id,
    Effect.fnUntraced(function* (writer, key) {
      const frame = afresh(
        (yield* checkpointAt(host.store, key, checkpointId, (stored) => decodeRunState(id, host.spec, stored))).frame
      )
      // The slots and limits are the head's, since going back in time refunds nothing.
      const newest = yield* replayHead(host.store, writer.head)
      const recorder = new Recorder(host.spec, writer, yield* Clock.Clock, newest)
      recorder.checkpointId = checkpointId
      yield* Effect.try({
        try: () => recorder.checkpoint({ frame, runId: newRunId() }, "fork"),
        catch: (error) => error
      })
      noteRequest(writer, undefined, newest.meta)
      const status = frame.breakpoints.length > 0 ? "paused" : frame.tasks.length > 0 ? "stopped" : "done"
      yield* writer.flush({
        head: { status, meta: printMeta({ v: FORMAT, last: writer.last, limits: newest.meta.limits }) },
        release: true,
        dropNotesBefore: recorder.checkpointId
      })
    })
  )

export const prune = (host: Host, id: string, keep: number): Erased<void> =>
  leased(
    host,
    id,
    Effect.fnUntraced(function* (writer, key) {
      const kept = yield* history(host.store, key, { branches: true, limit: keep }, (stored) => stored.id)
      const seq = kept.at(-1) ?? 0
      const data = yield* checkpointAt(host.store, key, seq, (stored) => JSON.stringify(asFull(stored)))
      yield* writer.flush({ truncateAt: { seq, kind: "full", data }, release: true })
    })
  )

export const remove = (host: Host, id: string): Erased<void> =>
  leased(host, id, (writer) =>
    Effect.flatMap(host.store.delete(writer.lease), (result) => {
      writer.released = true
      return result === "void" ? Effect.fail(writer.takenOver()) : Effect.void
    })
  )

/** Marks a run whose owner is gone as cancelled, so that nobody takes it over. */
export const cancelOrphan = (host: Host, id: string): Erased<void> =>
  leased(host, id, (writer) => {
    if (writer.head.status !== "running") return Effect.void
    const error = { tag: "RunAbortedError", message: `The run was aborted: ${CANCELLED}`, data: CANCELLED }
    return Effect.flatMap(
      reading(id, () => parseMeta(id, "its head", writer.head.meta)),
      (meta) =>
        writer.flush({
          head: { status: "stopped", meta: printMeta({ ...meta, last: writer.last, error }) },
          release: true
        })
    )
  })
