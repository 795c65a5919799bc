/**
 * How few supersteps a run can take, and from which nodes no run ends.
 */
import type { Analysis } from "../Analysis.ts"
import { END, START } from "../Endpoints.ts"
import type { Definition, Node } from "./definition.ts"
import { emptyFrame, type Frame, type TaskState } from "./frame.ts"
import { SAFETY_CEILING } from "./live.ts"
import { plan } from "./plan.ts"
import { exhaustedIn } from "./visits.ts"

type Distance = (name: string) => number

/** The sets from each of which a node picks one target. */
const choices = ({ ends, routers }: Node): ReadonlyArray<ReadonlyArray<string>> =>
  [...routers.map(({ targets }) => [...targets]), [...ends]].filter((targets) => targets.length > 0)

/**
 * For each node, the fewest supersteps from its start until all that it sets off has ended: every plain edge fires,
 * every router takes its best target, and any node may have used up its visits. `Infinity` where there is no end.
 */
export const distances = (definition: Definition, inner: ReadonlyMap<string, Analysis>): Distance => {
  const known = new Map([[END, 0]])
  const of: Distance = (name) => known.get(name) ?? Infinity
  const byRunning = (node: Node): number => {
    // A subgraph with `ends` can leave by a Command, whatever its own edges say.
    if (inner.get(node.name)?.minSupersteps === Infinity && node.ends.size === 0) return Infinity
    const forced = [...node.edges, ...node.joins.filter((join) => !join.allowIncomplete).map((join) => join.target)]
    const best = choices(node).map((targets) => Math.min(...targets.map(of)))
    return 1 + Math.max(0, ...forced.map(of), ...best)
  }
  for (let changed = true; changed;) {
    changed = false
    for (const node of [...definition.nodes.values()].reverse()) {
      const distance = Math.min(byRunning(node), node.otherwise === undefined ? Infinity : of(node.otherwise))
      if (distance < of(node.name)) {
        known.set(node.name, distance)
        changed = true
      }
    }
  }
  return of
}

const FIRST: Frame = { ...emptyFrame({}), tasks: [{ node: START, injected: true }] }

/** Plays the best choices through the planner, which adds the waiting that joins and deferred nodes cause. */
const playNearest = (definition: Definition, distance: Distance, bound: number): number => {
  const nearest = (targets: ReadonlyArray<string>) => targets.reduce((a, b) => (distance(b) < distance(a) ? b : a))
  let frame = FIRST
  while (frame.tasks.length > 0) {
    if (frame.step > bound + SAFETY_CEILING) return bound
    const tasks = frame.tasks.map((task) => ({
      ...task,
      targets: choices(definition.nodes.get(task.node)!).map(nearest)
    }))
    frame = plan(definition, { ...frame, tasks }, {})
  }
  return frame.step
}

/** Each way to pick one item from every set. */
function* combinations<A>(sets: ReadonlyArray<ReadonlyArray<A>>): Generator<Array<A>> {
  if (sets.length === 0) return yield []
  for (const rest of combinations(sets.slice(1))) for (const item of sets[0]) yield [item, ...rest]
}

/** How many supersteps the search plans before it settles for a lower bound. */
const MOST_PLANS = 10_000

/** With `maxVisits` the best choice depends on the visits so far, so this tries them all, breadth first. */
const searchAll = (definition: Definition, distance: Distance): number => {
  const frames = new Map([["", FIRST]])
  let plans = 0
  for (const frame of frames.values()) {
    const sets = frame.tasks.map(({ node }) =>
      choices(definition.nodes.get(node)!).map((targets) => targets.filter((name) => distance(name) < Infinity))
    )
    for (const picked of combinations(sets.flat())) {
      if (++plans > MOST_PLANS) return frame.step + 1
      const tasks = frame.tasks.map((task, at): TaskState => ({ ...task, targets: picked.splice(0, sets[at].length) }))
      const next = plan(definition, { ...frame, tasks }, {})
      if (next.tasks.length === 0) return next.step
      if (exhaustedIn(definition, next) || next.tasks.some(({ node }) => distance(node) === Infinity)) continue
      const key = JSON.stringify([next.tasks, next.joins, next.deferred, [...(next.visits ?? [])]])
      if (!frames.has(key)) frames.set(key, next)
    }
  }
  return Infinity
}

export const fewestSupersteps = (definition: Definition, distance: Distance): number => {
  const bound = distance(START) - 1
  if (bound === Infinity) return bound
  return Math.max(bound, (definition.hasVisitLimits ? searchAll : playNearest)(definition, distance, bound))
}
