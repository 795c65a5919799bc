/**
 * Tells a model's failures apart in the same way for every provider. `ModelNode` exports both functions.
 */
import * as AiError from "effect/ai/AiError"
import type { IncompleteReplyError, ModelTimeoutError } from "./AgentError.ts"
import { isWronglyFinal, saysTooLong } from "./internal/clientWorkarounds/errors.ts"

/** How one request to a model can fail. */
export type ReplyError = AiError.AiError | IncompleteReplyError | ModelTimeoutError

/** Whether the provider refused the prompt as too long for the model's context window. */
export const isContextOverflow = (error: unknown): boolean => AiError.isAiError(error) && saysTooLong(error)

/**
 * Whether the same request may succeed later: after a rate limit, a timeout, a server's or the network's failure, or a
 * broken stream. It is the default of `retryIf`.
 */
export const isTransient = (error: ReplyError): boolean => {
  if (error._tag === "AiError") return (error.isRetryable || isWronglyFinal(error)) && !saysTooLong(error)
  return error._tag === "ModelTimeoutError" || error.reason === "unknown" || error.reason === "error"
}
