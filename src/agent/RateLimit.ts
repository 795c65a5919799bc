/**
 * Keeps a model's callers within a provider's rate limits. `ModelNode` exports the Layer.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { RateLimiter } from "effect/persistence/RateLimiter"
import { InvalidLimitError } from "../graph/GraphError.ts"
import { isTooManyRequests, retryAfterOf } from "./internal/clientWorkarounds/errors.ts"
import { sleepOutsideDeadline } from "./internal/deadline.ts"
import { type Gate, intercept } from "./internal/intercept.ts"
import { estimateInput } from "./internal/tokens.ts"
import { billedTokens } from "./internal/usage.ts"

/** The options of `layerRateLimit`. */
export interface RateLimitOptions {
  readonly requestsPerMinute?: number | undefined
  readonly tokensPerMinute?: number | undefined
  /** Layers that have the same key and the same `RateLimiter` store share their limits. `"model"` by default. */
  readonly key?: string | undefined
  /**
   * The longest `retryAfter` that callers wait for. A 429 that asks for a longer wait delays no other call. 2 minutes
   * by default.
   */
  readonly maxRetryAfter?: Duration.Input | undefined
}

/** The wait after a 429 that names none. */
const DEFAULT_RETRY_AFTER = Duration.seconds(1)

/**
 * Wraps a `LanguageModel` so that the calls of all runs together stay within a provider's rate limits. A call waits
 * until there is room for its estimated input tokens, and the rest are counted once its usage is known.
 *
 * After a 429, all callers of this Layer wait for its `retryAfter`, unless that is above `maxRetryAfter`. Each of them
 * then makes its own request, and gets its own reply or error.
 *
 * **Example** (Limiting a model within one process)
 *
 * ```ts
 * import { Layer } from "effect"
 * import { ModelNode } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 * import { RateLimiter } from "effect/persistence"
 *
 * export const Model = ModelNode.layerRateLimit({
 *   requestsPerMinute: 500,
 *   tokensPerMinute: 200_000
 * }).pipe(
 *   Layer.provide(TestModel.layer(["Hi!"])), // Put a real model here.
 *   Layer.provide(Layer.provide(RateLimiter.layer, RateLimiter.layerStoreMemory))
 * )
 * ```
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
      const maxRetryAfter = Option.getOrUndefined(Duration.fromInput(options.maxRetryAfter ?? "2 minutes"))
      if (maxRetryAfter === undefined || !Duration.isFinite(maxRetryAfter) || Duration.isNegative(maxRetryAfter)) {
        const message = "maxRetryAfter must be a finite duration, and not negative"
        return yield* new InvalidLimitError({ option: "maxRetryAfter", message })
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

      const holdCallersBack = (error: unknown): Effect.Effect<void> => {
        if (!AiError.isAiError(error) || !isTooManyRequests(error)) return Effect.void
        return Effect.map(Clock.currentTimeMillis, (now) => {
          const wait = retryAfterOf(error, now) ?? DEFAULT_RETRY_AFTER
          if (Duration.isGreaterThan(wait, maxRetryAfter)) return
          blockedUntil = Math.max(blockedUntil, now + Duration.toMillis(wait))
        })
      }

      const gate: Gate = Effect.fnUntraced(function* (prompt) {
        const estimate = options.tokensPerMinute === undefined ? 0 : estimateInput(prompt)
        let wait = Duration.toMillis(
          Duration.max(yield* take("requestsPerMinute", 1), yield* take("tokensPerMinute", estimate))
        )
        // Another caller's 429 can arrive during the wait.
        do {
          if (wait > 0) yield* sleepOutsideDeadline(wait)
          wait = blockedUntil - (yield* Clock.currentTimeMillis)
        } while (wait > 0)
        return {
          onReply: (usage, parts) => {
            const tokens = billedTokens(usage, parts)
            return tokens
              ? Effect.ignore(take("tokensPerMinute", tokens.input + tokens.output - estimate))
              : Effect.void
          },
          onError: holdCallersBack
        }
      })
      return intercept(yield* LanguageModel.LanguageModel, gate)
    })
  )
