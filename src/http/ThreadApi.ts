/**
 * A graph's threads as an `HttpApi` group, with SSE, an AG-UI endpoint and routes for the AI SDK's `useChat`. It serves
 * local and cluster threads alike.
 */
import * as Effect from "effect/Effect"
import type * as HttpApi from "effect/http-api/HttpApi"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import type * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import type * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Layer from "effect/Layer"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type { Event as AgentEvent } from "../agent/Events.ts"
import { exact } from "../control/internal.ts"
import type { Shape } from "../graph/Compiled.ts"
import type { InvalidLimitError } from "../graph/GraphError.ts"
import { checkLimit, checkLimits, type Struct } from "../graph/internal.ts"
import type { Signal } from "../graph/Task.ts"
import { specOf } from "../threads/internal.ts"
import type { Definition, Limits, Metadata, Service, Threads } from "../threads/Thread.ts"
import * as Unsafe from "../unsafe.ts"
import { Authorization } from "./Authorization.ts"
import { bodyBytesOf } from "./internal/attachments.ts"
import { BodyGuard, layerBodyGuard, MAX_BODY_BYTES, MAX_BODY_DEPTH } from "./internal/body.ts"
import { makeGroup } from "./internal/endpoints.ts"
import { expose, Exposure } from "./internal/exposure.ts"
import { makeGate } from "./internal/gate.ts"
import { makeHandlers } from "./internal/handlers.ts"
import { Offer, offerOf } from "./internal/offer.ts"
import { optInEndpoints } from "./internal/optIn.ts"
import { MAX_PAGE_BYTES } from "./internal/pages.ts"
import { checkServer, type Server } from "./internal/server.ts"
import type { AgUiOptions, AttachmentOptions } from "./Wire.ts"
import type * as Messages from "../agent/Messages.ts"

export * from "./Authorization.ts"
export * from "./Replica.ts"
export * from "./Wire.ts"

type Shown<D extends Shape> = D["state"] extends D["output"] ? D["output"] : Partial<D["output"]>

/** The group of a graph's threads. `On` names its opt-in routes, with those that `signals` and `metadata.write` add. */
export interface Group<
  Name extends string,
  D extends Shape,
  Input,
  Emitted,
  E,
  On extends OptInRoute | "signal" | "metadata" = never
> extends HttpApiGroup.HttpApiGroup<
  Name,
  | HttpApiGroup.Endpoints<ReturnType<typeof makeGroup<Name, Input, Shown<D>, D["output"], Emitted, E>>>
  | ReturnType<typeof optInEndpoints<Input, Shown<D>, D["output"], Emitted, E>>[On][number]
> {}

/** The names that the option `routes` takes. */
export type OptInRoute = "send" | "edit" | "delete" | "changes" | "useChat"

/** A graph's input as a client sends it: a conversation takes only the text of one user message. */
export type ClientInput<Input> = {
  readonly [K in keyof Input]: K extends "messages" ? (Messages.Update extends Input[K] ? string : Input[K]) : Input[K]
}

/**
 * Declares the routes, as a group with the threads' name. Clients write the fields of the graph's input Schema and see
 * those of its output Schema. A graph without these Schemas exposes its whole state.
 *
 * **Example** (Declaring a chat API with two opt-in routes)
 *
 * ```ts
 * import { Agent, Thread } from "effect-stategraph"
 * import { ThreadApi } from "effect-stategraph/http"
 * import { HttpApi } from "effect/http-api"
 *
 * const Chats = Thread.define("chats", Agent.make({ stream: true }))
 * const group = ThreadApi.make(Chats, { routes: ["useChat", "delete"] }).prefix("/api")
 *
 * export const Api = HttpApi.make("app").add(group)
 *
 * console.log(group.endpoints.chat.path) // => /api/chat
 * ```
 */
export const make = <
  Name extends string,
  D extends Shape,
  N extends string,
  E,
  R,
  Input extends D["input"] = ClientInput<D["input"]> & D["input"],
  Emitted = AgentEvent,
  Errors = never,
  C = undefined,
  On extends OptInRoute = never,
  Sent extends Signal<unknown> = never,
  Key extends string = never
