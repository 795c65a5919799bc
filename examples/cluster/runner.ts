/** A process that runs turns. It reads DATABASE_URL and PORT. */
import { NodeRuntime } from "@effect/platform-node"
import { Config, Effect, Layer } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { cluster, Parcels } from "./shipping.ts"

ClusterThreads.layer(Parcels).pipe(
  Layer.provide(Layer.unwrap(Effect.map(Config.Port("PORT"), cluster))),
  Layer.launch,
  NodeRuntime.runMain
)
