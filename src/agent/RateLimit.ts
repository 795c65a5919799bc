/**
 * Keeps a model's callers within a provider's rate limits. `ModelNode` exports the Layer.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { RateLimiter } from "effect/persistence/RateLimiter"
import { InvalidLimitError } from "../graph/GraphError.ts"
import { queue } from "./internal/deadline.ts"
import { type Gate, intercept } from "./internal/intercept.ts"
import { estimateInput } from "./internal/tokens.ts"

/** The options of `layerRateLimit`. */
export interface RateLimitOptions {
  readonly requestsPerMinute?: number | undefined
  readonly tokensPerMinute?: number | undefined
  /** Layers with one key, on one `RateLimiter` store, share their limits. `"model"` by default. */
  readonly key?: string | undefined
}

/** The wait after a 429 that names none. */
const DEFAULT_RETRY_AFTER = Duration.seconds(1)

/**
 * Wraps the `LanguageModel` beneath it, so that calls wait their turn across all runs. A call takes its estimated input
 * tokens first, and the rest once its usage is known. After a 429, all callers of this Layer wait for its `retryAfter`.
 */
export const layerRateLimit = (
  options: RateLimitOptions
): Layer.Layer<LanguageModel.LanguageModel, InvalidLimitError, LanguageModel.LanguageModel | RateLimiter> =>
  Layer.effect(
    LanguageModel.LanguageModel,
    Effect.gen(function* () {
      for (const option of ["requestsPerMinute", "tokensPerMinute"] as const) {
        const limit = options[option] ?? 1
        if (!Number.isSafeInteger(limit) || limit < 1)
          return yield* new InvalidLimitError({ option, message: `${option} must be a positive safe integer` })
      }
      const limiter = yield* RateLimiter
      const { key = "model" } = options
      let blockedUntil = 0

      /** Takes from a bucket, even into debt, and says how long to wait for that. */
      const take = (
        bucket: "requestsPerMinute" | "tokensPerMinute",
        tokens: number
      ): Effect.Effect<Duration.Duration, AiError.AiError> => {
        const limit = options[bucket]
        if (limit === undefined || tokens <= 0) return Effect.succeed(Duration.zero)
        return Effect.mapBoth(
          limiter.consume({
            algorithm: "token-bucket",
            onExceeded: "delay",
            window: "1 minute",
            key: `${key}:${bucket}`,
            limit,
            tokens
          }),
          {
            onSuccess: ({ delay }) => delay,
            onFailure: ({ message }) =>
              AiError.make({
                module: "ModelNode",
                method: "layerRateLimit",
                reason: new AiError.UnknownError({ description: message })
              })
          }
        )
      }

      const block = (error: unknown): Effect.Effect<void> =>
        AiError.isAiError(error) && error.reason._tag === "RateLimitError"
          ? Effect.map(Clock.currentTimeMillis, (now) => {
              blockedUntil = Math.max(blockedUntil, now + Duration.toMillis(error.retryAfter ?? DEFAULT_RETRY_AFTER))
            })
          : Effect.void

      const gate: Gate = Effect.fnUntraced(function* (prompt) {
        const estimate = options.tokensPerMinute === undefined ? 0 : estimateInput(prompt)
        let wait = Duration.toMillis(
          Duration.max(yield* take("requestsPerMinute", 1), yield* take("tokensPerMinute", estimate))
        )
        // Another caller's 429 can arrive during the wait.
        do {
          if (wait > 0) yield* queue(wait)
          wait = blockedUntil - (yield* Clock.currentTimeMillis)
        } while (wait > 0)
        return {
          onReply: ({ inputTokens, outputTokens }) =>
            Effect.ignore(take("tokensPerMinute", (inputTokens.total ?? 0) + (outputTokens.total ?? 0) - estimate)),
          onError: block
        }
      })
      return intercept(yield* LanguageModel.LanguageModel, gate)
    })
  )
