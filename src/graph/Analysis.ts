/**
 * Looking at a graph without running it. `StateGraph` exports all of this.
 */
import type { Any } from "./Compiled.ts"
import { definitionOf } from "./internal/definition.ts"
import * as mermaid from "./internal/mermaid.ts"
import * as topology from "./internal/topology.ts"

/**
 * A connection between two nodes. An `edge` is always followed, a `join` waits for all its sources, and a `router` or a
 * `goto` is followed only when it is chosen.
 */
export interface Edge {
  readonly from: string
  readonly to: string
  readonly kind: "edge" | "join" | "router" | "goto"
  /** The path map's label, where it differs from `to`. */
  readonly label?: string
  /**
   * Set on the edge to a node's `otherwise` target, which runs instead of `from` once `from` has used up its
   * `maxVisits`. Such an edge has the kind `goto` and the label `otherwise`.
   */
  readonly otherwise?: true
}

/** A group of nodes that can all reach each other. */
export interface Cycle {
  /** The names of the subgraphs that contain the nodes, outermost first. */
  readonly path: ReadonlyArray<string>
  readonly nodes: ReadonlyArray<string>
}

/** A graph's nodes and edges, its cycles, and the bounds on the length of a run. */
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
  /** The cycles that neither `maxVisits` nor an agent's `maxTurns` bounds: a run may go round them for ever. */
  readonly unbounded: ReadonlyArray<Cycle>
  /** The fewest supersteps from the start to the end, or `Infinity` if no run ends. */
  readonly minSupersteps: number
  /**
   * The most supersteps of this graph that a run from an input can take. It is `Infinity` if this graph or one of its
   * subgraphs has an unbounded cycle.
   */
  readonly maxSupersteps: number
}

/**
 * Finds a graph's cycles, and how short and how long a run can be, without running it.
 *
 * A router without a path map is assumed to reach any node. The shortest run assumes that each router, and each node
 * with `ends`, picks one target. The longest assumes that they may pick any number.
 *
 * **Example** (Checking that every run ends)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { END, START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({}))
 *   .addNode("poll", () => Effect.void, { maxVisits: 5, otherwise: END })
 *   .addEdge(START, "poll")
 *   .addEdge("poll", "poll")
 *   .compile()
 *
 * const { maxSupersteps, unbounded } = StateGraph.analyze(graph)
 * console.log(unbounded, maxSupersteps) // => [] 5
 * ```
 */
export const analyze = (graph: Any): Analysis => topology.analyze(definitionOf(graph))

/**
 * Draws a graph as a Mermaid flowchart. Choices are dotted, joins are thick, and subgraphs are boxes.
 *
 * **Example** (Drawing an agent)
 *
 * ```ts
 * import { Agent, StateGraph } from "effect-stategraph"
 *
 * const diagram = StateGraph.toMermaid(Agent.make())
 *
 * console.log(diagram.split("\n")[0]) // => flowchart TD
 * ```
 */
export const toMermaid = (graph: Any): string => mermaid.toMermaid(analyze(graph))
