/**
 * The rules of a turn, as two pure functions. `decideStart` says what a request does to a thread as it stands, and
 * `decideEnd` says what to store once the run has ended. The driver carries both out.
 */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Checkpoint } from "../../../graph/Checkpoint.ts"
import { START } from "../../../graph/Endpoints.ts"
import { InvalidAnswerError, InvalidUpdateError } from "../../../graph/GraphError.ts"
import { checkAnswers, checkUpdate, type Outcome, progressOf, type Values } from "../../../graph/internal.ts"
import { type Head, type Status, StoreError, type Wake } from "../../Store.ts"
import { RunFailedError, ThreadConflictError } from "../../ThreadError.ts"
import { decodeMessage, groupOf } from "../log/context.ts"
import { checkpointIn, type Ending, endingOf } from "../log/ending.ts"
import type { ErrorData, Fingerprint, MetaData, TurnData } from "../log/format.ts"
import { hash } from "../log/hash.ts"
import type { Host } from "../host.ts"
import { isMessage, isSignal, type Item } from "../log/items.ts"
import type { Loaded } from "../read/head.ts"
import { movedOn, positionOf } from "../read/position.ts"
import { checkRepeat, type TurnRequest } from "./request.ts"
import type { Phase, WriteError } from "./writer.ts"

type Rules = Pick<Host, "spec" | "maxTakeovers" | "onStoreOutage">

/** A thread as a turn finds it. */
export interface Standing {
  readonly head: Head
  /** Absent for a new thread. */
  readonly loaded: Loaded | undefined
  /** Whether the thread has seen the request's id. */
  readonly seen: "latest" | "earlier" | "missing"
  /** If it has seen the id earlier, the questions whose answers were not stored then. */
  readonly lostAnswers: ReadonlyArray<string>
  /** What the inbox holds. It is read only for a wake. */
  readonly items: ReadonlyArray<Item>
  /** The thread has not started, and its inbox is not empty. It is looked up only if earlier leases would be counted. */
  readonly isKeptByInbox: boolean
  readonly now: number
}

/** A request, with what the driver has worked out for it. */
export interface Asked {
  readonly request: TurnRequest
  readonly fingerprint: Fingerprint | undefined
  readonly limits: NonNullable<TurnData["limits"]>
  /** The name that a new turn gets. */
  readonly turnId: string
}

/** Where a run starts. */
export type Origin =
  | {
      readonly _tag: "Input"
      readonly input: unknown
      readonly context: Schema.Json | undefined
      /** The checkpoint to go back to first. */
      readonly from?: number | undefined
      /** The message in the inbox that it comes from. */
      readonly item?: number
      /** Store it before it is merged, so that a reducer that kills the process counts as a takeover. */
      readonly storeFirst?: boolean
    }
  | { readonly _tag: "Edit"; readonly as: string; readonly update: Values }
  | {
      readonly _tag: "PendingWork"
      readonly answers?: Values | undefined
      readonly answeredBy?: Schema.Json | undefined
      readonly liftsBreakpoints?: boolean
    }

export interface Run {
  readonly _tag: "Run"
  readonly origin: Origin
  /** What the head says of the turn while it runs. */
  readonly turn: TurnData
  /** False when the run finishes a turn whose request is stored already. */
  readonly isNewTurn: boolean
  /** The id to add to the log, which holds each only once. */
  readonly requestId?: string | undefined
  /** It is suspected of killing its process, so it must not run beside another suspect. */
  readonly isSuspect?: boolean
  /** To be stored before the run, because an earlier attempt at this input died before it stored anything. */
  readonly attempts?: MetaData["attempts"]
}

/** An edit that keeps the pending work. */
export interface Amend extends Pick<Run, "turn" | "requestId"> {
  readonly _tag: "Amend"
  readonly as: string
  readonly update: Values
  readonly status: Status
}

export type Decision =
  | Run
  | Amend
  | { readonly _tag: "Refuse"; readonly error: unknown }
  /** The request has been carried out, so it ends as the thread's last turn did. */
  | { readonly _tag: "Replay" }
  /** The dead owner's turn was cancelled. Store that, and then decide again. */
  | { readonly _tag: "FinishCancel" }
  /** A wake has found nothing to do. Store when the thread is due next. */
  | { readonly _tag: "Rest"; readonly wake: Wake }
  /** The turn has been taken over too often. Store it as failed. */
  | { readonly _tag: "GiveUp"; readonly error: ErrorData; readonly turn: TurnData }

/** The takeover from which a turn runs alone. The first two crashes may have been caused by another turn. */
const SUSPECT_FROM = 3

