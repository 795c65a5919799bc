/**
 * A graph's threads as an `HttpApi` group, with SSE and an AG-UI endpoint. It serves local and cluster threads alike.
 */
import * as Effect from "effect/Effect"
import type * as HttpApi from "effect/http-api/HttpApi"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import type * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import type * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type { Event as AgentEvent } from "../agent/Events.ts"
import { exact } from "../control/internal.ts"
import type { Shape } from "../graph/Compiled.ts"
import type { InvalidLimitError } from "../graph/GraphError.ts"
import { checkLimit, checkLimits, type Struct } from "../graph/internal.ts"
import { specOf } from "../threads/internal.ts"
import type { Definition, Limits, Service, Threads } from "../threads/Thread.ts"
import * as Unsafe from "../unsafe.ts"
import { Authorization } from "./Authorization.ts"
import { BodyGuard, layerBodyGuard, MAX_BODY_BYTES, MAX_BODY_DEPTH } from "./internal/body.ts"
import { makeGroup } from "./internal/endpoints.ts"
import { expose, Exposure } from "./internal/exposure.ts"
import { makeGate } from "./internal/gate.ts"
import { makeHandlers } from "./internal/handlers.ts"
import type * as Messages from "../agent/Messages.ts"

export * from "./Authorization.ts"
export * from "./Wire.ts"

/** The group of a graph's threads. */
export interface Group<Name extends string, D extends Shape, Input, Emitted, E> extends ReturnType<
  typeof makeGroup<
    Name,
    Input,
    D["state"] extends D["output"] ? D["output"] : Partial<D["output"]>,
    D["output"],
    Emitted,
    E
  >
> {}

/** A graph's input as a client sends it: a conversation takes only the text of one user message. */
export type ClientInput<Input> = {
  readonly [K in keyof Input]: K extends "messages" ? (Messages.Update extends Input[K] ? string : Input[K]) : Input[K]
}

/**
 * Declares the routes, as a group with the threads' name. Clients write the fields of the graph's input Schema and see
 * those of its output Schema. A graph without these Schemas exposes its whole state.
 */
export const make = <
  Name extends string,
  D extends Shape,
  N extends string,
  E,
  R,
  Input extends D["input"] = ClientInput<D["input"]> & D["input"],
  Emitted = AgentEvent,
  Errors = never
>(
  threads: Definition<Name, D, N, E, R>,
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
  }
): Group<Name, D, NoInfer<Input>, NoInfer<Emitted>, NoInfer<Errors>> => {
  const { definition, name } = specOf(threads)
  const exposed = expose(definition, { ...options, input: options?.input as Struct | undefined })
  // A Struct without fields takes any object.
  const input =
    Object.keys(exposed.input.fields).length > 0 ? exposed.input : Schema.Record(Schema.String, Schema.Never)
  return makeGroup(name, { ...exposed, input })
    .annotate(Exposure, exposed)
    .middleware(BodyGuard) as never
}

/** The options of `layer`. The limits hold for every turn, and no request can change them. */
export interface LayerOptions extends Limits {
  /** A larger body is a 413. 1 MiB by default. */
  readonly maxBodyBytes?: number | undefined
  /** JSON that is nested deeper is a 400. 64 by default. */
  readonly maxBodyDepth?: number | undefined
}

/** Implements the group that `make` gave, in the `HttpApi` that it was added to. */
export const layer = <
  ApiId extends string,
  Groups extends HttpApiGroup.Constraint,
  Name extends HttpApiGroup.Identifier<Groups>,
  D extends Shape,
  N extends string,
  E,
  R
>(
  api: HttpApi.HttpApi<ApiId, Groups>,
  threads: Definition<Name, D, N, E, R>,
  options?: LayerOptions
): Layer.Layer<
  HttpApiGroup.Service<ApiId, Name>,
  InvalidLimitError,
  | Threads<Name>
  | Authorization
  | HttpApiEndpoint.Middleware<HttpApiGroup.EndpointsWithIdentifier<Groups, Name>>
  | HttpApiEndpoint.MiddlewareServices<HttpApiGroup.EndpointsWithIdentifier<Groups, Name>>
> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const { definition, name } = specOf(threads)
      const {
        budget,
        concurrency,
        maxBodyBytes = MAX_BODY_BYTES,
        maxBodyDepth = MAX_BODY_DEPTH,
        maxSupersteps,
        recursionLimit
      } = options ?? {}
      const limits = { budget, concurrency, maxSupersteps, recursionLimit }
      const invalid =
        checkLimits(definition, limits) ??
        checkLimit("maxBodyBytes", maxBodyBytes) ??
        checkLimit("maxBodyDepth", maxBodyDepth)
      if (invalid) return yield* invalid
      yield* exact(budget ?? {})

      const untyped = api as unknown as HttpApi.HttpApi<ApiId, HttpApiGroup.HttpApiGroup<string>>
      const exposed = Unsafe.getService(untyped.groups[name].annotations, Exposure)
      const gate = makeGate(name, (yield* threads) as unknown as Service, yield* Authorization, limits)
      return HttpApiBuilder.group(untyped, name, (handlers) =>
        handlers.handleAll(makeHandlers(exposed, gate) as {})
      ).pipe(Layer.provide(layerBodyGuard(maxBodyBytes, maxBodyDepth))) as Layer.Layer<
        HttpApiGroup.Service<ApiId, Name>
      >
    })
  )
