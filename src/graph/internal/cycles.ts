/**
 * Graph theory over node names: which of them can reach each other, and how long a walk among them can be.
 */
import * as Graph from "effect/Graph"

export interface Link {
  readonly from: string
  readonly to: string
}

/** A node's index is its place in `names`. Links that leave `names` are left out. */
const graphOf = (names: ReadonlyArray<string>, links: ReadonlyArray<Link>): Graph.DirectedGraph<string, undefined> =>
  Graph.directed((mutable) => {
    const indexes = new Map(names.map((name) => [name, Graph.addNode(mutable, name)]))
    for (const { from, to } of links) {
      if (indexes.has(from) && indexes.has(to)) Graph.addEdge(mutable, indexes.get(from)!, indexes.get(to)!, undefined)
    }
  })

/** The groups of nodes that can reach each other over these links. */
export const findCycles = (
  names: ReadonlyArray<string>,
  links: ReadonlyArray<Link>
): ReadonlyArray<ReadonlyArray<string>> => {
  const graph = graphOf(names, links)
  return Graph.stronglyConnectedComponents(graph)
    .filter((group) => group.length > 1 || Graph.hasEdge(graph, group[0], group[0]))
    .map((group) => group.toSorted((a, b) => a - b))
    .sort((a, b) => a[0] - b[0])
    .map((group) => group.map((index) => names[index]))
}

/** Orders nodes without a cycle among them so that each comes after all that it leads to. */
const lastFirst = (names: ReadonlyArray<string>, links: ReadonlyArray<Link>): ReadonlyArray<string> =>
  [...Graph.values(Graph.topo(graphOf(names, links)))].reverse()

const most = (numbers: ReadonlyArray<number>): number => numbers.reduce((a, b) => Math.max(a, b), 0)

/**
 * For each node, an upper bound on the total weight of a walk that starts there. A walk passes each node of `limits`
 * at most that often, and every cycle must pass one of them.
 *
 * Once a walk has left a group of nodes that reach each other, it cannot come back. Within a group, it is a stretch
 * without a limited node, and then one more such stretch after each visit to a limited node.
 */
export const heaviestWalks = (
  names: ReadonlyArray<string>,
  links: ReadonlyArray<Link>,
  limits: ReadonlyMap<string, number>,
  weight: (name: string) => number
): ReadonlyMap<string, number> => {
  // A group goes by the name of its first node.
  const leaders = new Map(findCycles(names, links).flatMap((group) => group.map((name) => [name, group[0]] as const)))
  const groupOf = (name: string): string => leaders.get(name) ?? name
  const inside = links.filter(({ from, to }) => groupOf(from) === groupOf(to))
  const exits = links
    .filter(({ from, to }) => groupOf(from) !== groupOf(to))
    .map(({ from, to }) => ({ from: groupOf(from), to: groupOf(to), entry: to }))

  const insideFrom = Map.groupBy(inside, ({ from }) => from)
  const stretches = new Map<string, number>()
  const stretchFrom = (name: string): number =>
    weight(name) + most((insideFrom.get(name) ?? []).map(({ to }) => stretches.get(to) ?? 0))
  const unlimited = names.filter((name) => !limits.has(name))
  for (const name of lastFirst(unlimited, inside)) stretches.set(name, stretchFrom(name))

  const members = Map.groupBy(names, groupOf)
  const exitsFrom = Map.groupBy(exits, ({ from }) => from)
  const walks = new Map<string, number>()
  for (const group of lastFirst([...members.keys()], exits)) {
    let rest = most((exitsFrom.get(group) ?? []).map(({ entry }) => walks.get(entry)!))
    for (const name of members.get(group)!) {
      if (limits.has(name)) rest += (leaders.has(name) ? limits.get(name)! : 1) * stretchFrom(name)
    }
    for (const name of members.get(group)!) walks.set(name, (stretches.get(name) ?? 0) + rest)
  }
  return walks
}
