/**
 * One call of the engine: sets a run up, drives it, and turns the way it stopped into an outcome or an annotated Cause.
 */
import * as Cause from "effect/Cause"
import { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Fiber } from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Unsafe from "../../unsafe.ts"
import type { Checkpoint } from "../Checkpoint.ts"
import type { Done, Paused, Suspended } from "../Events.ts"
import { START } from "../Endpoints.ts"
import { GraphPausedError, InvalidOutputError, RunAbortedError } from "../GraphError.ts"
import { mismatch, reduce, type Values } from "./channel.ts"
import { annotate, checkpointOf, Checkpoints, pausedAt, stoppedAt } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { keepDrafts } from "./draft.ts"
import type { Erased } from "./eager.ts"
import { type Frame, isQuestion, type RunState, type TaskWait } from "./frame.ts"
import type { Inbox } from "./inbox.ts"
import { type Emit, Fatal, frameOf, type Level, recordTask, type Run } from "./live.ts"
import { drive, type Halt, open } from "./loop.ts"
import type { Seam } from "./seam.ts"
import { staleIn } from "./stale.ts"
import { liftBounds } from "./stopOnce.ts"
import { draftOf } from "./storedDraft.ts"
import { type OutcomeLabel, metersOf, runSpan } from "./telemetry.ts"

export type Outcome = Done | Suspended | Paused

/** Options that have been checked. */
export interface Settings {
  readonly recursionLimit?: number | undefined
  /** May be 0 here, to merge an injected write and stop. */
  readonly maxSupersteps?: number | undefined
  readonly concurrency?: number | undefined
  readonly signal?: AbortSignal | undefined
  readonly answers?: Readonly<Record<string, unknown>> | undefined
}

export interface Hooks {
  readonly seam?: Seam | undefined
  readonly emit?: Emit | undefined
  readonly inbox?: Inbox | undefined
  /** The run is not stored yet, and its request is one that is sent again after a crash. */
  readonly idAtRisk?: boolean | undefined
  /** Gets the top level before it runs, to set slots through. */
  readonly onOpen?: ((level: Level) => void) | undefined
}

const hasCome = (wait: TaskWait, answers: Values, clock: Clock, inbox: Inbox | undefined): boolean => {
  if (isQuestion(wait)) return Object.hasOwn(answers, wait.id)
  return wait.kind === "timer"
    ? wait.until <= Unsafe.now(clock)
    : wait.kind === "signal" && inbox?.hasSignal(wait.name) === true
}

export const makeRun = (
  fiber: Fiber<unknown, unknown>,
  definition: Definition,
  { runId, slots }: RunState,
  { answers, concurrency, recursionLimit, signal }: Settings,
  { emit, idAtRisk = false, inbox }: Hooks = {}
): Run => ({
  definition,
  runId,
  slots,
  recursionLimit,
  concurrency: concurrency ?? "unbounded",
  permits: concurrency === undefined ? undefined : Unsafe.makeSemaphore(concurrency),
  signal,
  answers,
  hasCome: answers && ((wait) => hasCome(wait, answers, Context.get(fiber.context, Clock), inbox)),
  inbox,
  idAtRisk,
  rejected: undefined,
  emit,
  traced: Unsafe.isTraced(fiber),
  meters: metersOf(definition),
  context: fiber.context,
  clock: Context.get(fiber.context, Clock),
  busy: 0
})