const refuse = (error: unknown): Decision => ({ _tag: "Refuse", error })

const tooManyTakeovers = (thread: string, limit: number, where: string): ErrorData => ({
  tag: "TooManyTakeovers",
  message:
    `Thread "${thread}" was taken over ${limit} times without any progress ${where}. ` +
    "That code may be killing its process. Mend it, and then try again by hand"
})

/** An id is logged only once, so an answer that is tried again can be the latest request without being last in the log. */
export const isRepeatOfLatest = ({ loaded, seen }: Standing, { fingerprint }: Pick<Asked, "fingerprint">): boolean =>
  seen === "latest" || (seen === "earlier" && loaded?.meta.request?.id === fingerprint?.id)

/** An answer's id is stored before the answer is. If all its questions are still open, it was never applied. */
const answersOpenQuestions = ({ loaded, now }: Standing, request: TurnRequest): boolean =>
  request._tag === "Answer" && checkAnswers(loaded!.runState.frame, request.answers, now) === undefined

const standsAt = (loaded: Loaded | undefined, position: string): boolean =>
  loaded !== undefined && positionOf(loaded.stored.id, loaded.checkpoint) === position

export const decideStart = (rules: Rules, standing: Standing, asked: Asked): Decision => {
  const { head, loaded } = standing
  const { request } = asked
  const isRepeat = isRepeatOfLatest(standing, asked)
  const wasApplied = standing.seen !== "missing" && standing.lostAnswers.length === 0
  if (!isRepeat && wasApplied && !answersOpenQuestions(standing, request))
    return refuse(new ThreadConflictError({ thread: head.id, reason: "already-applied" }))
  const misused = isRepeat && checkRepeat(loaded?.meta.request, asked.fingerprint)
  if (misused) return refuse(misused)
  if (request.repeatOnly && !isRepeat)
    return refuse(new InvalidAnswerError({ id: "", message: "The request repeats none, and its question is not open" }))
  if (request.ifAt !== undefined && !isRepeat && !standsAt(loaded, request.ifAt)) return refuse(movedOn(head.id))

  const wasCutShort = head.status === "running"
  if (wasCutShort && head.cancelRequested) return { _tag: "FinishCancel" }

  const decision =
    request._tag === "Wake"
      ? wake(rules, standing, asked)
      : loaded !== undefined && (isRepeat || request._tag === "Recover")
        ? finishTurn(loaded, asked, standing.now)
        : newTurn(rules, standing, asked)
  if (decision._tag !== "Run") return decision
  if (decision.origin._tag !== "PendingWork") return countAttempt(rules, standing, decision)
  return wasCutShort ? countTakeover(rules, loaded!, decision) : decision
}

const finishTurn = (
  { checkpoint, head, meta }: Loaded,
  { fingerprint, limits, request }: Asked,
  now: number
): Decision => {
  const open = new Set(checkpoint.questions.flatMap(({ expiresAt = Infinity, id }) => (now < expiresAt ? id : [])))
  const given = request._tag === "Answer" ? request.answers : {}
  const answers = Record.filter(given, (_, id) => open.has(id))
  // An answer can be lost with its process after its id was stored. If the deadline then wins, a repeat must hear of it,
  // so an answer that is still missing under a deadline is marked as not accepted.
  const missing = new Set(checkpoint.questions.flatMap(({ expiresAt, id }) => (expiresAt === undefined ? [] : id)))
  const known = Record.map(meta.request?.parts ?? {}, (part, id) => (missing.has(id) ? null : part))
  const late = Object.keys(given).find((id) => known[id] === null && !open.has(id))
  if (late !== undefined)
    return refuse(
      new InvalidAnswerError({ id: late, message: `The question "${late}" expired before its answer was stored` })
    )
  const storeFailed = request._tag !== "Recover" && meta.error?.tag === "StoreError"
  const hasWork = head.status === "running" || storeFailed || request._tag === "Wake" || !Record.isEmptyRecord(answers)
  if (!hasWork) return { _tag: "Replay" }
  const parts = { ...known, ...fingerprint?.parts }
  return {
    _tag: "Run",
    origin: { _tag: "PendingWork", answers, answeredBy: request.context },
    turn: {
      turn: meta.turn,
      limits: meta.limits ?? limits,
      requested: meta.requested,
      request: meta.request && { ...meta.request, parts }
    },
    isNewTurn: false
  }
}

