/**
 * Reads from an error's HTTP response what the clients' own classes lose:
 *
 * - Gemini's limits are all a 429 marked `RESOURCE_EXHAUSTED`, which the compat client takes for a spent account.
 * - Both clients report a 408 as an unknown error, and an error body under status 200 as an invalid response.
 * - Both keep `Retry-After` only for a 429, and neither reads the wait that Gemini names in the body.
 * - Neither has a class for a prompt that is too long.
 */
import type * as AiError from "effect/ai/AiError"
import * as Duration from "effect/Duration"
import * as Headers from "effect/http/Headers"
import * as Result from "effect/Result"

const httpOf = ({ reason }: AiError.AiError): typeof AiError.HttpContext.Type | undefined =>
  "http" in reason ? reason.http : undefined

const TOO_LONG = [
  // OpenAI, DeepSeek, vLLM and OpenRouter
  /context_length_exceeded|maximum context length|exceeds the context window/i,
  // Anthropic
  /prompt is too long|and `max_tokens` exceed context limit/i,
  // vLLM's engine
  /longer than the maximum model length|too long to fit into the model/i,
  // Gemini
  /input token count.{0,30}exceeds the maximum/i,
  // xAI
  /maximum prompt length/i,
  // llama.cpp
  /exceeds the available context size/i
]

export const soundsTooLong = (text: string): boolean => TOO_LONG.some((pattern) => pattern.test(text))

/** OpenRouter's own message can be just "Provider returned error", so the body is searched too. */
export const saysTooLong = (error: AiError.AiError): boolean =>
  soundsTooLong(`${error.reason.message}\n${httpOf(error)?.body ?? ""}`)

/** Whether an error that the client calls final may pass after all. */
export const isWronglyFinal = (error: AiError.AiError): boolean => {
  const http = httpOf(error)
  if (error.reason._tag === "InvalidResponseError" || http?.response?.status === 408) return true
  const body = http?.body ?? ""
  return error.reason._tag === "QuotaExhaustedError" && /RESOURCE_EXHAUSTED/i.test(body) && !/PerDay/.test(body)
}

export const isTooManyRequests = (error: AiError.AiError): boolean =>
  error.reason._tag === "RateLimitError" || httpOf(error)?.response?.status === 429

/** The wait that the provider asked for, if any. */
export const retryAfterOf = (error: AiError.AiError, now: number): Duration.Duration | undefined => {
  if (error.retryAfter) return error.retryAfter
  const http = httpOf(error)
  const header = http?.response?.headers["retry-after"]
  const parsed = typeof header === "string" ? Headers.parseRetryAfter(header) : undefined
  if (parsed && Result.isSuccess(parsed)) return Headers.retryAfterDelay(parsed.success, now)
  const seconds = /(?:"retryDelay":\s*"|retry in )(\d+(?:\.\d+)?)s/.exec(http?.body ?? "")?.[1]
  return seconds === undefined ? undefined : Duration.seconds(Number(seconds))
}
