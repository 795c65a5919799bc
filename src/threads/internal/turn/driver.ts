/**
 * One turn of a thread: under its lease, decide where to start, run the engine with the recorder as its seam, and store
 * how it ended.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Budget from "../../../control/Budget.ts"
import { exact } from "../../../control/internal.ts"
import { START } from "../../../graph/Endpoints.ts"
import { InvalidAnswerError, InvalidUpdateError, RunAbortedError } from "../../../graph/GraphError.ts"
import {
  abandon,
  begin,
  checkAnswers,
  Checkpoints,
  checkUpdate,
  type Emit,
  type Erased,
  execute,
  inject,
  type Level,
  newRunId,
  type Outcome,
  readAnnotation,
  resume,
  type RunState,
  runStateOf,
  setSlot
} from "../../../graph/internal.ts"
import type { Event, Limits, Step } from "../../Service.ts"
import { ThreadConflictError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { type Ending, endingOf, restore } from "../log/ending.ts"
import { FORMAT, type MetaData, printMeta } from "../log/format.ts"
import { openBudget, SPEND_SLOT } from "../log/spend.ts"
import { decode, type Loaded, replayHead } from "../read/head.ts"
import type { Spec } from "../spec.ts"
import type { LogWriter } from "./lease.ts"
import { Recorder } from "./recorder.ts"

/** What a turn is asked to do. */
export type Order = Limits & { readonly requestId?: string | undefined } & (
    | { readonly _tag: "Start"; readonly input: unknown; readonly abandon?: boolean | undefined }
    | { readonly _tag: "Answer"; readonly answers: Readonly<Record<string, unknown>> }
    | { readonly _tag: "Update"; readonly as: string; readonly values: unknown }
    | { readonly _tag: "Continue" }
    /** Goes on only if the last owner died in the middle of a run. */
    | { readonly _tag: "Recover" }
  )

/** How a turn is steered and watched. */
export interface Controls {
  readonly abort: AbortController
  /** Why the run was aborted, where that is not a cancellation. */
  failure?: unknown
  readonly publish: (event: Event) => Effect.Effect<void>
  /** The request is stored: the turn now ends even if this process does not. */
  readonly accept: () => void
}

/** Where a turn starts. */
interface Start {
  readonly runState: RunState
  /** `saved` has a write that is not stored yet. */
  readonly injected?: boolean
  /** The turn lifts the breakpoints. */
  readonly releases?: boolean
  readonly answers?: Readonly<Record<string, unknown>>
  /** It finishes an earlier request, under that one's limits. */
  readonly resumed?: boolean
}

/** Decides where to start, or gives nothing if the request has been carried out already. */
const startOf = Effect.fnUntraced(function* (
  { spec: { definition } }: Host,
  thread: string,
  order: Order,
  loaded: Loaded | undefined,
  repeated: boolean
): Effect.fn.Return<Start | undefined, unknown> {
  if (loaded === undefined)
    return { runState: yield* begin(definition, order._tag === "Start" ? order.input : undefined), injected: true }
  const { checkpoint, head, meta, runState } = loaded

  if (repeated || order._tag === "Recover") {
    const open = new Set(checkpoint.questions.map(({ id }) => id))
    const answers = Object.entries(order._tag === "Answer" ? order.answers : {}).filter(([id]) => open.has(id))
    const cutShort = head.status === "running" || (repeated && meta.error?.tag === "StoreError")
    return cutShort || answers.length > 0
      ? { runState, answers: Object.fromEntries(answers), resumed: true }
      : undefined
  }

  if (order._tag === "Start") {
    const pending = runState.frame.tasks.length > 0
    if (pending && !order.abandon) return yield* new ThreadConflictError({ thread, reason: "pending-work" })
    // Bad input is refused before any `onAbandon` runs.
    if (pending) yield* begin(definition, order.input)
    return {
      runState: yield* begin(definition, order.input, pending ? yield* abandon(definition, runState) : runState),
      injected: true
    }
  }
  if (order._tag === "Update") {
    const { as, values } = order
    if (as === START || !definition.nodes.has(as))
      return yield* new InvalidUpdateError({ nodes: [as], message: `There is no node "${as}" to update as` })
    const update = checkUpdate(definition.channels, as, values)
    if (update instanceof InvalidUpdateError) return yield* update
    return { runState: { ...runState, runId: newRunId(), frame: inject(runState.frame, as, update) }, injected: true }
  }
  if (order._tag === "Continue") return { runState: resume(runState), releases: checkpoint.breakpoints.length > 0 }

  const { answers } = order
  const invalid =
    Object.keys(answers).length === 0
      ? new InvalidAnswerError({ id: "", message: "No answer was given" })
      : checkAnswers(runState.frame, answers)
  return invalid ? yield* invalid : { runState, answers }
})

const limitsOf = Effect.fnUntraced(function* (
  order: Order,
  earlier: MetaData["limits"]
): Effect.fn.Return<NonNullable<MetaData["limits"]>, unknown> {
  const { budget, concurrency, recursionLimit } = order
  const maxSupersteps = order._tag === "Update" ? 0 : order.maxSupersteps
  const given = budget && Object.fromEntries(yield* exact(budget))
  return {
    recursionLimit,
    maxSupersteps,
    concurrency,
    budget: (given ?? earlier?.budget) && { ...earlier?.budget, ...given }
  }
})

/** Work without a request id gets one if it follows a request, whose repeat would otherwise end as this work did. */
export const noteRequest = (writer: LogWriter, requestId: string | undefined, before: MetaData | undefined): void => {
  if (requestId !== undefined || before?.requested) writer.add("request", requestId ?? newRunId())
}