const newTurn = ({ spec: { definition } }: Rules, standing: Standing, asked: Asked): Decision => {
  const { head, loaded, lostAnswers, now, seen } = standing
  const { fingerprint, limits, request, turnId } = asked
  const earlier = loaded?.meta.limits?.budget
  const turn: TurnData = {
    turn: turnId,
    limits: { ...limits, budget: (limits.budget ?? earlier) && { ...earlier, ...limits.budget } },
    requested: fingerprint && true,
    request: fingerprint && lostAnswers.length > 0 ? { ...fingerprint, again: lostAnswers } : fingerprint
  }
  const requestId = seen === "missing" ? fingerprint?.id : undefined
  const run = (origin: Origin): Decision => ({ _tag: "Run", origin, turn, isNewTurn: true, requestId })

  switch (request._tag) {
    case "Start":
      return loaded?.runState.frame.tasks.length && !request.abandon
        ? refuse(new ThreadConflictError({ thread: head.id, reason: "pending-work" }))
        : run({ _tag: "Input", input: request.input, context: request.context, from: request.from })
    case "Update": {
      const { as, values } = request
      if (as === START || !definition.nodes.has(as))
        return refuse(new InvalidUpdateError({ nodes: [as], message: `There is no node "${as}" to update as` }))
      const update = checkUpdate(definition.channels, as, values)
      if (update instanceof InvalidUpdateError) return refuse(update)
      if (!request.keepPending) return run({ _tag: "Edit", as, update })
      // The edit would take the place of the dead owner's turn, and nothing would then go on with that work.
      if (head.status === "running") {
        const detail = "has a turn that waits to be recovered. Nothing was done"
        return refuse(new ThreadConflictError({ thread: head.id, reason: "busy", detail }))
      }
      const status = head.status === "failed" ? "stopped" : head.status!
      // A wake goes on under the limits that the head holds.
      return { _tag: "Amend", as, update, status, requestId, turn: { ...turn, limits: loaded!.meta.limits } }
    }
    case "Answer": {
      const answers =
        lostAnswers.length > 0 ? Record.filter(request.answers, (_, id) => lostAnswers.includes(id)) : request.answers
      const invalid = Record.isEmptyRecord(answers)
        ? new InvalidAnswerError({ id: "", message: "No answer was given" })
        : checkAnswers(loaded!.runState.frame, answers, now)
      return invalid ? refuse(invalid) : run({ _tag: "PendingWork", answers, answeredBy: request.context })
    }
    default:
      return run({ _tag: "PendingWork", liftsBreakpoints: loaded!.checkpoint.breakpoints.length > 0 })
  }
}

/** The earliest time that a paused thread waits for. */
export const wakeTimeOf = (status: Status | undefined, checkpoint: Checkpoint | undefined): number | undefined => {
  const times =
    status === "paused" ? (checkpoint?.waits ?? []).flatMap((wait) => (wait.kind === "timer" ? wait.until : [])) : []
  return times.length === 0 ? undefined : times.reduce((a, b) => Math.min(a, b))
}

/** An interrupting message comes first, then the work that the thread has, and then the oldest message. */
const wake = (rules: Rules, standing: Standing, asked: Asked): Decision => {
  const { head, items, loaded, now } = standing
  const messages = items.filter(isMessage)
  const hasPendingWork = (loaded?.runState.frame.tasks.length ?? 0) > 0
  const interrupting = messages.find(({ whenBusy }) => whenBusy === "interrupt")
  const message = interrupting ?? (hasPendingWork ? undefined : messages.at(0))
  const decoded = message && Result.try(() => decodeMessage(head.id, rules.spec, message))

  const at = wakeTimeOf(head.status, loaded?.checkpoint)
  const signals = new Set(items.filter(isSignal).map(({ signal }) => signal))
  const isSignalled =
    head.status === "paused" &&
    loaded!.checkpoint.waits.some((wait) => wait.kind === "signal" && signals.has(wait.name))
  const goesOn = head.status === "running" || isSignalled || (at !== undefined && at <= now)
  // A message that no longer fits the graph interrupts nothing.
  if (goesOn && !(interrupting && Result.isSuccess(decoded!))) return finishTurn(loaded!, asked, now)

  if (message === undefined || decoded === undefined)
    return { _tag: "Rest", wake: { at, seen: items.at(-1)?.id ?? 0, group: groupOf(loaded?.stored.context) } }
  if (Result.isFailure(decoded)) return refuse(decoded.failure)
  const request = { _tag: "Start", ...decoded.success, abandon: true } as const
  const run = newTurn(rules, standing, { ...asked, request, limits: message.limits }) as Run
  return { ...run, origin: { _tag: "Input", ...decoded.success, item: message.id } }
}

