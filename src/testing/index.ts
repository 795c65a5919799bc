/**
 * Stand-ins for testing graphs and agents.
 */
export * as TestModel from "./TestModel.ts"