export const execute = (
  definition: Definition,
  runState: RunState,
  settings: Settings,
  hooks?: Hooks
): Erased<Outcome> =>
  Unsafe.withFiber((fiber) => {
    const run = makeRun(fiber, definition, runState, settings, hooks)
    Unsafe.increment(run.meters.runs, run.context)
    const opened = open(run, definition, runState.frame, hooks?.seam ? [hooks.seam] : [], settings.maxSupersteps)
    const concluded = Effect.flatMapEager(
      hooks?.onOpen ? Effect.tap(opened, (level) => Effect.sync(() => hooks.onOpen!(level))) : opened,
      (level) =>
        Effect.matchCauseEffect(
          abortable(
            Effect.suspend(() => drive(level)),
            run.signal
          ),
          {
            onSuccess: (halt) =>
              halt === "done" ? done(level) : Effect.flatMap(stop(level, halt), (at) => halted(run, halt, at)),
            onFailure: (cause) => Effect.flatMap(stop(level, "failed"), (at) => failAt(cause, at))
          }
        )
    )
    const counted = Unsafe.observeExit(concluded, (exit) =>
      Unsafe.increment(run.meters.outcomes[outcomeLabelOf(exit)], run.context)
    )
    return run.traced ? runSpan(counted, run) : counted
  })

/** Ends when the signal has fired. */
export const whenAborted = (signal: AbortSignal): Effect.Effect<void> =>
  Effect.callback((resume) => {
    const onAbort = () => resume(Effect.void)
    if (signal.aborted) onAbort()
    else signal.addEventListener("abort", onAbort, { once: true })
    return Effect.sync(() => signal.removeEventListener("abort", onAbort))
  })

/** Interrupts the work when the signal fires, and waits for its cleanup. */
const abortable = (work: Erased<Halt>, signal: AbortSignal | undefined): Erased<Halt> =>
  signal === undefined || signal.aborted ? work : Effect.raceFirst(Effect.as(whenAborted(signal), "aborted"), work)

export const checkpointAt = ({ definition, run }: Level, frame: Frame): Checkpoint =>
  checkpointOf(definition, { runId: run.runId, slots: run.slots, frame })

/** The part of a state that the caller gets. */
export const project = ({ output }: Definition, state: Values): Values =>
  output === undefined
    ? state
    : Object.freeze(Object.fromEntries(Object.entries(state).filter(([key]) => Object.hasOwn(output.fields, key))))

export const finalOutput = (definition: Definition, state: Values): Effect.Effect<Values, InvalidOutputError> => {
  const output = project(definition, state)
  const problem = definition.output && mismatch(definition.output, output)
  return problem === undefined
    ? Effect.succeed(output)
    : Effect.fail(new InvalidOutputError({ message: `Invalid output: ${problem}` }))
}

const done = (level: Level): Erased<Outcome> => {
  const checkpoint = checkpointAt(level, level.frame)
  return Effect.matchCauseEffectEager(finalOutput(level.definition, level.frame.state), {
    onSuccess: (output) => Effect.succeed<Outcome>({ _tag: "Done", output, checkpoint }),
    onFailure: (cause) => failAt(cause, checkpoint)
  })
}

/** The state with the input, or with the results and drafts of an unfinished superstep, if that merges. */
export const partialStateOf = (
  { channels }: Definition,
  { state, tasks }: Frame
): Effect.Effect<Values | undefined> => {
  const written = tasks.flatMap((task) => {
    if (task.finished || task.injected) return [task]
    const updates = draftOf(channels, task)
    return updates === undefined ? [] : [{ node: task.node, updates }]
  })
  // With every task finished it was the merge or the commit that failed, and the last good state is the snapshot.
  if (written.length === 0 || (!tasks[0].injected && tasks.every((task) => task.finished))) return Effect.undefined
  // A failure here must not hide the reason for the stop, and running again makes up for it.
  return Effect.catchCause(
    Effect.suspend(() => reduce(channels, state, written)),
    () => Effect.undefined
  )
}

/** A failed run does not show as its own what a subgraph's earlier turn left. What a sibling has written stays. */
const withoutStale = (
  definition: Definition,
  frame: Frame,
  partial: Values | undefined
): Erased<Values | undefined> => {
  const stale = Object.entries(staleIn(definition, frame)).filter(
    ([key]) => !partial || partial[key] === frame.state[key]
  )
  if (stale.length === 0) return Effect.succeed(partial)
  return reduce(definition.channels, partial ?? frame.state, [{ node: START, updates: [Object.fromEntries(stale)] }])
}

