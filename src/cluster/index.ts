/**
 * Threads spread over machines by `effect/cluster`.
 */
export * as ClusterThreads from "./ClusterThreads.ts"
