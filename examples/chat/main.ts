/** Serves the built page and its API on loopback. `npm run chat` builds the page first. */
import { NodeHttpServer, NodeRuntime } from "@effect/platform-node"
import { Console, Layer } from "effect"
import { SqlCheckpointer, SqlMemory } from "effect-stategraph/sql"
import { HttpRouter, HttpServer, HttpStaticServer } from "effect/http"
import { createServer } from "node:http"
import { join } from "node:path"
import { modelOr } from "../model.ts"
import { ChatsLive } from "./agent.ts"
import { ApiLive } from "./api.ts"
import { settings } from "./settings.ts"
import { standIn } from "./standIn.ts"

const Page = HttpStaticServer.layer({ root: join(import.meta.dirname, "page/dist"), cacheControl: "no-cache" })

const announce = HttpServer.addressFormattedWith((address) =>
  Console.log(`Open ${address}\nThe sign-in is a demo: whoever reaches this address can be any user.`)
)

HttpRouter.serve(Layer.mergeAll(ApiLive, Page), { disableLogger: true, disableListenLog: true }).pipe(
  Layer.tap(() => announce),
  Layer.provide(NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: settings.port })),
  Layer.provide(ChatsLive),
  Layer.provide([
    modelOr(standIn),
    SqlCheckpointer.layerSqlite(settings.database),
    SqlMemory.layerSqlite(settings.database)
  ]),
  Layer.launch,
  NodeRuntime.runMain
)
