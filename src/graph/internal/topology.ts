/**
 * What can be said of a graph without running it.
 */
import type { Analysis, Cycle, Edge } from "../Analysis.ts"
import { START } from "../Endpoints.ts"
import { findCycles } from "./cycles.ts"
import type { Definition, Node } from "./definition.ts"
import { mostSupersteps, unboundedCycles } from "./longest.ts"
import { distances, fewestSupersteps } from "./shortest.ts"

/** Every edge that may fire when a node finishes, or in its place. */
export const successors = ({ edges, ends, joins, name: from, otherwise, routers }: Node): ReadonlyArray<Edge> => [
  ...[...new Set(edges)].map((to): Edge => ({ from, to, kind: "edge" })),
  ...joins.map(({ target }): Edge => ({ from, to: target, kind: "join" })),
  ...routers.flatMap(({ map, targets }) =>
    map
      ? [...map].map(([label, to]): Edge => ({ from, to, kind: "router", ...(label !== to && { label }) }))
      : [...targets].map((to): Edge => ({ from, to, kind: "router" }))
  ),
  ...[...ends].map((to): Edge => ({ from, to, kind: "goto" })),
  // The kinds are a released union, so this is told apart by a field. No other `goto` has a label.
  ...(otherwise === undefined
    ? []
    : [{ from, to: otherwise, kind: "goto", label: "otherwise", otherwise: true } as const])
]

export const analyze = (definition: Definition): Analysis => {
  const nodes = [...definition.nodes.values()].filter(({ name }) => name !== START)
  const inner = new Map(nodes.flatMap(({ name, subgraph }) => (subgraph ? [[name, analyze(subgraph)] as const] : [])))
  const edges = [...definition.nodes.values()].flatMap(successors)
  const distance = distances(definition, inner)
  const names = nodes.map(({ name }) => name)

  const withInner = (
    key: "cycles" | "endless" | "unbounded",
    own: ReadonlyArray<ReadonlyArray<string>>
  ): ReadonlyArray<Cycle> => [
    ...own.map((group) => ({ path: [], nodes: group })),
    ...[...inner].flatMap(([name, analysis]) =>
      analysis[key].map((cycle) => ({ ...cycle, path: [name, ...cycle.path] }))
    )
  ]
  const stuck = names.filter((name) => distance(name) === Infinity)
  const unbounded = withInner("unbounded", unboundedCycles(definition, edges))
  return {
    nodes: nodes.map(({ defer, maxVisits, name }) => ({
      name,
      deferred: defer,
      ...(maxVisits !== undefined && { maxVisits }),
      ...(inner.has(name) && { subgraph: inner.get(name)! })
    })),
    edges,
    cycles: withInner("cycles", findCycles(names, edges)),
    endless: withInner("endless", findCycles(stuck, edges)),
    unbounded,
    minSupersteps: fewestSupersteps(definition, distance),
    maxSupersteps: unbounded.length > 0 ? Infinity : mostSupersteps(definition, edges)
  }
}
