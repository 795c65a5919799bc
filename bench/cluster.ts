/** The cluster suites' graph and processes. Run as a program, this file is a runner: cluster.ts RELEASE DATABASE PORT. */
import { NodeClusterHttp } from "@effect/platform-node"
import { Effect, Layer, ManagedRuntime, Option, References, Schema } from "effect"
import { RunnerAddress } from "effect/cluster"
import { type ChildProcess, fork } from "node:child_process"
import { once } from "node:events"
import { freePort } from "../scripts/postgres.ts"
import { load, type Release } from "./release.ts"
import { liveHeap } from "./suite.ts"

/** The graph's threads under one release, and a runtime for each part that a process can play. */
export const countersOf = async (release: Release) => {
  const { ClusterThreads, END, SqlCheckpointer, START, State, StateGraph, Task, Thread } = await load(release)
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

  const Counters = Thread.define("counters", graph)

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

  const client = (database: string) =>
    ManagedRuntime.make(Layer.provideMerge(ClusterThreads.layerClient(Counters), clusterAt(database)))

  const local = (database: string) =>
    ManagedRuntime.make(Layer.provideMerge(Thread.layer(Counters), SqlCheckpointer.layerPostgres(database)))

  const runner = (database: string, port: number) =>
    ManagedRuntime.make(Layer.provide(ClusterThreads.layer(Counters), clusterAt(database, port)))

  return { Counters, client, local, runner }
}

export interface Memory {
  readonly heap: number
  readonly peakRss: number
}

/** Gives a runner that has joined the cluster. */
export const startRunner = async (release: Release, database: string): Promise<ChildProcess> => {
  const child = fork(import.meta.filename, [release, database, String(await freePort())], {
    env: { ...process.env, NODE_OPTIONS: "" },
    // Runners are profiled when their parent is, each into a file named by Node.
    execArgv: ["--expose-gc", ...process.execArgv.filter((flag) => /^--cpu-prof(-dir=|$)/.test(flag))]
  })
  await once(child, "message")
  return child
}

export const memoryOf = async (runner: ChildProcess): Promise<Memory> => {
  runner.send("memory")
  return (await once(runner, "message"))[0]
}

if (process.argv[1] === import.meta.filename) {
  const [release, database, port] = process.argv.slice(2)
  await (await countersOf(release as Release)).runner(database, Number(port)).context()
  process.on(
    "message",
    () => void liveHeap().then((heap) => process.send!({ heap, peakRss: process.resourceUsage().maxRSS * 1024 }))
  )
  process.on("disconnect", () => process.exit())
  process.send!("ready")
}
