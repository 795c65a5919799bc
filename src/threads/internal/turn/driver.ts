/**
 * The driver of a turn. Under the thread's lease it reads how the thread stands, and does what `decide.ts` says.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { Erased, Outcome } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import { StoreError } from "../../Store.ts"
import { RunFailedError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { restore, restoreError } from "../log/ending.ts"
import type { Fingerprint } from "../log/format.ts"
import { stampOf } from "../read/cache.ts"
import { decode, type Loaded, replayLeased } from "../read/head.ts"
import { parseItems } from "../read/inbox.ts"
import { amendAndClose } from "./amend.ts"
import { AS_CANCELLED, closeOrphan } from "./close.ts"
import { decideStart, isRepeatOfLatest, type Standing, wakeTimeOf } from "./decide.ts"
import { withLease } from "./lease.ts"
import { findLostAnswers } from "./lostAnswers.ts"
import { CANCELLED, storedLimitsOf, type TurnRequest } from "./request.ts"
import { type Controls, TurnFailure } from "./run.ts"
import { runAndClose } from "./runAndClose.ts"
import { alone } from "./suspects.ts"
import { ALL_ITEMS, type LogWriter } from "./writer.ts"

/** What a wake fails with when it has nothing to do. Nobody outside sees it. */
const NOTHING_DUE = new RunFailedError({ tag: "NothingDue", message: "Nothing is due" })

export const takeTurn = (
  host: Host,
  id: string,
  request: TurnRequest,
  fingerprint: Fingerprint | undefined,
  controls: Controls
): Erased<Outcome> => {
  const lease = {
    create: (request._tag === "Start" && request.from === undefined) || request._tag === "Wake",
    metadata: request._tag === "Start" ? request.metadata : undefined,
    ifMetadata: request.ifMetadata,
    onCancel: () => controls.abort.abort(CANCELLED),
    onLost: (error: unknown) => controls.abort.abort(new TurnFailure(error))
  }
  const attempt = withLease(host, id, lease, (writer, renew) => {
    controls.onLease(writer.head, renew)
    if (request._tag !== "Wake") return carryOut(host, writer, request, fingerprint, controls)
    const learned: Learned = { began: Unsafe.now(writer.clock), seen: ALL_ITEMS }
    // Nobody waits for a woken turn, so after an outage it stays running, for a scheduler to try again.
    const work = carryOut({ ...host, onStoreOutage: "retry" }, writer, request, fingerprint, controls, learned)
    return Effect.onError(work, (cause) => putOff(writer, learned, cause))
  })
  return Effect.flatMap(attempt, (outcome) =>
    outcome === "again" ? takeTurn(host, id, request, fingerprint, controls) : Effect.succeed(outcome)
  )
}

/** What a wake has found out about its thread so far, for putting the thread off if the wake fails. */
interface Learned {
  readonly began: number
  /** The last item that it read. */
  seen: number
  loaded?: Loaded | undefined
}

const carryOut = Effect.fnUntraced(function* (
  host: Host,
  writer: LogWriter,
  request: TurnRequest,
  fingerprint: Fingerprint | undefined,
  controls: Controls,
  learned?: Learned
): Effect.fn.Return<Outcome | "again", unknown> {
  const { cache, spec, store } = host
  const { head } = writer
  // The time is read first, so that whatever arrived by then is among the items.
  const now = Unsafe.now(writer.clock)
  const unparsed = learned && store.inbox ? yield* store.inbox.items(head) : []
  if (learned) learned.seen = unparsed.at(-1)?.id ?? 0
  const loaded = head.status === undefined ? undefined : yield* decode(spec, yield* replayLeased(store, cache, head))
  if (learned) learned.loaded = loaded
  const items = unparsed.length > 0 ? yield* parseItems(head.id, unparsed) : []
  const seen = fingerprint && loaded ? yield* store.findRequest(head, fingerprint.id) : "missing"
  const lostAnswers =
    seen === "earlier" && request._tag === "Answer"
      ? yield* findLostAnswers(store, head, fingerprint!.id, Object.keys(request.answers))
      : []
  const mayBeKept = fingerprint && !loaded && head.epoch > 1
  const isKeptByInbox = mayBeKept && store.inbox ? (yield* store.inbox.items(head)).length > 0 : false
  const standing: Standing = { head, loaded, seen, lostAnswers, items, isKeptByInbox, now }
  const limits = yield* storedLimitsOf(request._tag === "Update" ? { ...request, maxSupersteps: 0 } : request)

  const decision = decideStart(host, standing, { request, fingerprint, limits, turnId: writer.lease.owner })
  if (loaded && (decision._tag === "Refuse" || decision._tag === "Replay" || decision._tag === "Rest"))
    cache.put(stampOf(head, loaded.meta), loaded.stored)
  const item = decision._tag === "Run" && decision.origin._tag === "Input" ? decision.origin.item : undefined
  // It has just been withdrawn, which makes the thread due again.
  if (item !== undefined && !(yield* store.inbox!.claim(writer.lease, item))) return yield* NOTHING_DUE
  switch (decision._tag) {
    case "Refuse":
      return yield* Effect.fail(decision.error)
    case "Replay":
      controls.onAccepted()
      return yield* restore(spec, { status: head.status!, error: loaded!.meta.error }, loaded!.checkpoint)
    case "FinishCancel":
      return yield* Effect.as(closeOrphan(host, writer, AS_CANCELLED, loaded!.meta), "again" as const)
    case "Rest":
      // A thread that has not started is deleted with its lease, unless it holds signals.
      if (loaded !== undefined || items.length > 0) yield* writer.write({ release: true, wake: decision.wake })
      return yield* Effect.fail(NOTHING_DUE)
    case "GiveUp":
      yield* closeOrphan(host, writer, { status: "failed", error: decision.error }, decision.turn)
      yield* Effect.annotateLogs(Effect.logError(decision.error.message), { graph: head.graph, thread: head.id })
      if (request._tag === "Recover" || isRepeatOfLatest(standing, { fingerprint })) controls.onAccepted()
      return yield* restoreError(spec.errors, decision.error, loaded!.checkpoint)
    case "Amend":
      return yield* amendAndClose(host, writer, loaded!, decision, controls)
    case "Run":
      return yield* decision.isSuspect
        ? alone(host, writer, loaded, controls, (watched) => runAndClose(host, writer, standing, decision, watched))
        : runAndClose(host, writer, standing, decision, controls)
  }
})

/** A wake that cannot start would find its thread due again at once, so the thread is put off for this long. */
const PUT_OFF_MILLIS = 60_000

const putOff = (
  writer: LogWriter,
  { began, loaded, seen }: Learned,
  cause: Cause.Cause<unknown>
): Effect.Effect<void> => {
  const error = Cause.squash(cause)
  const mayPass = Cause.hasInterruptsOnly(cause) || (error instanceof StoreError && error.isRetryable)
  if (mayPass || error === NOTHING_DUE || writer.leaseIs !== "held") return Effect.void
  // Only what this wake has met is put off. A later timer keeps its time, and a newer item makes the thread due at once.
  const timer = wakeTimeOf(writer.head.status, loaded?.checkpoint) ?? Infinity
  const at = Math.min(Unsafe.now(writer.clock) + PUT_OFF_MILLIS, timer > began ? timer : Infinity)
  const wake = { at, seen, group: groupOf(loaded?.stored.context) }
  return Effect.andThen(
    Effect.logWarning(`Thread "${writer.head.id}" could not be woken, and is tried again in a minute`, cause),
    Effect.ignore(writer.write({ release: true, wake }))
  )
}
