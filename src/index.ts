/**
 * Cyclic state graphs and agent loops as Effect programs.
 */
export * as Checkpoint from "./graph/Checkpoint.ts"
export * as Command from "./graph/Command.ts"
export * as GraphError from "./graph/GraphError.ts"
export { END, START } from "./graph/internal/ids.ts"
export * as Send from "./graph/Send.ts"
export * as State from "./graph/State.ts"
export * as StateGraph from "./graph/StateGraph.ts"
export * as Task from "./graph/Task.ts"
