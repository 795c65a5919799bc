/**
 * Whether visit limits bound a graph's cycles, and how many supersteps a run can then take.
 */
import type { Edge } from "../Analysis.ts"
import { END, START } from "../Endpoints.ts"
import { findCycles, heaviestWalks } from "./cycles.ts"
import type { Definition } from "./definition.ts"
import { otherwiseChain } from "./visits.ts"

const limitsOf = ({ nodes, ownVisitLimits = new Map() }: Definition): ReadonlyMap<string, number> =>
  new Map([
    ...ownVisitLimits,
    ...[...nodes.values()].flatMap(({ maxVisits, name }) => (maxVisits ? [[name, maxVisits] as const] : []))
  ])

/**
 * The cycles that a run can go round for ever. A node without visits left still passes the run on to its `otherwise`,
 * so that edge is the only one out of it that stays open.
 */
export const unboundedCycles = (
  definition: Definition,
  edges: ReadonlyArray<Edge>
): ReadonlyArray<ReadonlyArray<string>> => {
  const limits = limitsOf(definition)
  return findCycles(
    [...definition.nodes.keys()],
    edges.filter(({ from, otherwise }) => otherwise || !limits.has(from))
  )
}

/** Each node that can run because `from` has run, and whether it can do so in the next superstep or after a wait. */
const triggersOf = ({ nodes }: Definition, { from, kind, to }: Edge) => {
  const chain = otherwiseChain(nodes, to).filter((name) => name !== END)
  const deferred = chain.map((name) => nodes.get(name)!.defer)
  // A choice can be a Send, which does not wait even if its target is deferred.
  const firstToWait = deferred.indexOf(true, kind === "router" || kind === "goto" ? 1 : 0)
  return chain.map((name, index) => ({
    from,
    to: name,
    prompt: firstToWait < 0 || index < firstToWait,
    waits: deferred.lastIndexOf(true, index) >= 0
  }))
}

/**
 * An upper bound on the supersteps of a graph that has no unbounded cycle.
 *
 * Each task was triggered by one in the superstep before, so a run is no longer than its longest walk. A join counts
 * as an edge from each source, since the last arrival triggers it. Only a deferred node breaks that chain: it starts a
 * new phase once all else has ended. Each phase is triggered from the one before, so one walk passes a node that
 * started each of them.
 */
export const mostSupersteps = (definition: Definition, edges: ReadonlyArray<Edge>): number => {
  const names = [...definition.nodes.keys()]
  const limits = limitsOf(definition)
  const triggers = edges.filter(({ otherwise }) => !otherwise).flatMap((edge) => triggersOf(definition, edge))
  const prompt = triggers.filter((trigger) => trigger.prompt)
  const phaseFrom = heaviestWalks(names, prompt, limits, (name) => (name === START ? 0 : 1))
  const starters = new Set(triggers.filter(({ waits }) => waits).map(({ to }) => to))
  if (starters.size === 0) return phaseFrom.get(START)!

  const laterPhases = heaviestWalks(names, triggers, limits, (name) => (starters.has(name) ? 1 : 0)).get(START)!
  return phaseFrom.get(START)! + laterPhases * Math.max(...[...starters].map((name) => phaseFrom.get(name)!))
}
