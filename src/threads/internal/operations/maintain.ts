/**
 * The operations that change a thread without running its graph.
 */
import * as Effect from "effect/Effect"
import {
  type Erased,
  type Frame,
  mapChildren,
  none,
  openBreakpoints,
  openQuestions,
  randomId,
  withNewKeys
} from "../../../graph/internal.ts"
import type { Metadata } from "../../Store.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { decodeRunState } from "../log/decode.ts"
import { blobIdsOf, printEntry } from "../log/entry.ts"
import { printRun } from "../log/replay.ts"
import { contextOf, replayHead } from "../read/head.ts"
import { checkpointAt, history } from "../read/history.ts"
import { movedOn, positionIn } from "../read/position.ts"
import { keyOf } from "../spec.ts"
import { Appender } from "../turn/appender.ts"
import { withLease } from "../turn/lease.ts"
import { noteLostAnswers } from "../turn/lostAnswers.ts"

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

/** The frame with its progress. What is still to do gets new question ids and idempotency keys, those of `runId`. */
const withProgress = (frame: Frame, runId: string): Frame => ({
  ...frame,
  partialState: undefined,
  tasks: frame.tasks.map((task) => ({
    ...mapChildren(task, (child) => withProgress(child, runId)),
    journal: withNewKeys(task, runId),
    waits: task.waits && new Map([...task.waits].filter(([, { kind }]) => kind === "child"))
  }))
})

export const fork = (
  host: Host,
  id: string,
  checkpointId: number,
  ifMetadata?: Metadata,
  ifAt?: string
): Erased<void> =>
  withLease(
    host,
    id,
    { ifMetadata },
    Effect.fnUntraced(function* (writer) {
      const runId = randomId()
      const { blobs, context, frame } = yield* checkpointAt(
        host.store,
        writer.head,
        checkpointId,
        (stored, { source }) => {
          const { frame } = decodeRunState(id, host.spec, stored)
          // An earlier fork or an edit may have been made within a superstep, and then holds the progress up to there.
          const keepsProgress = stored.id !== checkpointId || source === "fork" || source === "update"
          return {
            frame: keepsProgress ? withProgress(frame, runId) : afresh(frame),
            blobs: stored.chain.blobs,
            context: contextOf(host.spec, stored)
          }
        }
      )
      // The slots and limits are the head's, since going back in time refunds nothing.
      const { meta, stored } = yield* replayHead(host.store, writer.head)
      if (ifAt !== undefined && positionIn(stored) !== ifAt) return yield* movedOn(id)
      for (const [text, blobId] of blobs) stored.chain.blobs.set(text, blobId)
      const log = new Appender(host.spec, writer, stored)
      // The work that runs again belongs to whoever began it.
      log.context = context
      yield* Effect.try({
        try: () =>
          log.full({ frame, runId, slots: stored.slots }, { source: "fork", at: log.now, ran: none }, checkpointId),
        catch: (error) => error
      })
      noteLostAnswers(writer, meta, openQuestions(stored.frame))
      writer.addRequest(undefined, meta)
      const status = openBreakpoints(frame).length > 0 ? "paused" : frame.tasks.length > 0 ? "stopped" : "done"
      yield* writer.close({ status }, { limits: meta.limits }, { at: undefined, group: groupOf(context) })
    })
  )

/** Runs `change` only if the thread stands at `position`, and keeps it there meanwhile. */
export const whileAt = <A>(host: Host, id: string, position: string, change: Erased<A>): Erased<A> =>
  withLease(host, id, {}, (writer) =>
    Effect.flatMap(replayHead(host.store, writer.head), ({ stored }) =>
      positionIn(stored) === position ? change : Effect.fail(movedOn(id))
    )
  )

export const prune = (host: Host, id: string, keep: number): Erased<void> =>
  withLease(
    host,
    id,
    {},
    Effect.fnUntraced(function* (writer) {
      const { store } = host
      const key = writer.head
      const seq = (yield* history(store, key, { branches: true, limit: keep }, (_, moment) => moment.id)).at(-1) ?? 0
      const { blobs, entry } = yield* checkpointAt(store, key, seq, (stored, { at, parent, ran, source, took }) =>
        printEntry(
          { seq, kind: "full" },
          { ...printRun(stored), parent, source, at, took, ran },
          writer.keepsBlobs ? stored.chain.blobs : undefined
        )
      )
      const later = writer.keepsBlobs
        ? (yield* store.read(key, { from: seq })).filter((one) => one.seq > seq)
        : undefined
      const keepBlobs = later && [...new Set([entry, ...later].flatMap(blobIdsOf))]
      yield* writer.write({ truncateAt: entry, release: true, ...(keepBlobs && { blobs, keepBlobs }) })
    })
  )

export const remove = (host: Host, id: string, ifMetadata?: Metadata): Erased<void> => {
  const attempt = (create: boolean) =>
    withLease(host, id, { create, ifMetadata }, (writer) => Effect.map(writer.delete(), () => host.cache.remove(id)))
  // A thread whose first message has not started has no status yet. Left alone, that message would still run.
  return Effect.catchTag(attempt(false), "ThreadNotFoundError", (error) =>
    Effect.flatMap(host.store.inbox?.items(keyOf(host.spec, id)) ?? Effect.succeed(none), (items): Erased<void> =>
      items.length > 0 ? attempt(true) : Effect.fail(error)
    )
  )
}
