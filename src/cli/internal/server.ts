/**
 * The inspector's server. It listens on loopback, and answers only its own page.
 */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as Effect from "effect/Effect"
import type { Headers } from "effect/http/Headers"
import * as HttpRouter from "effect/http/HttpRouter"
import { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Layer from "effect/Layer"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { routes } from "./api.ts"
import { assets } from "./assets.ts"
import { failureOf, UsageError } from "./errors.ts"
import type { Operator } from "./operator.ts"

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store"
}

/** The host stops a site that points its own name at loopback, and the other two a request from another page. */
const isOwn = ({ host, origin, "sec-fetch-site": site = "none" }: Headers, port: number): boolean =>
  ["127.0.0.1", "localhost"].some((name) => host === new URL(`http://${name}:${port}`).host) &&
  (origin === undefined || origin === `http://${host}`) &&
  (site === "none" || site === "same-origin")

const refusal = HttpServerResponse.text("The inspector answers only its own page, at 127.0.0.1 or localhost.", {
  status: 403
})

/** Serves for as long as the Scope lasts, and gives the page's URL. */
export const serve = Effect.fnUntraced(function* (port: number, operator: Operator) {
  const server = createServer()
  const portOf = () => (server.address() as AddressInfo | null)?.port ?? port
  const guard = HttpRouter.middleware(
    (respond) =>
      Effect.flatMap(HttpServerRequest, ({ headers }) =>
        Effect.map(
          isOwn(headers, portOf()) ? operator.onStore(respond) : Effect.succeed(refusal),
          HttpServerResponse.setHeaders(HEADERS)
        )
      ),
    { global: true }
  )
  yield* HttpRouter.serve(Layer.mergeAll(guard, assets(), routes(operator)), {
    disableLogger: true,
    disableListenLog: true
  }).pipe(
    Layer.provide(NodeHttpServer.layer(() => server, { host: "127.0.0.1", port, gracefulShutdownTimeout: "1 second" })),
    Layer.build,
    operator.onStore,
    Effect.mapError(({ cause }) => new UsageError({ message: `Cannot serve: ${failureOf(cause).message}` }))
  )
  return `http://127.0.0.1:${portOf()}`
})
