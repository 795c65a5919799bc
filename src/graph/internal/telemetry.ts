/**
 * Spans and metrics.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Metric from "effect/Metric"
import * as Predicate from "effect/Predicate"
import * as Unsafe from "../../unsafe.ts"
import type { Values } from "./channel.ts"
import { checkpointOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import type { Outcome } from "./execute.ts"
import { Fatal, frameOf, type Level, type LiveTask, type Run } from "./live.ts"
import type { Halt } from "./loop.ts"
import { withScope } from "./pause.ts"

const OUTCOMES = ["done", "paused", "suspended", "limit", "aborted", "failed", "interrupted"] as const

export type OutcomeLabel = (typeof OUTCOMES)[number]

export interface Meters {
  readonly runs: Metric.Counter<number>
  readonly supersteps: Metric.Counter<number>
  readonly outcomes: Readonly<Record<OutcomeLabel, Metric.Counter<number>>>
}

const meters = new WeakMap<object, Meters>()

const nameOf = (definition: Definition): string => definition.name ?? "graph"

export const metersOf = (definition: Definition): Meters => {
  const known = meters.get(definition.identity)
  if (known !== undefined) return known
  const counter = (name: string, description: string, extra?: Record<string, string>) =>
    Metric.counter(name, { description, incremental: true, attributes: { graph: nameOf(definition), ...extra } })
  const made = {
    runs: counter("stategraph_runs_total", "Runs started or continued"),
    supersteps: counter("stategraph_supersteps_total", "Supersteps committed, in subgraphs too"),
    outcomes: Object.fromEntries(
      OUTCOMES.map((outcome) => [outcome, counter("stategraph_outcomes_total", "Runs ended, by outcome", { outcome })])
    ) as Meters["outcomes"]
  }
  meters.set(definition.identity, made)
  return made
}

/** `Thread.Current` by its key, since graphs do not import threads. */
const CurrentThread = Context.Service<never, { readonly id: string }>("effect-stategraph/Thread/Current")

const markPaused = Effect.annotateCurrentSpan("stategraph.paused", true)

/** `_OTHER` is OpenTelemetry's word for an error without a name. */
const errorTypeOf = (error: unknown): string => {
  if (Predicate.hasProperty(error, "_tag") && typeof error._tag === "string") return error._tag
  return error instanceof Error ? error.name : "_OTHER"
}

const markFailed = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
  Cause.hasInterruptsOnly(cause)
    ? Effect.void
    : Effect.annotateCurrentSpan("error.type", errorTypeOf(Cause.squash(cause)))

/** Ends the current span ahead of its work, so that it shows this error in place of the work's own outcome. */
export const failSpan = (error: unknown, type: string = errorTypeOf(error)): Effect.Effect<void> =>
  Effect.ignore(
    Effect.zipWith(Effect.currentSpan, Clock.currentTimeNanos, (span, now) => {
      span.attribute("error.type", type)
      span.end(now, Exit.fail(error))
    })
  )

/** A `Fatal` becomes its public error only when the run ends, which is after the spans inside the run have. */
const markFailedIn = (level: Level, cause: Cause.Cause<unknown>): Effect.Effect<void> => {
  const error = Cause.squash(cause)
  if (!(error instanceof Fatal)) return markFailed(cause)
  const { runId, slots } = level.run
  return failSpan(error.toError(checkpointOf(level.definition, { runId, slots, frame: frameOf(level) })))
}

/** Says on the current span why user code gave no result. To the code itself, a pause is an interruption. */
export const markStopped = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
  withScope(({ task, waits }) =>
    waits !== undefined && Cause.hasInterruptsOnly(cause) ? markPaused : markFailedIn(task.level, cause)
  )

/** The attribute by which a run's span is known. */
export const RUN_ATTRIBUTE = "stategraph.run"

export const runSpan = (work: Erased<Outcome>, { context, definition, runId }: Run): Erased<Outcome> => {
  const thread = Context.getOrUndefined(context, CurrentThread)
  const marked = Effect.onExit(work, (exit) =>
    Exit.isFailure(exit) ? markFailed(exit.cause) : exit.value._tag === "Paused" ? markPaused : Effect.void
  )
  return Effect.withSpan(marked, `run ${nameOf(definition)}`, {
    captureStackTrace: false,
    attributes: {
      "stategraph.graph": nameOf(definition),
      [RUN_ATTRIBUTE]: runId,
      ...(thread && { "stategraph.thread": thread.id })
    }
  })
}

/** A span by OpenTelemetry's GenAI conventions, with the thread's id if there is a thread. */
export const genAiSpan = <A, E, R>(
  work: Effect.Effect<A, E, R>,
  operation: string,
  name: string | undefined,
  attributes: Readonly<Record<string, string>>
): Effect.Effect<A, E, R> =>
  Unsafe.withFiber(({ context }) => {
    const thread = Context.getOrUndefined(context, CurrentThread)
    return Effect.withSpan(work, name === undefined ? operation : `${operation} ${name}`, {
      captureStackTrace: false,
      attributes: {
        "gen_ai.operation.name": operation,
        ...(thread && { "gen_ai.conversation.id": thread.id }),
        ...attributes
      }
    })
  })

/** Adds to an agent's span as it ends. `finished` says that the agent came to its end or handed over. */
type DescribeRun = (state: Values, finished: boolean) => Effect.Effect<void>

const agents = new WeakMap<object, DescribeRun>()

/** Gives each run of the graph an `invoke_agent` span, wherever it is nested. */
export const markAsAgent = ({ identity }: Definition, describe: DescribeRun): void =>
  void agents.set(identity, describe)

export const agentSpan = (work: Erased<Halt>, level: Level): Erased<Halt> => {
  const { identity, name } = level.definition
  const describe = agents.get(identity)
  if (describe === undefined) return work
  const marked = Effect.onExit(work, (exit) => {
    const { state, tasks } = level.frame
    const halt = Exit.isSuccess(exit) ? exit.value : undefined
    return Effect.andThen(
      // Until the input is merged, the state is that of the turn before.
      tasks[0]?.injected ? Effect.void : describe(state, halt === "done" || halt === "parent"),
      Exit.isFailure(exit) ? markFailedIn(level, exit.cause) : halt === "paused" ? markPaused : Effect.void
    )
  })
  return genAiSpan(marked, "invoke_agent", name, name ? { "gen_ai.agent.name": name } : {})
}

export const nodeSpan = <A>(work: Erased<A>, task: LiveTask): Erased<A> => {
  const { level, node } = task
  const marked = Effect.onExit(work, (exit) =>
    Exit.isFailure(exit) ? markFailedIn(level, exit.cause) : task.updates === undefined ? markPaused : Effect.void
  )
  return Effect.withSpan(marked, `node ${node}`, {
    captureStackTrace: false,
    attributes: { "stategraph.node": node, "stategraph.step": level.frame.step + 1 }
  })
}
