/**
 * The rules of `maxVisits`. A visit is a superstep in which a node runs. It is counted when that superstep is
 * committed, so a retry, a pause or a crash within it counts once.
 */
import { END } from "../Endpoints.ts"
import type { Definition, Node } from "./definition.ts"
import type { Frame, TaskState } from "./frame.ts"

type Visits = Frame["visits"]

/** The counts after a superstep of these tasks. A write that the caller made as a node is no visit. */
export const countVisits = ({ nodes }: Definition, visits: Visits, tasks: ReadonlyArray<TaskState>): Visits => {
  let counted: Map<string, number> | undefined
  for (const { injected, node } of tasks) {
    if (injected || nodes.get(node)!.maxVisits === undefined) continue
    counted ??= new Map(visits)
    counted.set(node, (visits?.get(node) ?? 0) + 1)
  }
  return counted ?? visits
}

const isExhausted = ({ maxVisits, name }: Node, visits: Visits): boolean =>
  maxVisits !== undefined && (visits?.get(name) ?? 0) >= maxVisits

/** The `otherwise` of a node that has no visits left. */
export const detourOf = (node: Node, visits: Visits): string | undefined =>
  isExhausted(node, visits) ? node.otherwise : undefined

/** What runs in the place of `name`: the first node along its chain of `otherwise` that is not passed over, or `END`. */
export const substituteFor = (definition: Definition, visits: Visits, name: string): string => {
  const detour = name === END ? undefined : detourOf(definition.nodes.get(name)!, visits)
  return detour === undefined ? name : substituteFor(definition, visits, detour)
}

/** A node that is due, has no visits left and has no `otherwise`. */
export const exhaustedIn = ({ nodes }: Definition, { tasks, visits }: Frame): Node | undefined => {
  for (const task of tasks) {
    const node = nodes.get(task.node)!
    if (!task.injected && node.otherwise === undefined && isExhausted(node, visits)) return node
  }
  return undefined
}

/** A node and then each `otherwise` that follows from it. The chain stops before it would repeat a name. */
export const otherwiseChain = (nodes: ReadonlyMap<string, Node>, name: string): ReadonlyArray<string> => {
  const chain = new Set([name])
  for (const link of chain) chain.add(nodes.get(link)?.otherwise ?? link)
  return [...chain]
}