>(
  threads: Definition<Name, D, N, E, R, C>,
  options?: {
    /** A Struct of what clients may write, in the place of the graph's input Schema. */
    readonly input?: (Schema.Codec<Input, unknown> & { readonly fields: object }) | undefined
    /** The values of `Task.emit` that clients get. By default, `Agent.Event` if they see `messages`, and else none. */
    readonly emitted?: Schema.Codec<Emitted, unknown> | undefined
    /**
     * Chooses the inner agents whose text, reasoning, calls and results clients get although their history is private.
     * A sub-agent's path is `["tools", name]`. Their events have `aside: true`.
     */
    readonly showProgress?:
      | ((place: { readonly path: ReadonlyArray<string>; readonly node: string }) => boolean)
      | undefined
    /** The graph's errors that clients get whole, each with its `httpApiStatus`. Any other is a bare 500. */
    readonly errors?: Schema.Codec<Errors, unknown> | undefined
    /** The routes to add. The `allowsOptIn` of the `Authorization` decides who may use them. */
    readonly routes?: ReadonlyArray<On> | undefined
    /** The signals that clients can send. It adds their route. */
    readonly signals?: ReadonlyArray<Sent> | undefined
    /** The keys of metadata that clients see, and those that they can also set, which adds the route for that. */
    readonly metadata?:
      | { readonly show?: ReadonlyArray<string> | undefined; readonly write?: ReadonlyArray<Key> | undefined }
      | undefined
    /** Lets a user's message have images and PDFs. `{}` takes the default limits. */
    readonly attachments?: AttachmentOptions | undefined
    /** Shows clients the times and the names of the signals that a paused thread waits for. */
    readonly showWaits?: boolean | undefined
    /** Turns on more of AG-UI: tools that run in the client, context, reasoning and steps. */
    readonly agUi?: AgUiOptions | undefined
  }
): Group<
  Name,
  D,
  NoInfer<Input>,
  NoInfer<Emitted>,
  NoInfer<Errors>,
  NoInfer<On | ([Sent] extends [never] ? never : "signal") | ([Key] extends [never] ? never : "metadata")>
> => {
  const { definition, name } = specOf(threads)
  const exposed = expose(definition, { ...options, input: options?.input as Struct | undefined })
  // A Struct without fields takes any object.
  const input =
    Object.keys(exposed.input.fields).length > 0 ? exposed.input : Schema.Record(Schema.String, Schema.Never)
  const queued = Schema.Struct(Record.map(exposed.input.fields, Schema.optionalKey))
  const schemas = { ...exposed, input, queued, showWaits: options?.showWaits ?? false }
  const offered = offerOf(options ?? {})
  const optIn = optInEndpoints(schemas)
  return [...offered.routes]
    .flatMap((route): ReadonlyArray<HttpApiEndpoint.Constraint> => optIn[route])
    .reduce(
      (group, endpoint) => group.add(endpoint),
      makeGroup(name, schemas) as unknown as HttpApiGroup.HttpApiGroup<Name, HttpApiEndpoint.Constraint>
    )
    .annotate(Exposure, exposed)
    .annotate(Offer, offered)
    .middleware(BodyGuard) as never
}

/** The options of `layer`. The limits hold for every turn, and no request can change them. */
export interface LayerOptions extends Limits {
  /** A larger body is a 413. By default it is 1 MiB, and what the `attachments` of a message can take. */
  readonly maxBodyBytes?: number | undefined
  /** JSON that is nested deeper is a 400. 64 by default. */
  readonly maxBodyDepth?: number | undefined
  /** The most bytes in a page of history, of messages or of a chat, or in a replay. 8 MiB by default. */
  readonly maxPageBytes?: number | undefined
}

/**
 * What the server makes of a request, and no client can set. Each function runs once the request is authorized, and can
 * use the `HttpServerRequest` and the services of the group's middleware.
 */
export interface RequestOptions<C, RC = never, RO = never, RM = never> {
  /** The context of a turn with new input. For an answer it is stored as who gave it. A repeat must get the same one. */
  readonly context?: ((request: { readonly thread: string }) => Effect.Effect<C, unknown, RC>) | undefined
  /** The metadata that says whose a new thread is. Of two callers who race for an id, only one gets it. */
  readonly owner?: ((request: { readonly thread: string }) => Effect.Effect<Metadata, unknown, RO>) | undefined
  /**
   * A new thread's other metadata, such as a title. `text` is that of its first message, or empty. Each value is cut to
   * 255 characters, and loses those that cannot be stored.
   */
  readonly metadata?:
    | ((request: { readonly thread: string; readonly text: string }) => Effect.Effect<Metadata, unknown, RM>)
    | undefined
}

