// A module whose turns run on a cluster's runners. The command provides the database.
import { NodeClusterHttp } from "@effect/platform-node"
import { Layer, Option } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { Hangs, Invoices, Paid, Releases, Trips } from "./desk.ts"

export { Hangs, Invoices, Paid, Releases, Trips }

export const layer = Layer.provide(
  Layer.mergeAll(...[Releases, Hangs, Trips, Invoices].map((threads) => ClusterThreads.layerClient(threads))),
  NodeClusterHttp.layer({
    transport: "websocket",
    clientOnly: true,
    shardingConfig: { ...ClusterThreads.shardingConfig, runnerAddress: Option.none() }
  })
)
