/** The API server. It runs no turns, and reads DATABASE_URL, PORT and API_TOKEN. */
import { NodeHttpServer, NodeRuntime } from "@effect/platform-node"
import { Config, Effect, Layer, Redacted } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { ThreadApi } from "effect-stategraph/http"
import { HttpRouter, HttpServerRequest } from "effect/http"
import { HttpApiBuilder } from "effect/http-api"
import { createServer } from "node:http"
import { Api, cluster, Parcels } from "./shipping.ts"

const OneToken = Layer.effect(
  ThreadApi.Authorization,
  Effect.map(Config.Redacted("API_TOKEN"), (token) => ({
    allows: () =>
      Effect.map(
        HttpServerRequest.HttpServerRequest,
        ({ headers }) => headers.authorization === `Bearer ${Redacted.value(token)}`
      )
  }))
)

const Routes = HttpApiBuilder.layer(Api, { openapiPath: "/openapi.json" }).pipe(
  Layer.provide(ThreadApi.layer(Api, Parcels, { recursionLimit: 100 })),
  Layer.provide([OneToken, Layer.provide(ClusterThreads.layerClient(Parcels), cluster())])
)

HttpRouter.serve(Routes, { disableLogger: true }).pipe(
  Layer.provide(
    NodeHttpServer.layerConfig(createServer, { host: Config.succeed("127.0.0.1"), port: Config.Port("PORT") })
  ),
  Layer.launch,
  NodeRuntime.runMain
)
