/**
 * Closes a gap in `@effect/ai-openai-compat`, without depending on it. `ModelNode` exports the Layer.
 */
import * as AiError from "effect/ai/AiError"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"

/** What `layerStrictStreams` needs of a client. */
export interface StreamingClient {
  readonly createResponseStream: (
    options: never
  ) => Effect.Effect<readonly [unknown, Stream.Stream<unknown, AiError.AiError>], AiError.AiError>
}

const check = (event: unknown): Effect.Effect<void, AiError.AiError> => {
  const data =
    Predicate.isTagged(event, "UnknownChatCompletionEvent") && Predicate.hasProperty(event, "data")
      ? event.data
      : undefined
  if (!Predicate.hasProperty(data, "error") || !data.error) return Effect.void
  const reason = new AiError.InternalProviderError({
    description: `The stream carried an error: ${Formatter.format(data.error)}`
  })
  return Effect.fail(AiError.make({ module: "ModelNode", method: "layerStrictStreams", reason }))
}

/**
 * That package's `OpenAiClient` skips an error that a server sends within a stream, and reports the text so far as a
 * finished reply. Put this Layer between the client and the model, and such a stream fails.
 */
export const layerStrictStreams = <I, S extends StreamingClient>(client: Context.Key<I, S>): Layer.Layer<I, never, I> =>
  Layer.effect(
    client,
    Effect.map(client, (service) => ({
      ...service,
      createResponseStream: (options: never) =>
        Effect.map(
          service.createResponseStream(options),
          ([response, events]) => [response, Stream.tap(events, check)] as const
        )
    }))
  )
