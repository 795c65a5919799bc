/**
 * Stand-ins for testing graphs and agents.
 */
export * as TestModel from "./TestModel.ts"
export * as TestCheckpointer from "./TestCheckpointer.ts"
export * as TestGraph from "./TestGraph.ts"
export * as TestMemory from "./TestMemory.ts"
