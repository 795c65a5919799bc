import { NodeHttpServer } from "@effect/platform-node"
import { Context, Effect, Layer, References } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { ThreadApi } from "effect-stategraph/http"
import { FetchHttpClient, HttpRouter, HttpServer } from "effect/http"
import { HttpApi, HttpApiBuilder, HttpApiClient } from "effect/http-api"
import { createServer } from "node:http"

/** Serves the threads on loopback for as long as the Scope lasts. */
export const serve = Effect.fnUntraced(function* (Threads, options: any = {}) {
  const {
    allows = () => Effect.succeed(true),
    backend = Layer.provide(Thread.layer(Threads), Checkpointer.layerMemory)
  } = options
  const group = ThreadApi.make(Threads, options.make)
  const api = HttpApi.make("test").add(group)
  const routes = Layer.provide(
    HttpApiBuilder.layer(api, { openapiPath: "/openapi.json" }),
    ThreadApi.layer(api, Threads, options.layer)
  )
  const server = createServer()
  const context = yield* Layer.build(
    HttpRouter.serve(routes, { disableLogger: true, disableListenLog: true }).pipe(
      Layer.provideMerge([
        backend,
        Layer.succeed(ThreadApi.Authorization, { allows, allowsOptIn: options.allowsOptIn, ...options.authorization }),
        NodeHttpServer.layer(() => server, { host: "127.0.0.1", port: 0 })
      ]),
      Layer.provide(Layer.succeed(References.MinimumLogLevel, "Fatal"))
    )
  )
  // After an abort, `fetch` keeps a spare connection, for which closing the server would wait four seconds.
  yield* Effect.addFinalizer(() => Effect.sync(() => server.closeAllConnections()))
  const url = HttpServer.formatAddress(Context.get(context, HttpServer.HttpServer).address)
  const client = yield* Effect.provide(HttpApiClient.make(api, { baseUrl: url }), FetchHttpClient.layer)
  /** A plain request: a POST if it has a body. */
  const send = (path, body?, headers?, method?) =>
    Effect.promise(async () => {
      const response = await fetch(url + path, {
        method,
        ...(body !== undefined && {
          method: "POST",
          body: body.constructor === Object ? JSON.stringify(body) : body,
          duplex: "half"
        }),
        headers: headers ?? { "content-type": "application/json" }
      })
      const text = await response.text()
      return {
        status: response.status,
        text,
        json: response.headers.get("content-type") === "application/json" && JSON.parse(text)
      }
    })
  return { url, send, client: client[group.identifier], threads: Context.get(context, Threads) }
})