export const takeTurn = Effect.fnUntraced(function* (
  host: Host,
  writer: LogWriter,
  order: Order,
  controls: Controls
): Effect.fn.Return<Outcome, unknown> {
  const { spec, store } = host
  const { head } = writer
  const loaded = head.status === undefined ? undefined : yield* decode(spec, yield* replayHead(store, head))
  const seen = order.requestId === undefined || !loaded ? "missing" : yield* store.findRequest(head, order.requestId)
  if (seen === "earlier") return yield* new ThreadConflictError({ thread: head.id, reason: "already-applied" })

  const start = yield* startOf(host, head.id, order, loaded, seen === "latest")
  if (start === undefined) {
    controls.accept()
    return yield* restore(
      spec.definition,
      spec.errors,
      { status: head.status!, error: loaded!.meta.error },
      loaded!.checkpoint
    )
  }
  const limits = (start.resumed ? loaded!.meta.limits : undefined) ?? (yield* limitsOf(order, loaded?.meta.limits))
  if (start.resumed && head.cancelRequested) controls.abort.abort(CANCELLED)

  const recorder = new Recorder(spec, writer, yield* Clock.Clock, loaded)
  const requested = start.resumed ? loaded!.meta.requested : order.requestId === undefined ? undefined : true
  recorder.opening = () => {
    if (!start.resumed) noteRequest(writer, order.requestId, loaded?.meta)
    return { head: { status: "running", meta: printMeta({ v: FORMAT, last: writer.last, limits, requested }) } }
  }
  const exit = yield* Effect.exit(run(host, recorder, start, limits, controls))
  // Nothing is known to be stored, so the head stays as it is.
  if (recorder.opening !== undefined || (writer.failure && writer.stored === head.last && start.injected))
    return yield* exit
  if (writer.failure && host.repeats) return yield* writer.failure

  const checkpoint = Exit.isSuccess(exit) ? exit.value.checkpoint : readAnnotation(Checkpoints, exit.cause)[0]
  const { error, status } = endingFor(spec, order, head.status === "paused", exit)
  if (checkpoint && !writer.failure) yield* recorder.view(runStateOf(checkpoint).frame)
  const close = (last: number) => ({
    head: { status, meta: printMeta({ v: FORMAT, last, limits, requested, error }) },
    release: true
  })
  const closed = writer.failure
    ? writer.write(close(writer.stored))
    : writer.flush({ ...close(writer.last), dropNotesBefore: recorder.checkpointId })
  // The run's own error says more than a failure to note it. The lease then runs out, and the run can be recovered.
  yield* Effect.uninterruptible(Exit.isFailure(exit) && !host.repeats ? Effect.ignore(closed) : closed)
  return yield* exit
})

export const CANCELLED = "cancelled"

const endingFor = ({ errors }: Spec, order: Order, wasPaused: boolean, exit: Exit.Exit<Outcome, unknown>): Ending => {
  const ending = endingOf(errors, exit)
  const answers = order._tag === "Answer" ? order.answers : {}
  const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
  const rejected = error instanceof InvalidAnswerError && Object.hasOwn(answers, error.id)
  const edited = order._tag === "Update" && wasPaused && ending.status === "stopped" && error === undefined
  return rejected || edited ? { status: "paused" } : ending
}

const run = Effect.fnUntraced(function* (
  { budget: defaults, spec }: Host,
  recorder: Recorder,
  { answers, injected = false, releases, runState }: Start,
  limits: NonNullable<MetaData["limits"]>,
  controls: Controls
): Effect.fn.Return<Outcome, unknown> {
  const seam = yield* Effect.try({ try: () => recorder.seam(runState, injected), catch: (error) => error })
  let announced: (() => Step) | undefined
  const announce = (): Effect.Effect<void> => {
    if (recorder.latest === announced) return Effect.void
    announced = recorder.latest
    return controls.publish({ _tag: "Committed", ...announced!() })
  }
  const emit: Emit = (event) => (event._tag === "State" ? announce() : controls.publish(event))

  // An answer is checked inside its node, and only then stored.
  const awaited = new Set(Object.keys(answers ?? {}))
  recorder.onStored = (progress) => {
    if (progress?._tag === "Entry" && progress.answers !== undefined) awaited.delete(progress.answers)
    if (awaited.size === 0) controls.accept()
  }
  if (!injected) {
    yield* Effect.uninterruptible(recorder.store(() => releases && recorder.note({ released: true })))
    yield* announce()
  }

  let level: Level | undefined
  const storeSpend = (spend: Parameters<typeof setSlot>[2]): Effect.Effect<void> =>
    Effect.catch(level === undefined ? Effect.void : setSlot(level, SPEND_SLOT, spend), () => {
      // Work must not start on a reservation that is not stored, and no node gets to handle a store's failure.
      controls.failure ??= recorder.writer.failure
      controls.abort.abort(CANCELLED)
      return Effect.interruptible(Effect.never)
    })
  const budgeted =
    defaults !== undefined || limits.budget !== undefined || Option.isSome(yield* Effect.serviceOption(Budget.Budget))
  const budget = budgeted ? yield* openBudget({ ...defaults, ...limits.budget }, runState.slots, storeSpend) : undefined

  const settings = { ...limits, answers, signal: controls.abort.signal }
  const running: Erased<Outcome> = execute(spec.definition, runState, settings, {
    seam,
    emit,
    onOpen: (opened) => (level = opened)
  })
  return yield* (budget ? Effect.provideService(running, Budget.Budget, budget) : running).pipe(
    Effect.catchIf(
      (error) => error instanceof RunAbortedError && controls.failure !== undefined,
      () => Effect.fail(controls.failure)
    ),
    Effect.ensuring(Effect.sync(() => (level = undefined)))
  )
})
