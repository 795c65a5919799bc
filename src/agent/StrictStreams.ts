/**
 * A Layer that closes gaps in `@effect/ai-openai-compat` and `@effect/ai-openrouter`. `ModelNode` exports it.
 */
import type * as AiError from "effect/ai/AiError"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type * as Stream from "effect/Stream"
import { QuoteBadArguments, repairReply, repairStream } from "./internal/clientWorkarounds/wire.ts"

type Create = (options: never) => Effect.Effect<readonly [unknown, unknown], AiError.AiError>

/** What `layerStrictStreams` needs of an `OpenAiClient`. */
export interface StreamingClient {
  readonly createResponseStream: (
    options: never
  ) => Effect.Effect<readonly [unknown, Stream.Stream<unknown, AiError.AiError>], AiError.AiError>
}

type CreateStream = StreamingClient["createResponseStream"]

const whole =
  (create: Create): Create =>
  (options) =>
    Effect.zipWith(QuoteBadArguments, create(options), (quote, [reply, http]) => [repairReply(reply, quote), http])

const streamed =
  (create: CreateStream, isLast: (event: unknown) => boolean): CreateStream =>
  (options) =>
    Effect.zipWith(QuoteBadArguments, create(options), (quote, [http, events]) => [
      http,
      repairStream(events, quote, isLast)
    ])

/**
 * Works around faults in `OpenAiClient` and `OpenRouterClient`. Put this Layer between the client and its model.
 *
 * With it, a stream that carries an error fails, and streamed tool calls that have no index of their own are not
 * merged. A reply keeps its signatures and usage when one call's arguments are not JSON. Reasoning tokens that appear
 * only in the total are counted as output.
 *
 * **Example** (A model on an OpenAI-compatible server)
 *
 * ```ts
 * import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
 * import { Layer } from "effect"
 * import { ModelNode } from "effect-stategraph"
 * import { FetchHttpClient } from "effect/http"
 *
 * export const Model = OpenAiLanguageModel.layer({ model: "my-model" }).pipe(
 *   Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
 *   Layer.provide(OpenAiClient.layer({ apiUrl: "http://localhost:8080/v1" })),
 *   Layer.provide(FetchHttpClient.layer)
 * )
 * ```
 */
export const layerStrictStreams = <
  I,
  S extends StreamingClient | { readonly createChatCompletionStream: StreamingClient["createResponseStream"] }
>(
  client: Context.Key<I, S>
): Layer.Layer<I, never, I> =>
  Layer.effect(
    client,
    Effect.map(client, (service) => {
      const { createChatCompletion, createChatCompletionStream, createResponse, createResponseStream } = service as {
        readonly createResponse?: Create
        readonly createResponseStream?: CreateStream
        readonly createChatCompletion?: Create
        readonly createChatCompletionStream?: CreateStream
      }
      return {
        ...service,
        ...(createResponse && { createResponse: whole(createResponse.bind(service)) }),
        ...(createResponseStream && {
          createResponseStream: streamed(createResponseStream.bind(service), (event) => event === "[DONE]")
        }),
        ...(createChatCompletion && { createChatCompletion: whole(createChatCompletion.bind(service)) }),
        ...(createChatCompletionStream && {
          createChatCompletionStream: streamed(createChatCompletionStream.bind(service), Predicate.hasProperty("usage"))
        })
      }
    })
  )
