/**
 * The source of a graph's first edges, as in `addEdge(START, "plan")`.
 */
export const START = "__start__"

/** The target that ends a branch, for an edge, a router or a `Command`. The run ends when all its branches have. */
export const END = "__end__"
