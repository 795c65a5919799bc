/** The cluster suites' graph and processes. Run as a program, this file is a runner: cluster.ts DATABASE PORT. */
import { NodeClusterHttp } from "@effect/platform-node"
import { Option, References } from "effect"
import { RunnerAddress } from "effect/cluster"
import { type ChildProcess, fork } from "node:child_process"
import { once } from "node:events"
import { ClusterThreads } from "../dist/cluster/index.js"
import { SqlCheckpointer } from "../dist/sql/index.js"
import { freePort } from "../scripts/postgres.ts"
import { Effect, END, Layer, ManagedRuntime, Schema, START, State, StateGraph, Task, Thread } from "./ours.ts"
import { liveHeap } from "./suite.ts"

const graph = StateGraph.make(
  State.make({
    steps: Schema.Int,
    askAt: Schema.optionalKey(Schema.Int),
    count: State.last(Schema.Int, { initial: 0 })
  })
)
  .addNode("work", ({ askAt, count }) =>
    Effect.map(count === askAt ? Task.ask("How many?", Schema.Int) : Effect.succeed(1), (more) => ({
      count: count + more
    }))
  )
  .addEdge(START, "work")
  .addConditionalEdges("work", ({ count, steps }) => (count < steps ? "work" : END), ["work", END])
  .compile()

export const Counters = Thread.define("counters", graph)

const clusterAt = (database: string, port?: number) =>
  NodeClusterHttp.layer({
    transport: "websocket",
    clientOnly: port === undefined,
    shardingConfig: {
      ...ClusterThreads.shardingConfig,
      runnerAddress: Option.map(Option.fromUndefinedOr(port), (at) => RunnerAddress.make("127.0.0.1", at))
    }
  }).pipe(
    Layer.provideMerge(SqlCheckpointer.layerPostgres(database)),
    Layer.provideMerge(Layer.succeed(References.MinimumLogLevel, "Error"))
  )

export const client = (database: string) =>
  ManagedRuntime.make(Layer.provideMerge(ClusterThreads.layerClient(Counters), clusterAt(database)))

export const local = (database: string) =>
  ManagedRuntime.make(Layer.provideMerge(Thread.layer(Counters), SqlCheckpointer.layerPostgres(database)))

export interface Memory {
  readonly heap: number
  readonly peakRss: number
}

/** Gives a runner that has joined the cluster. */
export const startRunner = async (database: string): Promise<ChildProcess> => {
  const child = fork(import.meta.filename, [database, String(await freePort())], {
    env: { ...process.env, NODE_OPTIONS: "" },
    execArgv: ["--expose-gc"]
  })
  await once(child, "message")
  return child
}

export const memoryOf = async (runner: ChildProcess): Promise<Memory> => {
  runner.send("memory")
  return (await once(runner, "message"))[0]
}

if (process.argv[1] === import.meta.filename) {
  const [database, port] = process.argv.slice(2)
  await ManagedRuntime.make(Layer.provide(ClusterThreads.layer(Counters), clusterAt(database, Number(port)))).context()
  process.on(
    "message",
    () => void liveHeap().then((heap) => process.send!({ heap, peakRss: process.resourceUsage().maxRSS * 1024 }))
  )
  process.on("disconnect", () => process.exit())
  process.send!("ready")
}
