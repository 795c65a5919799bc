/**
 * What can be said of a graph without running it.
 */
import * as Graph from "effect/Graph"
import type { Analysis, Cycle, Edge } from "../Analysis.ts"
import { END, START } from "../Endpoints.ts"
import type { Definition, Node } from "./definition.ts"
import { emptyFrame, type Frame } from "./frame.ts"
import { SAFETY_CEILING } from "./live.ts"
import { plan } from "./plan.ts"

/** Every edge that may fire when a node finishes. */
export const successors = ({ edges, ends, joins, name: from, routers }: Node): ReadonlyArray<Edge> => [
  ...[...new Set(edges)].map((to): Edge => ({ from, to, kind: "edge" })),
  ...joins.map(({ target }): Edge => ({ from, to: target, kind: "join" })),
  ...routers.flatMap(({ map, targets }) =>
    map
      ? [...map].map(([label, to]): Edge => ({ from, to, kind: "router", ...(label !== to && { label }) }))
      : [...targets].map((to): Edge => ({ from, to, kind: "router" }))
  ),
  ...[...ends].map((to): Edge => ({ from, to, kind: "goto" }))
]

/** The sets from each of which a node picks one target. */
const choices = ({ ends, routers }: Node): ReadonlyArray<ReadonlyArray<string>> =>
  [...routers.map(({ targets }) => [...targets]), [...ends]].filter((targets) => targets.length > 0)

/**
 * For each node, the fewest supersteps from its start until all that it sets off has ended: every plain edge fires,
 * and every router takes its best target. `Infinity` where there is no end.
 */
const distances = (definition: Definition, inner: ReadonlyMap<string, Analysis>): ((name: string) => number) => {
  const known = new Map([[END, 0]])
  const of = (name: string): number => known.get(name) ?? Infinity
  for (let changed = true; changed;) {
    changed = false
    for (const node of [...definition.nodes.values()].reverse()) {
      // A subgraph with `ends` can leave by a Command, whatever its own edges say.
      if (inner.get(node.name)?.minSupersteps === Infinity && node.ends.size === 0) continue
      const forced = [...node.edges, ...node.joins.filter((join) => !join.allowIncomplete).map((join) => join.target)]
      const best = choices(node).map((targets) => Math.min(...targets.map(of)))
      const distance = 1 + Math.max(0, ...forced.map(of), ...best)
      if (distance < of(node.name)) {
        known.set(node.name, distance)
        changed = true
      }
    }
  }
  return of
}

/** Plays the best choices through the planner, which adds the waiting that joins and deferred nodes cause. */
const fewestSupersteps = (definition: Definition, distance: (name: string) => number): number => {
  const bound = distance(START) - 1
  if (bound === Infinity) return bound
  const nearest = (targets: ReadonlyArray<string>) => targets.reduce((a, b) => (distance(b) < distance(a) ? b : a))
  let frame: Frame = { ...emptyFrame({}), tasks: [{ node: START, injected: true }] }
  while (frame.tasks.length > 0) {
    if (frame.step > bound + SAFETY_CEILING) return bound
    const tasks = frame.tasks.map((task) => ({
      ...task,
      targets: choices(definition.nodes.get(task.node)!).map(nearest)
    }))
    frame = plan(definition, { ...frame, tasks }, {})
  }
  return Math.max(frame.step, bound)
}

/** The groups of nodes that can reach each other over these edges. */
const components = (names: ReadonlyArray<string>, edges: ReadonlyArray<Edge>): ReadonlyArray<ReadonlyArray<string>> => {
  const graph = Graph.directed<string, undefined>((mutable) => {
    const indexes = new Map(names.map((name) => [name, Graph.addNode(mutable, name)]))
    for (const { from, to } of edges) {
      if (indexes.has(from) && indexes.has(to)) Graph.addEdge(mutable, indexes.get(from)!, indexes.get(to)!, undefined)
    }
  })
  return Graph.stronglyConnectedComponents(graph)
    .filter((group) => group.length > 1 || Graph.hasEdge(graph, group[0], group[0]))
    .map((group) => group.toSorted((a, b) => a - b))
    .sort((a, b) => a[0] - b[0])
    .map((group) => group.map((index) => names[index]))
}

export const analyze = (definition: Definition): Analysis => {
  const nodes = [...definition.nodes.values()].filter(({ name }) => name !== START)
  const inner = new Map(nodes.flatMap(({ name, subgraph }) => (subgraph ? [[name, analyze(subgraph)] as const] : [])))
  const edges = [...definition.nodes.values()].flatMap(successors)
  const distance = distances(definition, inner)
  const names = nodes.map(({ name }) => name)

  const cyclesAmong = (among: ReadonlyArray<string>, key: "cycles" | "endless"): ReadonlyArray<Cycle> => [
    ...components(among, edges).map((group) => ({ path: [], nodes: group })),
    ...[...inner].flatMap(([name, analysis]) =>
      analysis[key].map((cycle) => ({ ...cycle, path: [name, ...cycle.path] }))
    )
  ]
  return {
    nodes: nodes.map(({ defer, name }) => ({
      name,
      deferred: defer,
      ...(inner.has(name) && { subgraph: inner.get(name)! })
    })),
    edges,
    cycles: cyclesAmong(names, "cycles"),
    endless: cyclesAmong(
      names.filter((name) => distance(name) === Infinity),
      "endless"
    ),
    minSupersteps: fewestSupersteps(definition, distance)
  }
}
