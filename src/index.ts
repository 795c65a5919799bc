/**
 * Cyclic state graphs and agent loops as Effect programs.
 */
export * as Agent from "./agent/Agent.ts"
export * as Messages from "./agent/Messages.ts"
export * as ModelNode from "./agent/ModelNode.ts"
export * as ToolNode from "./agent/ToolNode.ts"
export * as Checkpoint from "./threads/Checkpoint.ts"
export * as Command from "./graph/Command.ts"
export * as GraphError from "./graph/GraphError.ts"
export { END, START } from "./graph/Endpoints.ts"
export * as Send from "./graph/Send.ts"
export * as State from "./graph/State.ts"
export * as StateGraph from "./graph/StateGraph.ts"
export * as Task from "./graph/Task.ts"

export * as Budget from "./control/Budget.ts"
export * as Loop from "./control/Loop.ts"
export * as RuntimeConfig from "./control/RuntimeConfig.ts"
export * as Sandbox from "./control/Sandbox.ts"
export * as Workers from "./control/Workers.ts"
export * as Checkpointer from "./threads/Checkpointer.ts"
export * as Thread from "./threads/Thread.ts"
export * as Memory from "./memory/Memory.ts"
