/**
 * Puts prompts and replies on spans when that is asked for, in the message format of OpenTelemetry's GenAI conventions.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import { RecordContent } from "../RecordContent.ts"
import { callsOf } from "./rounds.ts"

type History = ReadonlyArray<Prompt.Message>

/** Sets an attribute of the current span to a value's JSON. The value is made only if it will be kept. */
export const recordContent = (attribute: string, value: () => unknown): Effect.Effect<void> =>
  RecordContent.use((wanted) =>
    wanted
      ? Effect.ignore(
          Effect.map(Effect.currentSpan, (span) => {
            if (span.sampled) span.attribute(attribute, Formatter.formatJson(value()))
          })
        )
      : Effect.void
  )

const partOf = (part: Prompt.Part): object => {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { type: part.type, content: part.text }
    case "tool-call":
      return { type: "tool_call", id: part.id, name: part.name, arguments: part.params }
    case "tool-result":
      return { type: "tool_call_response", id: part.id, response: part.result }
    case "file":
      // A file's bytes would be sent again with every later prompt.
      return { type: "attachment", mime_type: part.mediaType }
    default:
      return { type: part.type }
  }
}

const messageOf = (message: Prompt.Message) => ({
  role: message.role,
  parts: message.role === "system" ? [{ type: "text", content: message.content }] : message.content.map(partOf)
})

const recordInput = (messages: () => History): Effect.Effect<void> =>
  recordContent("gen_ai.input.messages", () => messages().map(messageOf))

const recordOutput = (reply: Prompt.Message): Effect.Effect<void> =>
  recordContent("gen_ai.output.messages", () => [
    { ...messageOf(reply), finish_reason: callsOf(reply).length > 0 ? "tool_call" : "stop" }
  ])

/** The prompt is recorded first, so that a call which fails has it too. */
export const recordExchange = <A extends { readonly message: Prompt.Message }, E, R>(
  call: Effect.Effect<A, E, R>,
  prompt: History
): Effect.Effect<A, E, R> =>
  recordInput(() => prompt).pipe(
    Effect.andThen(call),
    Effect.tap(({ message }) => recordOutput(message))
  )

/** An agent's input is the history up to the user's last message, and its output is its last reply. */
export const recordRun = (messages: History, finished: boolean): Effect.Effect<void> => {
  const reply = finished ? messages.findLast(({ role }) => role === "assistant") : undefined
  return Effect.andThen(
    recordInput(() => messages.slice(0, messages.findLastIndex(({ role }) => role === "user") + 1)),
    reply ? recordOutput(reply) : Effect.void
  )
}
