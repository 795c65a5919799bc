/**
 * Turns a scripted reply into what a provider would send.
 */
import * as AiError from "effect/ai/AiError"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Reply } from "../TestModel.ts"

export type Full = Exclude<Reply, string>

export const fault = (reason: AiError.AiErrorReason): AiError.AiError =>
  AiError.make({ module: "TestModel", method: "reply", reason })

/** Hosted models refuse a call that is not directly followed by its result, and a result without a call. */
export const flawIn = (prompt: Prompt.Prompt): string | undefined => {
  const open: Array<string> = []
  for (const message of prompt.content) {
    if (message.role !== "tool" && open.length > 0) break
    if (message.role === "system") continue
    for (const part of message.content) {
      if (part.type === "tool-call" && !part.providerExecuted) open.push(part.id)
      if (part.type === "tool-result" && !part.providerExecuted) {
        const at = open.indexOf(part.id)
        if (at < 0) return `The tool result "${part.id}" does not follow its call`
        open.splice(at, 1)
      }
    }
  }
  return open.length > 0 ? `The tool call "${open[0]}" is not directly followed by its result` : undefined
}

const callsOf = ({ toolCalls = [] }: Full, prompt: Prompt.Prompt) =>
  toolCalls.map(({ id, name, params = {}, unparsable }, index) => ({
    part: { type: "tool-call" as const, id: id ?? `call-${prompt.content.length}-${index}`, name, params },
    text: unparsable ?? JSON.stringify(params)
  }))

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

export const whole = (
  reply: Full,
  prompt: Prompt.Prompt
): Effect.Effect<Array<Response.PartEncoded>, AiError.AiError> => {
  const text: Array<Response.PartEncoded> = reply.text ? [{ type: "text", text: reply.text }] : []
  if (reply.breaks) return Effect.as(breaking(reply.breaks), text)
  const failure = parseFailure(reply)
  return failure
    ? Effect.fail(failure)
    : Effect.succeed([...text, ...callsOf(reply, prompt).map(({ part }) => part), finishOf(reply)])
}

export const streamed = (
  reply: Full,
  prompt: Prompt.Prompt
): Stream.Stream<Response.StreamPartEncoded, AiError.AiError> => {
  const calls = callsOf(reply, prompt)
  const words = reply.text ? reply.text.split(/(?<=\s)(?=\S)/) : []
  const opening: Array<Response.StreamPartEncoded> = [
    ...(words.length > 0 ? [{ type: "text-start", id: "text" } as const] : []),
    ...words.map((delta) => ({ type: "text-delta", id: "text", delta }) as const),
    ...calls.flatMap(({ part: { id, name }, text }) => [
      { type: "tool-params-start", id, name } as const,
      { type: "tool-params-delta", id, delta: text } as const
    ])
  ]
  const closing: Array<Response.StreamPartEncoded> = [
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
  return Stream.concat(Stream.fromIterable(opening), rest)
}