/** Counts the takeovers since the turn last made progress. */
const countTakeover = ({ maxTakeovers }: Rules, loaded: Loaded, run: Run): Decision => {
  const { checkpoint, head, meta, runState, stored } = loaded
  const progress = hash(`${stored.id}:${progressOf(runState.frame)}`)
  const count = meta.takeovers?.progress === progress ? meta.takeovers.count + 1 : 1
  if (count <= maxTakeovers) {
    const isSuspect = count >= Math.min(SUSPECT_FROM, maxTakeovers)
    return { ...run, turn: { ...run.turn, takeovers: { count, progress } }, isSuspect }
  }
  const error = tooManyTakeovers(head.id, maxTakeovers, `in ${[...new Set(checkpoint.next)].join(", ")}`)
  return { _tag: "GiveUp", error, turn: { ...meta, takeovers: { count, progress } } }
}

/**
 * Counts the attempts at an input whose reducer or entry router killed the process. Such an attempt stores nothing, and
 * its only trace is a lease that never wrote the head. Without a request id nothing repeats it unattended.
 */
const countAttempt = ({ maxTakeovers }: Rules, { head, isKeptByInbox, loaded }: Standing, run: Run): Decision => {
  const { origin } = run
  const item = origin._tag === "Input" ? origin.item : undefined
  const requestId = item === undefined ? run.turn.request?.id : `item ${item}`
  const unexplainedLeases = head.epoch - 1 - (loaded?.meta.epoch ?? 0)
  const earlier = loaded?.meta.attempts?.requestId === requestId ? loaded?.meta.attempts : undefined
  if (requestId === undefined || (earlier === undefined && unexplainedLeases === 0)) return run
  // A new thread with an empty inbox is deleted when its lease is released, so each earlier holder must have died.
  const count = loaded === undefined ? unexplainedLeases : (earlier?.count ?? 0) + 1
  // A refused message would stay in the inbox for ever. If the inbox kept the thread, no holder need have died.
  if ((item !== undefined || isKeptByInbox) && count >= Math.min(SUSPECT_FROM, maxTakeovers))
    return { ...run, origin: { ...origin, storeFirst: true } as Origin }
  if (count > maxTakeovers)
    return refuse(new RunFailedError(tooManyTakeovers(head.id, maxTakeovers, "in merging and routing its input")))
  return { ...run, attempts: loaded && { requestId, count }, isSuspect: count >= SUSPECT_FROM }
}

export type Closing =
  /** Nothing is known to be stored, so the thread stays as it was. */
  | { readonly _tag: "Unchanged" }
  /** The thread stays running for the next attempt, and this one fails with the store's error. */
  | { readonly _tag: "LeaveRunning"; readonly error: WriteError }
  | { readonly _tag: "Close"; readonly ending: Ending; readonly turn: TurnData }

export const decideEnd = (
  { onStoreOutage, spec }: Rules,
  { head }: Standing,
  { origin, turn: running }: Run,
  phase: Phase,
  exit: Exit.Exit<Outcome, unknown>
): Closing => {
  if (phase._tag === "Leased" || phase._tag === "NeverOpened") return { _tag: "Unchanged" }
  if (phase._tag === "Broken" && onStoreOutage === "retry") {
    const { error } = phase
    if (!(error instanceof StoreError) || error.isRetryable) return { _tag: "LeaveRunning", error }
  }
  const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
  // A run also uses the store for more than its log, as when it takes a signal or draws on an account.
  if (onStoreOutage === "retry" && error instanceof StoreError && error.isRetryable)
    return { _tag: "LeaveRunning", error }

  const turn = { ...running, takeovers: undefined }
  const ending = endingOf(spec.errors, exit)
  // An edit takes no step, so a thread that waited for a person still does.
  if (origin._tag === "Edit" && head.status === "paused" && Exit.isSuccess(exit) && ending.status === "stopped")
    return { _tag: "Close", ending: { status: "paused" }, turn }

  const answers = (origin._tag === "PendingWork" && origin.answers) || {}
  if (!(error instanceof InvalidAnswerError && Object.hasOwn(answers, error.id))) return { _tag: "Close", ending, turn }
  // The question stays open, and the request may come again with a valid answer to it.
  const open = new Set(checkpointIn(exit)?.questions.map(({ id }) => id))
  const request: Fingerprint | undefined = turn.request && {
    ...turn.request,
    parts: Record.map(turn.request.parts, (part, id) => (open.has(id) ? null : part))
  }
  return { _tag: "Close", ending: { status: "paused" }, turn: { ...turn, request } }
}
