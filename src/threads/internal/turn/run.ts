/**
 * Runs the graph for one turn, with the recorder as its seam and the thread's budget around it.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import * as Budget from "../../../control/Budget.ts"
import { RunAbortedError } from "../../../graph/GraphError.ts"
import {
  abandon,
  begin,
  type Definition,
  edit,
  type Emit,
  type Erased,
  execute,
  type Level,
  type Outcome,
  resume,
  type RunState,
  setSlot
} from "../../../graph/internal.ts"
import type { CurrentThread } from "../../Current.ts"
import type { Event } from "../../Service.ts"
import type { Head } from "../../Store.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { openBudget } from "../log/spend.ts"
import { type Loaded, withPartialState } from "../read/head.ts"
import type { Appender } from "./appender.ts"
import { underContext } from "./context.ts"
import type { Origin, Run, Standing } from "./decide.ts"
import { inboxFor } from "./inbox.ts"
import { noteLostAnswers } from "./lostAnswers.ts"
import { type Commit, Recorder } from "./recorder.ts"
import { rewind } from "./rewind.ts"
import { ALL_ITEMS, type LogWriter } from "./writer.ts"

/** How a turn is steered and watched. */
export interface Controls {
  readonly abort: AbortController
  readonly publish: (event: Event) => Effect.Effect<void>
  readonly publishCommit: (commit: Commit) => Effect.Effect<void>
  readonly onLease: (head: Head, renew: Effect.Effect<void>) => void
  /** The request is stored: the turn now ends even if this process does not. */
  readonly onAccepted: () => void
  /** A superstep or a task's result is stored. */
  readonly onProgress?: (() => void) | undefined
}

/** The reason for an abort that is no cancellation. It ends the run with `error`, past every handler in a node. */
export class TurnFailure {
  readonly error: unknown
  constructor(error: unknown) {
    this.error = error
  }
}

/** `asBefore` runs the abandoned work's `onAbandon` under the context that began that work. */
const startOf = (
  definition: Definition,
  stored: RunState | undefined,
  origin: Origin,
  asBefore: (work: Erased<RunState>) => Erased<RunState>
): Erased<RunState> => {
  switch (origin._tag) {
    case "Input":
      if (!stored?.frame.tasks.length) return begin(definition, origin.input, stored)
      // Bad input is refused before any `onAbandon` runs.
      return begin(definition, origin.input).pipe(
        Effect.andThen(asBefore(abandon(definition, stored))),
        Effect.flatMap((abandoned) => begin(definition, origin.input, abandoned))
      )
    case "Edit":
      return Effect.succeed(edit(definition, stored!, origin.as, origin.update))
    case "PendingWork":
      return Effect.succeed(origin.liftsBreakpoints ? resume(stored!) : stored!)
  }
}

const recorderFor = (
  { provide, spec }: Host,
  writer: LogWriter,
  log: Appender,
  loaded: Loaded | undefined,
  run: Run,
  controls: Controls
): Recorder => {
  const { isNewTurn, origin, turn } = run
  // An answer is checked inside its node, and only then stored.
  const unstoredAnswers = new Set(origin._tag === "PendingWork" ? Object.keys(origin.answers ?? {}) : [])
  return new Recorder(spec, writer, log, {
    opening: () => {
      if (isNewTurn && loaded) noteLostAnswers(writer, loaded.meta, loaded.checkpoint.questions)
      if (isNewTurn) writer.addRequest(run.requestId, loaded?.meta)
      if (origin._tag === "Input" && origin.item !== undefined) writer.consume([origin.item])
      return {
        head: writer.headFor("running", turn),
        ...writer.due({ at: undefined, seen: ALL_ITEMS, group: groupOf(log.context) })
      }
    },
    answeredBy: origin._tag === "PendingWork" ? origin.answeredBy : undefined,
    closesAtOnce: provide === undefined,
    onStored: (what) => {
      if (what._tag === "Entry" && what.answers !== undefined) unstoredAnswers.delete(what.answers)
      if (unstoredAnswers.size === 0) controls.onAccepted()
      if (what._tag === "Commit" || what._tag === "Task") controls.onProgress?.()
    }
  })
}