/**
 * Implements the group that `make` gave, in the `HttpApi` that it was added to.
 *
 * **Example** (Serving an agent, with a scripted stand-in as its model)
 *
 * ```ts
 * import { NodeHttpServer } from "@effect/platform-node"
 * import { Effect, Layer } from "effect"
 * import { Agent, Checkpointer, Messages, Thread } from "effect-stategraph"
 * import { ThreadApi } from "effect-stategraph/http"
 * import { TestModel } from "effect-stategraph/testing"
 * import { HttpRouter } from "effect/http"
 * import { HttpApi, HttpApiBuilder, HttpApiClient } from "effect/http-api"
 *
 * const Chats = Thread.define("chats", Agent.make())
 * const Api = HttpApi.make("app").add(ThreadApi.make(Chats))
 * const OnlyDemo = Layer.succeed(ThreadApi.Authorization, { allows: ({ thread }) => Effect.succeed(thread === "demo") })
 *
 * const Server = HttpApiBuilder.layer(Api).pipe(
 *   Layer.provide(ThreadApi.layer(Api, Chats, { recursionLimit: 50 })),
 *   Layer.provide([OnlyDemo, Thread.layer(Chats)]),
 *   (routes) => HttpRouter.serve(routes, { disableLogger: true }),
 *   Layer.provide([Checkpointer.layerMemory, TestModel.layer(["Hello."])]),
 *   Layer.provideMerge(NodeHttpServer.layerTest)
 * )
 *
 * const program = Effect.gen(function* () {
 *   const { chats } = yield* HttpApiClient.make(Api)
 *   const outcome = yield* chats.start({ params: { id: "demo" }, payload: { input: { messages: "Hi" } } })
 *   if (outcome._tag === "Done") console.log(Messages.answer(outcome.output.messages)) // => Hello.
 * })
 *
 * await Effect.runPromise(Effect.provide(program, Server))
 * ```
 */
export const layer = <
  ApiId extends string,
  Groups extends HttpApiGroup.Constraint,
  Name extends HttpApiGroup.Identifier<Groups>,
  D extends Shape,
  N extends string,
  E,
  R,
  C = undefined,
  RC = never,
  RO = never,
  RM = never
>(
  api: HttpApi.HttpApi<ApiId, Groups>,
  threads: Definition<Name, D, N, E, R, C>,
  ...[options]: [C] extends [undefined]
    ? [options?: LayerOptions & RequestOptions<undefined, RC, RO, RM>]
    : [options: LayerOptions & RequestOptions<NoInfer<C>, RC, RO, RM> & { readonly context: {} }]
): Layer.Layer<
  HttpApiGroup.Service<ApiId, Name>,
  InvalidLimitError,
  | Threads<Name>
  | Authorization
  | HttpApiEndpoint.ExcludeProvided<HttpApiGroup.EndpointsWithIdentifier<Groups, Name>, RC | RO | RM>
  | HttpApiEndpoint.Middleware<HttpApiGroup.EndpointsWithIdentifier<Groups, Name>>
  | HttpApiEndpoint.MiddlewareServices<HttpApiGroup.EndpointsWithIdentifier<Groups, Name>>
> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const { definition, name } = specOf(threads)
      const untyped = api as unknown as HttpApi.HttpApi<ApiId, HttpApiGroup.HttpApiGroup<string>>
      const { annotations, endpoints } = untyped.groups[name]
      const exposed = Unsafe.getService(annotations, Exposure)
      const offered = Unsafe.getService(annotations, Offer)
      const {
        budget,
        concurrency,
        maxBodyBytes = MAX_BODY_BYTES + bodyBytesOf(offered.attachments),
        maxBodyDepth = MAX_BODY_DEPTH,
        maxPageBytes = MAX_PAGE_BYTES,
        maxSupersteps,
        recursionLimit
      } = options ?? {}
      const limits = { budget, concurrency, maxSupersteps, recursionLimit }
      const invalid =
        checkLimits(definition, limits) ??
        checkLimit("maxFiles", offered.attachments?.maxFiles) ??
        checkLimit("maxFileBytes", offered.attachments?.maxFileBytes) ??
        checkLimit("maxBodyBytes", maxBodyBytes) ??
        checkLimit("maxBodyDepth", maxBodyDepth) ??
        checkLimit("maxPageBytes", maxPageBytes)
      if (invalid) return yield* invalid
      yield* exact(budget ?? {})

      const { context, metadata, owner } = (options ?? {}) as Partial<Server>
      const service = (yield* threads) as unknown as Service
      const server: Server = {
        graph: name,
        threads: service,
        authorization: yield* Authorization,
        limits,
        maxPageBytes,
        exposed,
        offered,
        context,
        owner,
        metadata
      }
      yield* checkServer(server)
      const served = Record.filter(makeHandlers(exposed, makeGate(server)), (_, endpoint) => endpoint in endpoints)
      return HttpApiBuilder.group(untyped, name, (handlers) => handlers.handleAll(served as {})).pipe(
        Layer.provide(layerBodyGuard(maxBodyBytes, maxBodyDepth))
      ) as Layer.Layer<HttpApiGroup.Service<ApiId, Name>>
    })
  )
