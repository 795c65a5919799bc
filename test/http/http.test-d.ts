import { expectTypeOf, test } from "@effect/vitest"
import { Context, Effect, type Layer, Schema, Stream } from "effect"
import { Agent, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ThreadApi } from "effect-stategraph/http"
import { HttpApi, type HttpApiClient, HttpApiMiddleware } from "effect/http-api"

class Declined extends Schema.TaggedError<Declined>()("Declined", {}) {}
class Login extends HttpApiMiddleware.Service<Login>()("Login") {}

const graph = StateGraph.make(
  State.make({ topic: Schema.String, at: Schema.optionalKey(Schema.Date), secret: Schema.optionalKey(Schema.String) }),
  { input: Schema.Struct({ topic: Schema.String }), output: Schema.Struct({ at: Schema.Date }) }
)
  .addNode("stamp", () => Effect.succeed({ at: new Date() }))
  .addEdge(START, "stamp")
  .compile()
const Notes = Thread.define("notes", graph)
const Chat = Thread.define("chat", Agent.make())
const api = HttpApi.make("api").add(
  ThreadApi.make(Notes, { errors: Declined, emitted: Schema.Int }),
  ThreadApi.make(Chat).prefix("/chat").middleware(Login)
)
declare const client: HttpApiClient.ForApi<typeof api>
const params = { id: "t" }

test("the Layer needs the threads, an authorization and the group's middleware", () => {
  const [notes, chat] = [ThreadApi.layer(api, Notes), ThreadApi.layer(api, Chat)] as const
  expectTypeOf<Layer.Services<typeof notes>>().toEqualTypeOf<Thread.Threads<"notes"> | ThreadApi.Authorization>()
  expectTypeOf<Layer.Services<typeof chat>>().toEqualTypeOf<Thread.Threads<"chat"> | ThreadApi.Authorization | Login>()
  // @ts-expect-error The API has no such group.
  ThreadApi.layer(api, Thread.define("other", graph))
})

test("the client's types come from the graph", () => {
  const started = client.notes.start({ params, payload: { input: { topic: "owls" } } })
  expectTypeOf<Extract<Effect.Success<typeof started>, { _tag: "Done" }>["output"]>().toEqualTypeOf<{
    readonly at: Date
  }>()
  expectTypeOf<Extract<Effect.Error<typeof started>, { _tag: "Declined" }>>().toEqualTypeOf<Declined>()
  const state = client.notes.state({ params })
  expectTypeOf<Effect.Success<typeof state>["state"]>().toEqualTypeOf<{ readonly at?: Date }>()
  const events = Stream.unwrap(client.notes.stream({ params, payload: {} }))
  expectTypeOf<Extract<Stream.Success<typeof events>["data"], { _tag: "Emitted" }>["value"]>().toEqualTypeOf<number>()
  // @ts-expect-error A private field.
  void client.notes.start({ params, payload: { input: { topic: "owls", secret: "x" } } })
  void client.chat.start({ params, payload: { input: { messages: "Hi" } } })
  // @ts-expect-error A conversation takes only text.
  void client.chat.start({ params, payload: { input: { messages: [] } } })
  // @ts-expect-error This input does not fit the graph.
  ThreadApi.make(Notes, { input: Schema.Struct({ topic: Schema.Int }) })
})

class User extends Context.Service<User, string>()("User") {}
class Titles extends Context.Service<Titles, string>()("Titles") {}
class Session extends HttpApiMiddleware.Service<Session, { provides: User }>()("Session") {}
const Owned = Thread.define("owned", Agent.make(), { context: Schema.Struct({ user: Schema.String }) })
const signals = [Task.signal("paid", Schema.Int), Task.signal("note", Schema.String)]
const owned = HttpApi.make("api").add(ThreadApi.make(Owned, { routes: ["send"], signals }).middleware(Session))

test("threads with a context need one from the request, which may use the middleware's services", () => {
  const asUser = () => User.useSync((user) => ({ user }))
  const layer = ThreadApi.layer(owned, Owned, {
    context: asUser,
    owner: asUser,
    metadata: ({ text }) => Titles.useSync((title) => ({ title: title + text }))
  })
  expectTypeOf<Layer.Services<typeof layer>>().toEqualTypeOf<
    Thread.Threads<"owned"> | ThreadApi.Authorization | Session | Titles
  >()
  // @ts-expect-error No options.
  ThreadApi.layer(owned, Owned)
  // @ts-expect-error No context.
  ThreadApi.layer(owned, Owned, { owner: asUser })
  // @ts-expect-error Another context.
  ThreadApi.layer(owned, Owned, { context: () => Effect.succeed({ user: 1 }) })
})

test("a client has only the opt-in routes that were asked for", () => {
  type OptIn = "send" | "inbox" | "withdraw" | "signal" | "edit" | "regenerate" | "delete" | "setMetadata"
  expectTypeOf<keyof HttpApiClient.ForApi<typeof owned>["owned"] & OptIn>().toEqualTypeOf<
    "send" | "inbox" | "withdraw" | "signal"
  >()
  expectTypeOf<keyof typeof client.notes & OptIn>().toBeNever()
})