/** A turn has a budget only if something sets a limit or pays for it. */
const budgetFor = Effect.fnUntraced(function* (
  host: Host,
  current: CurrentThread,
  limits: Budget.Amounts | undefined,
  start: RunState,
  storeSpend: (slot: string, spend: Schema.Json) => Effect.Effect<void>,
  abort: AbortController
): Effect.fn.Return<Budget.Service | undefined, unknown> {
  const named = host.account?.(current)
  const account = named && (yield* host.accounts.open(named, (error) => abort.abort(new TurnFailure(error))))
  const isBudgeted =
    (host.budget ?? limits ?? host.account) !== undefined || Option.isSome(yield* Effect.serviceOption(Budget.Budget))
  return isBudgeted ? yield* openBudget({ ...host.budget, ...limits }, start, storeSpend, account) : undefined
})

export const runGraph = Effect.fnUntraced(function* (
  host: Host,
  writer: LogWriter,
  log: Appender,
  { head, items, loaded }: Standing,
  run: Run,
  controls: Controls
): Effect.fn.Return<Outcome, unknown> {
  const { services, spec } = host
  const {
    origin,
    turn: { limits = {} }
  } = run
  const { abort, publish } = controls
  const recorder = recorderFor(host, writer, log, loaded, run, controls)
  const resumes = origin._tag === "PendingWork"
  // A write that replaces the pending work keeps what the finished tasks wrote.
  const stored = resumes || loaded === undefined ? loaded : yield* withPartialState(spec, services, loaded)
  let start = yield* startOf(spec.definition, stored?.runState, origin, (work) =>
    underContext(host, head.id, log.context, () => work)
  )
  let logged = loaded?.runState
  if (origin._tag === "Input" && origin.from !== undefined) {
    logged = yield* rewind(host, writer, log, origin.from, start)
    start = yield* begin(spec.definition, origin.input, logged)
  }
  if (origin._tag === "Input") log.context = origin.context
  const seam = yield* Effect.try({
    try: () => recorder.seam(start, logged?.frame.state, !resumes),
    catch: (error) => error
  })

  let announced: Recorder["latest"]
  const announce = (): Effect.Effect<void> => {
    if (recorder.latest === announced) return Effect.void
    announced = recorder.latest
    return controls.publishCommit(announced!)
  }
  const emit: Emit = (event) => (event._tag === "State" ? announce() : publish(event))

  // New input is stored with its first checkpoint, so that input which a reducer refuses leaves no trace.
  if (resumes || (origin._tag === "Input" && origin.storeFirst)) {
    yield* Effect.uninterruptible(recorder.open(resumes && origin.liftsBreakpoints === true))
    yield* announce()
  }

  let level: Level | undefined
  const storeSpend = (slot: string, spend: Schema.Json): Effect.Effect<void> =>
    Effect.catch(level === undefined ? Effect.void : setSlot(level, slot, spend), (error) => {
      // Work must not start on a reservation that is not stored, and no node gets to handle a store's failure.
      abort.abort(new TurnFailure(error))
      return Effect.interruptible(Effect.never)
    })
  // It runs among the context's services, so a Budget that they provide lies above the thread's own.
  const onBudget = (current: CurrentThread) =>
    Effect.flatMap(budgetFor(host, current, limits.budget, start, storeSpend, abort), (budget) =>
      budget ? Effect.provideService(running, Budget.Budget, budget) : running
    )

  const inbox = inboxFor(host, writer.lease, log.context, items)
  const settings = { ...limits, answers: resumes ? origin.answers : undefined, signal: abort.signal }
  const comesAgain = run.turn.request !== undefined || (origin._tag === "Input" && origin.item !== undefined)
  const idAtRisk = comesAgain && writer.phase._tag === "Leased"
  const running = execute(spec.definition, start, settings, {
    seam,
    emit,
    inbox,
    idAtRisk,
    onOpen: (opened) => (level = opened)
  })
  // Nobody waits to hear that a message was refused, so it is stored as the input that its thread failed on.
  const keepMessage = () =>
    origin._tag === "Input" && origin.item !== undefined && writer.phase._tag === "Leased"
      ? Effect.ignore(recorder.open(false))
      : Effect.void
  return yield* underContext(host, head.id, log.context, onBudget).pipe(
    Effect.tapCause(keepMessage),
    Effect.catchIf(
      (error) => error instanceof RunAbortedError && error.reason instanceof TurnFailure,
      () => Effect.fail((abort.signal.reason as TurnFailure).error)
    ),
    Effect.ensuring(Effect.sync(() => (level = undefined)))
  )
})
