/**
 * Keeps what the clients lose of a reply's usage:
 *
 * - The compat client drops `total_tokens`, which is the only count that always includes the reasoning.
 * - The OpenRouter client turns a missing usage into zeros.
 */
import type * as Response from "effect/ai/Response"
import * as Predicate from "effect/Predicate"

export interface WireUsage {
  readonly prompt_tokens: number
  readonly completion_tokens: number
  readonly total_tokens: number
  readonly prompt_tokens_details?: unknown
}

/** Counts as output whatever the total holds beyond the prompt. */
export const withAllOutput = (usage: WireUsage): WireUsage => {
  const { completion_tokens, prompt_tokens, prompt_tokens_details: details, total_tokens } = usage
  // If cached tokens are counted beside the prompt, they explain the larger total.
  if (Predicate.isObject(details) && Object.values(details).some((count) => Number(count) > prompt_tokens)) return usage
  const output = total_tokens - prompt_tokens
  return output > completion_tokens ? { ...usage, completion_tokens: output } : usage
}

/** The usage that reached `@effect/ai-openrouter`, or `null` if none did. Nothing for any other client. */
export const sentByOpenRouter = (parts: ReadonlyArray<Response.AnyPart>): unknown => {
  const metadata: Readonly<Record<string, unknown>> | undefined = parts.findLast(
    ({ type }) => type === "finish"
  )?.metadata
  return Predicate.hasProperty(metadata?.openrouter, "usage") ? metadata.openrouter.usage : undefined
}
