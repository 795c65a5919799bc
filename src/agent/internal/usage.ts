/**
 * What a model call is billed for, from the usage or the error that the provider's client reports.
 */
import * as AiError from "effect/ai/AiError"
import type * as Response from "effect/ai/Response"
import * as Predicate from "effect/Predicate"
import { sentByOpenRouter } from "./clientWorkarounds/usage.ts"

/** The tokens of one call. `cacheRead` and `cacheWrite` are parts of `input`, and `output` includes reasoning. */
export interface BilledTokens {
  readonly input: number
  readonly cacheRead: number
  readonly cacheWrite: number
  readonly output: number
}

export const isCount = (tokens: unknown): tokens is number => Number.isSafeInteger(tokens) && (tokens as number) >= 0

const countOrZero = (tokens: unknown): number => (isCount(tokens) ? tokens : 0)

/** OpenAI counts a detail within its total, and xAI counts reasoning beside it. One above its total cannot be within. */
const including = (total: number, detail: number): number => (detail > total ? total + detail : total)

/**
 * Nothing if the provider reported no usage. It does not use `uncached`, which includes the cache writes in
 * `@effect/ai-openrouter` and leaves them out in `@effect/ai-openai-compat`.
 */
export const billedTokens = (
  { inputTokens, outputTokens }: Response.Usage,
  parts: ReadonlyArray<Response.AnyPart>
): BilledTokens | undefined => {
  const sent = sentByOpenRouter(parts)
  if (sent === null || !isCount(inputTokens.total) || !isCount(outputTokens.total)) return undefined
  const cacheRead = countOrZero(inputTokens.cacheRead)
  const written = countOrZero(inputTokens.cacheWrite)
  const input = including(including(inputTokens.total, cacheRead), written)
  const total = Predicate.hasProperty(sent, "total_tokens") ? countOrZero(sent.total_tokens) : 0
  return {
    input,
    cacheRead,
    cacheWrite: Math.min(written, input - cacheRead),
    output: Math.max(including(outputTokens.total, countOrZero(outputTokens.reasoning)), total - input)
  }
}

const REFUSALS: ReadonlySet<AiError.AiErrorReason["_tag"]> = new Set([
  "AuthenticationError",
  "InvalidRequestError",
  "QuotaExhaustedError",
  "RateLimitError"
])

const statusOf = ({ reason }: AiError.AiError): number | undefined =>
  "http" in reason ? reason.http?.response?.status : undefined

/**
 * Whether the provider turned the request down before its model ran. 503 and 529 say that it is overloaded. A timeout
 * (408), a cancellation (499) and the other server errors can come after the work was done.
 */
export const isRefusal = (error: unknown): boolean => {
  if (!AiError.isAiError(error)) return false
  const status = statusOf(error)
  if (status === undefined || status < 400) return REFUSALS.has(error.reason._tag)
  return status < 500 ? status !== 408 && status !== 499 : status === 503 || status === 529
}
