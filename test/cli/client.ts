// A module whose turns run on a cluster's runners. The command provides the database.
import { NodeClusterHttp } from "@effect/platform-node"
import { Layer, Option } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { Hangs, Releases } from "./desk.ts"

export { Hangs, Releases }

export const layer = Layer.provide(
  Layer.merge(ClusterThreads.layerClient(Releases), ClusterThreads.layerClient(Hangs)),
  NodeClusterHttp.layer({
    transport: "websocket",
    clientOnly: true,
    shardingConfig: { ...ClusterThreads.shardingConfig, runnerAddress: Option.none() }
  })
)
