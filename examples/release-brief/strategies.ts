/** All that sets the six runners apart: which round comes next. */
import { planRound, retrieveRound, reviseRound, type RoundGraph, searchRound } from "./graphs.ts"
import type { Progress } from "./shapes.ts"

/** A round to run. */
export interface Step {
  readonly graph: RoundGraph
  /** The fields to revise. */
  readonly fields?: ReadonlyArray<string>
  /** It calls no model. */
  readonly free?: true
}

/** How a runner works. */
export interface Strategy {
  readonly next: (progress: Progress) => Step
  /** The `action` of a round that revised or searched, for a resume that finds one unrecorded. */
  readonly labels: { readonly revise: string; readonly search?: string }
  /** It refuses a task that opens with a field missing. */
  readonly needsAllEvidence?: true
}

const fieldByField = (name: string): Strategy => {
  const graph = reviseRound(name)
  return { next: ({ snapshot }) => ({ graph, fields: snapshot.issues.slice(0, 1) }), labels: { revise: name } }
}

const REPAIR = "brief-adaptive-repair"
const repairRound = reviseRound(REPAIR)

const adaptive: Strategy = {
  next: ({ next }) => {
    if (next === null) return { graph: planRound }
    return next.kind === "search" ? { graph: searchRound, free: true } : { graph: repairRound, fields: [next.field] }
  },
  labels: { revise: REPAIR, search: "search" }
}

const COMPOSE = "brief-compose-from-evidence"
const composeRound = reviseRound(COMPOSE)

const retrieval: Strategy = {
  next: ({ snapshot: { issues, missing } }) =>
    missing.length > 0 ? { graph: retrieveRound } : { graph: composeRound, fields: issues },
  labels: { revise: COMPOSE, search: "retrieve" }
}

/** The runners' names. */
export const runnerNames = ["bounded", "goal-check", "stop-conditions", "improvement", "adaptive", "retrieval"] as const
export type RunnerName = (typeof runnerNames)[number]

/** Each runner's strategy. */
export const strategies: Readonly<Record<RunnerName, Strategy>> = {
  bounded: fieldByField("brief-bounded-round"),
  "goal-check": fieldByField("brief-goal-check"),
  "stop-conditions": fieldByField("brief-stop-check"),
  improvement: { ...fieldByField("brief-review-and-improve"), needsAllEvidence: true },
  adaptive,
  retrieval
}
