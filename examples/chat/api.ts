/** The API: which of the threads' routes are served, and who may use them. */
import { Effect, Layer, Schema } from "effect"
import { ThreadApi } from "effect-stategraph/http"
import { HttpApi, HttpApiBuilder } from "effect/http-api"
import { Chats } from "./agent.ts"
import { DeskGroup, deskHandlers } from "./desk.ts"
import { caller } from "./users.ts"

const ChatsGroup = ThreadApi.make(Chats, {
  // Without this a client could write the cart too, at prices of its own.
  input: Schema.Struct({ messages: Schema.String }),
  routes: ["useChat", "send", "edit"],
  attachments: { maxFiles: 1 },
  metadata: { show: ["title"] },
  showProgress: ({ path }) => path.at(-1) === "tracker"
})

const Api = HttpApi.make("shop").add(ChatsGroup, DeskGroup).prefix("/api")

type Access = ThreadApi.Access | ThreadApi.OptInAccess

const CUSTOMERS_MAY: ReadonlyArray<Access["operation"]> = [
  "list",
  "state",
  "attach",
  "start",
  "abandon",
  "cancel",
  "send",
  "inbox",
  "withdraw",
  "edit",
  "regenerate"
]

/** Only staff answer a thread's questions. A customer may use their own threads, and an id that is still free. */
const allows = ({ metadata, operation }: Access) =>
  Effect.map(caller, ({ id, role }) =>
    role === "staff"
      ? operation === "answer"
      : CUSTOMERS_MAY.includes(operation) && (metadata === undefined || metadata.user === id)
  )

const theCaller = () => Effect.map(caller, ({ id }) => ({ user: id }))

const ChatsHandlers = ThreadApi.layer(Api, Chats, {
  context: theCaller,
  owner: theCaller,
  metadata: ({ text }) => Effect.succeed({ title: text.trim().slice(0, 80) })
}).pipe(Layer.provide(Layer.succeed(ThreadApi.Authorization, { allows, allowsOptIn: allows, scope: theCaller })))

const DeskHandlers = HttpApiBuilder.group(Api, "desk", (handlers) => handlers.handleAll(deskHandlers))

export const ApiLive = Layer.provide(HttpApiBuilder.layer(Api), [ChatsHandlers, DeskHandlers])
