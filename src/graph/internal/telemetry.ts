/**
 * Spans and metrics.
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Metric from "effect/Metric"
import * as Unsafe from "../../unsafe.ts"
import { checkpointOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import { Fatal, frameOf, type Level, type LiveTask } from "./live.ts"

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

export const runSpan = <A>(work: Erased<A>, definition: Definition, runId: string): Erased<A> =>
  Effect.withSpan(work, `run ${nameOf(definition)}`, {
    captureStackTrace: false,
    attributes: { "stategraph.graph": nameOf(definition), "stategraph.run": runId }
  })

/** Ends the current span ahead of its work, so that it shows another outcome than the work's own. */
export const failSpan = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
  Effect.ignore(
    Effect.zipWith(
      Effect.currentSpan,
      Effect.clockWith((clock) => clock.currentTimeNanos),
      (span, now) => span.end(now, Exit.failCause(cause))
    )
  )

/** A `Fatal` becomes its public error only when the run ends, which is after the spans inside the run have. */
const showingRealError = <A>(work: Erased<A>, level: Level): Erased<A> =>
  Effect.onError(work, (cause) => {
    const error = Cause.squash(cause)
    if (!(error instanceof Fatal)) return Effect.void
    const { runId, slots } = level.run
    return failSpan(Cause.fail(error.toError(checkpointOf(level.definition, { runId, slots, frame: frameOf(level) }))))
  })

/** `Thread.Current` by its key, since graphs do not import threads. */
const CurrentThread = Context.Service<never, { readonly id: string }>("effect-stategraph/Thread/Current")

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

const agents = new WeakSet<object>()

/** Gives each run of the graph an `invoke_agent` span, wherever it is nested. */
export const markAsAgent = ({ identity }: Definition): void => void agents.add(identity)

export const agentSpan = <A>(work: Erased<A>, level: Level): Erased<A> => {
  const { identity, name } = level.definition
  if (!agents.has(identity)) return work
  return genAiSpan(showingRealError(work, level), "invoke_agent", name, name ? { "gen_ai.agent.name": name } : {})
}

export const nodeSpan = <A>(work: Erased<A>, { level, node }: LiveTask): Erased<A> =>
  Effect.withSpan(showingRealError(work, level), `node ${node}`, {
    captureStackTrace: false,
    attributes: { "stategraph.node": node, "stategraph.step": level.frame.step + 1 }
  })
