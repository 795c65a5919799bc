/**
 * Spans and metrics.
 */
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import type { LiveTask } from "./live.ts"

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

export const nodeSpan = <A>(work: Erased<A>, { level, node }: LiveTask): Erased<A> =>
  Effect.withSpan(work, `node ${node}`, {
    captureStackTrace: false,
    attributes: { "stategraph.node": node, "stategraph.step": level.frame.step + 1 }
  })