/** The checkpoint of a run that stopped early. */
const stop = (level: Level, why: Halt | "failed"): Effect.Effect<Checkpoint> =>
  Effect.flatMap(keepDrafts(level, why === "aborted"), () => stoppedCheckpoint(level, why === "failed"))

const stoppedCheckpoint = (level: Level, failed: boolean): Effect.Effect<Checkpoint> => {
  const frame = frameOf(level)
  // Input that has reached its routers is merged already, and input that has not failed in its reducer.
  const partial =
    frame.tasks[0]?.injected && level.live !== undefined
      ? Effect.succeed(level.live[0].preview)
      : partialStateOf(level.definition, frame)
  const shown = failed
    ? Effect.orDie(Effect.flatMap(partial, (state) => withoutStale(level.definition, frame, state)))
    : partial
  return Effect.andThen(
    Effect.exit(failed ? Effect.andThen(flush(level), liftBounds(level)) : flush(level)),
    Effect.map(shown, (partialState) => checkpointAt(level, { ...frameOf(level), partialState }))
  )
}

/** Records the results that were left for a commit that never came. */
const flush = (level: Level): Erased<void> =>
  Effect.forEach(
    level.live ?? [],
    (task) =>
      task.unrecorded ? recordTask(task) : Effect.forEach(task.levels?.values() ?? [], flush, { discard: true }),
    {
      discard: true
    }
  )

const halted = (run: Run, halt: Halt, checkpoint: Checkpoint): Erased<Outcome> => {
  const at = stoppedAt(checkpoint)
  if (halt === "aborted")
    return failAt(Cause.fail(new RunAbortedError({ ...at, reason: run.signal!.reason })), checkpoint)
  if (run.rejected !== undefined) return failAt(Cause.fail(run.rejected), checkpoint)
  if (halt === "suspended") return Effect.succeed({ _tag: "Suspended", ...at })
  return Effect.succeed(pausedAt(checkpoint))
}

const failAt = (cause: Cause.Cause<unknown>, checkpoint: Checkpoint): Erased<never> =>
  Effect.failCause(annotate(Checkpoints, unwrap(cause, checkpoint), checkpoint))

/** Puts the public error in the place of each `Fatal`. Other reasons stay as they are, annotations included. */
export const unwrap = (cause: Cause.Cause<unknown>, checkpoint: Checkpoint): Cause.Cause<unknown> =>
  Cause.fromReasons(
    cause.reasons.map((reason) =>
      Cause.isFailReason(reason) && reason.error instanceof Fatal
        ? Cause.makeFailReason(reason.error.toError(checkpoint))
        : reason
    )
  )

/** What `invoke` makes of an outcome. */
export const outputOf = (outcome: Outcome): Erased<unknown> => {
  if (outcome._tag === "Done") return Effect.succeed(outcome.output)
  const { checkpoint } = outcome
  return failAt(
    Cause.fail(new GraphPausedError({ ...stoppedAt(checkpoint), questions: checkpoint.questions })),
    checkpoint
  )
}

const LABELS = { Done: "done", Paused: "paused", Suspended: "suspended" } as const

const LIMITS = ["GraphRecursionError", "SafetyCeilingError", "VisitLimitError"]

const outcomeLabelOf = (exit: Exit.Exit<Outcome, unknown>): OutcomeLabel => {
  if (Exit.isSuccess(exit)) return LABELS[exit.value._tag]
  if (Cause.hasInterruptsOnly(exit.cause)) return "interrupted"
  const error = Cause.squash(exit.cause)
  if (Predicate.isTagged(error, "RunAbortedError")) return "aborted"
  return LIMITS.some((tag) => Predicate.isTagged(error, tag)) ? "limit" : "failed"
}
