/**
 * The file that holds a real model's replies. It has no prompts, headers or provider metadata.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Response from "effect/ai/Response"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { annotationsOf } from "../../agent/internal.ts"

const Reply = Schema.Struct({
  /** A fingerprint of the prompt. */
  prompt: Schema.String,
  text: Schema.String,
  toolCalls: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      name: Schema.String,
      params: Schema.Json,
      unparsable: Schema.optional(Schema.String)
    })
  ),
  usage: Schema.Struct({ inputTokens: Schema.Int, outputTokens: Schema.Int }),
  finishReason: Response.FinishReason
})

export type Recorded = typeof Reply.Type

export const Recording = Schema.fromJsonString(
  Schema.Struct({ version: Schema.Literal(1), replies: Schema.Array(Reply) })
)

export type Secrets = ReadonlyArray<Redacted.Redacted>

/** JSON text with each secret replaced. */
export const scrubbed = (value: unknown, secrets: Secrets, indent?: number): string =>
  secrets
    .map((secret) => JSON.stringify(Redacted.value(secret)).slice(1, -1))
    .filter((secret) => secret !== "")
    .reduce((text, secret) => text.replaceAll(secret, "<redacted>"), JSON.stringify(value, undefined, indent))

/** A replay brings back neither reasoning nor the tools that the provider ran itself. */
const isReplayed = (part: Prompt.Part): boolean =>
  part.type !== "reasoning" && !("providerExecuted" in part && part.providerExecuted)

const gistOf = (part: Prompt.Part): unknown =>
  part.type === "text"
    ? part.text
    : part.type === "tool-call"
      ? [part.name, part.params]
      : part.type === "tool-result"
        ? part.result
        : part.type

export const fingerprint = (prompt: Prompt.RawInput, secrets: Secrets): string => {
  const gist = Prompt.make(prompt).content.map(({ content, role }) => [
    role,
    typeof content === "string" ? content : [...content].filter(isReplayed).map(gistOf)
  ])
  const text = scrubbed(gist, secrets)
  // The format's own hash (FNV-1a), since a library's may change.
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  return `${text.length}-${(hash >>> 0).toString(16)}`
}

export const recordOf = (
  prompt: string,
  content: Prompt.AssistantMessage["content"],
  finishReason: Response.FinishReason,
  usage?: Response.Usage
): Recorded => ({
  prompt,
  text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
  toolCalls: content.flatMap((part) =>
    part.type === "tool-call" && isReplayed(part)
      ? [
          {
            id: part.id,
            name: part.name,
            params: part.params as Schema.Json,
            unparsable: annotationsOf(part).unparsable
          }
        ]
      : []
  ),
  usage: { inputTokens: usage?.inputTokens.total ?? 0, outputTokens: usage?.outputTokens.total ?? 0 },
  finishReason
})
