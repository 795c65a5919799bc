/** What the runners, the API and its clients share: a graph, its routes, and the way to the cluster. */
import { NodeClusterHttp } from "@effect/platform-node"
import { Config, Effect, Layer, Option, Schema } from "effect"
import { END, START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { ThreadApi } from "effect-stategraph/http"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { RunnerAddress } from "effect/cluster"
import { HttpApi } from "effect/http-api"

const graph = StateGraph.make(State.make({ stops: Schema.Int, drivers: State.append(Schema.Int) }), {
  input: Schema.Struct({ stops: Schema.Int })
})
  // Each stop notes the process that drove to it.
  .addNode("drive", () => Effect.delay(Effect.succeed({ drivers: [process.pid] }), "300 millis"))
  .addEdge(START, "drive")
  .addConditionalEdges("drive", ({ drivers, stops }) => (drivers.length < stops ? "drive" : END), ["drive", END])
  .compile()

export const Parcels = Thread.define("parcels", graph)

export const Api = HttpApi.make("shipping").add(ThreadApi.make(Parcels))

/** The store and the cluster, on one database. With a port the process is a runner, and without one a client. */
export const cluster = (port?: number) =>
  NodeClusterHttp.layer({
    transport: "websocket",
    clientOnly: port === undefined,
    shardingConfig: {
      ...ClusterThreads.shardingConfig,
      runnerAddress: port === undefined ? Option.none() : Option.some(RunnerAddress.make("127.0.0.1", port))
    }
  }).pipe(Layer.provideMerge(Layer.unwrap(Effect.map(Config.Redacted("DATABASE_URL"), SqlCheckpointer.layerPostgres))))
