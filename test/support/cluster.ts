import { NodeClusterHttp } from "@effect/platform-node"
import { Layer, Option } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { RunnerAddress } from "effect/cluster"

/** The store and the cluster on one database: a runner's if there is a port, else a client's. */
export const clusterAt = (database: string, port?: number, { store = {} } = {}) =>
  Layer.provideMerge(
    NodeClusterHttp.layer({
      transport: "websocket",
      clientOnly: port === undefined,
      shardingConfig: {
        ...ClusterThreads.shardingConfig,
        runnerAddress: port === undefined ? Option.none() : Option.some(RunnerAddress.make("127.0.0.1", port))
      }
    }),
    SqlCheckpointer.layerPostgres(database, store)
  )
