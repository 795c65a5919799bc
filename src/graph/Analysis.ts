/**
 * Looking at a graph without running it. `StateGraph` exports all of this.
 */
import type { Any } from "./Compiled.ts"
import { definitionOf } from "./internal/definition.ts"
import * as mermaid from "./internal/mermaid.ts"
import * as topology from "./internal/topology.ts"

/** A way from one node to another. An `edge` always fires, a `join` waits, and a `router` or `goto` is a choice. */
export interface Edge {
  readonly from: string
  readonly to: string
  readonly kind: "edge" | "join" | "router" | "goto"
  /** The path map's label, where it differs from `to`. */
  readonly label?: string
  /** It is taken in place of `from` once that has no visits left. Its kind is `goto`, and its label `otherwise`. */
  readonly otherwise?: true
}

/** Nodes that can all reach each other. */
export interface Cycle {
  /** The subgraphs that lead to them. */
  readonly path: ReadonlyArray<string>
  readonly nodes: ReadonlyArray<string>
}

/** A graph's structure, and what follows from it. */
export interface Analysis {
  readonly nodes: ReadonlyArray<{
    readonly name: string
    readonly deferred: boolean
    readonly maxVisits?: number
    readonly subgraph?: Analysis
  }>
  readonly edges: ReadonlyArray<Edge>
  readonly cycles: ReadonlyArray<Cycle>
  /** The cycles with no way out: a run that enters one never ends, whatever its routers choose. */
  readonly endless: ReadonlyArray<Cycle>
  /** The cycles that no `maxVisits` bounds: a run may go round them for ever. */
  readonly unbounded: ReadonlyArray<Cycle>
  /** The fewest supersteps from the start to the end, or `Infinity` if no run ends. */
  readonly minSupersteps: number
  /** No run from an input takes more supersteps of this graph. `Infinity` if a cycle is unbounded, in a subgraph too. */
  readonly maxSupersteps: number
}

/**
 * Finds a graph's cycles, and how short and how long a run can be. A router without a path map may pick any node. For
 * the shortest run, each router and each node with `ends` picks one target; the longest allows for any number.
 */
export const analyze = (graph: Any): Analysis => topology.analyze(definitionOf(graph))

/** Draws a graph as a Mermaid flowchart. Choices are dotted, joins are thick, and subgraphs are boxes. */
export const toMermaid = (graph: Any): string => mermaid.toMermaid(analyze(graph))
