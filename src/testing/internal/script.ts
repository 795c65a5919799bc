/**
 * Turns a scripted reply into what a provider would send.
 */
import * as AiError from "effect/ai/AiError"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { callsOf as callsIn } from "../../agent/internal.ts"
import type { Reply } from "../TestModel.ts"
import { type Request, signatureOf } from "./strict.ts"

export type Full = Exclude<Reply, string>

export const fault = (reason: AiError.AiErrorReason): AiError.AiError =>
  AiError.make({ module: "TestModel", method: "reply", reason })

/** In strict mode a call's id is new to the prompt, even if earlier messages were trimmed away. */
export const withIds = (reply: Full, prompt: Prompt.Prompt, strict: boolean): Full => {
  if (!reply.toolCalls) return reply
  const taken = new Set(strict ? prompt.content.flatMap(callsIn).map(({ id }) => id) : [])
  const toolCalls = reply.toolCalls.map((call, index) => {
    let place = prompt.content.length
    while (taken.has(`call-${place}-${index}`)) place++
    return { ...call, id: call.id ?? `call-${place}-${index}` }
  })
  return { ...reply, toolCalls }
}

const callsOf = ({ toolCalls = [] }: Full) =>
  toolCalls.map(({ id, name, params = {}, unparsable }) => ({
    part: { type: "tool-call" as const, id: id!, name, params },
    text: unparsable ?? JSON.stringify(params)
  }))

/** Signed reasoning has the form that Claude's has through OpenRouter. */
const reasoningMetadata = ({ signed }: Full, request: Request): {} =>
  signed
    ? {
        openrouter: {
          reasoningDetails: [{ type: "reasoning.text", format: "anthropic-claude-v1", signature: signatureOf(request) }]
        }
      }
    : {}

const finishOf = ({ finishReason, toolCalls = [], usage }: Full): Response.FinishPartEncoded => ({
  type: "finish",
  reason: finishReason ?? (toolCalls.length > 0 ? "tool-calls" : "stop"),
  usage: { inputTokens: { total: usage?.inputTokens ?? 0 }, outputTokens: { total: usage?.outputTokens ?? 0 } }
})

/** Providers fail the whole reply for one call whose arguments are not JSON. */
export const parseFailure = ({ toolCalls = [] }: Full): AiError.AiError | undefined => {
  const bad = toolCalls.find(({ unparsable }) => unparsable !== undefined)
  return (
    bad &&
    fault(new AiError.ToolParameterValidationError({ toolName: bad.name, description: "The arguments are not JSON" }))
  )
}

const breaking = (how: NonNullable<Full["breaks"]>): Effect.Effect<void, AiError.AiError> =>
  how === "ends"
    ? Effect.void
    : how === "hangs"
      ? Effect.never
      : Effect.fail(fault(new AiError.InvalidOutputError({ description: "The connection was reset" })))

export const whole = (reply: Full, request: Request): Effect.Effect<Array<Response.PartEncoded>, AiError.AiError> => {
  const text: Array<Response.PartEncoded> = reply.text ? [{ type: "text", text: reply.text }] : []
  if (reply.reasoning)
    text.unshift({ type: "reasoning", text: reply.reasoning, metadata: reasoningMetadata(reply, request) })
  if (reply.breaks) return Effect.as(breaking(reply.breaks), text)
  const failure = parseFailure(reply)
  return failure
    ? Effect.fail(failure)
    : Effect.succeed([...text, ...callsOf(reply).map(({ part }) => part), finishOf(reply)])
}

const paced = (parts: ReadonlyArray<Response.StreamPartEncoded>, { wordDelay }: Full) =>
  wordDelay === undefined
    ? Stream.fromIterable(parts)
    : Stream.fromIterable(parts, { chunkSize: 1 }).pipe(
        Stream.tap(({ type }) => (type === "text-delta" ? Effect.sleep(wordDelay) : Effect.void))
      )

export const streamed = (reply: Full, request: Request): Stream.Stream<Response.StreamPartEncoded, AiError.AiError> => {
  const calls = callsOf(reply)
  const words = reply.text ? reply.text.split(/(?<=\s)(?=\S)/) : []
  const reasoning: Array<Response.StreamPartEncoded> = reply.reasoning
    ? [
        { type: "reasoning-start", id: "reasoning" },
        {
          type: "reasoning-delta",
          id: "reasoning",
          delta: reply.reasoning,
          metadata: reasoningMetadata(reply, request)
        }
      ]
    : []
  const opening: Array<Response.StreamPartEncoded> = [
    ...reasoning,
    ...(words.length > 0 ? [{ type: "text-start", id: "text" } as const] : []),
    ...words.map((delta) => ({ type: "text-delta", id: "text", delta }) as const),
    ...calls.flatMap(({ part: { id, name }, text }) => [
      { type: "tool-params-start", id, name } as const,
      { type: "tool-params-delta", id, delta: text } as const
    ])
  ]
  const closing: Array<Response.StreamPartEncoded> = [
    ...(reasoning.length > 0 ? [{ type: "reasoning-end", id: "reasoning" } as const] : []),
    ...(words.length > 0 ? [{ type: "text-end", id: "text" } as const] : []),
    ...calls.flatMap(({ part }) => [{ type: "tool-params-end", id: part.id } as const, part]),
    finishOf(reply)
  ]
  const failure = parseFailure(reply)
  const rest = reply.breaks
    ? Stream.drain(Stream.fromEffect(breaking(reply.breaks)))
    : failure
      ? Stream.fail(failure)
      : Stream.fromIterable(closing)
  return Stream.concat(paced(opening, reply), rest)
}
