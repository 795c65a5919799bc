// cluster-runner.ts DATABASE LEDGER PORT MILLIS: a runner of the drill's orders.
import { NodeRuntime } from "@effect/platform-node"
import { Layer, References } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { clusterAt } from "../support/cluster.ts"
import { budget, ordersOn } from "./orders.ts"

const [database, ledger, port, millis] = process.argv.slice(2)

ClusterThreads.layer(ordersOn(ledger, Number(millis)), { budget }).pipe(
  Layer.provide(clusterAt(database, Number(port))),
  // The drill's faults fill the log with warnings.
  Layer.provide(Layer.succeed(References.MinimumLogLevel, "Fatal")),
  Layer.launch,
  NodeRuntime.runMain
)
