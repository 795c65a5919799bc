/**
 * A conversation as AG-UI's messages.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import type * as Prompt from "effect/ai/Prompt"
import * as Base64 from "effect/encoding/Base64"
import * as Messages from "../../agent/Messages.ts"

export const resultText = (result: unknown): string =>
  typeof result === "string" ? result : (JSON.stringify(result) ?? "")

const contentPart = (part: Prompt.UserMessagePart): AgUiSchema.ContentPart => {
  if (part.type === "text") return { type: "text", text: part.text }
  const { data, mediaType: mimeType } = part
  const type = (["image", "audio", "video"] as const).find((kind) => mimeType.startsWith(`${kind}/`)) ?? "document"
  if (data instanceof URL) return { type, source: { type: "url", value: data.href, mimeType } }
  return { type, source: { type: "data", value: typeof data === "string" ? data : Base64.encode(data), mimeType } }
}

/** System messages stay on the server. A tool message becomes one for each of its results. */
export const toAgUi = (message: Prompt.Message): ReadonlyArray<AgUiSchema.Message> => {
  const id = Messages.idOf(message)!
  const text = Messages.text(message)
  if (message.role === "system") return []
  if (message.role === "user") {
    const plain = message.content.every(({ type }) => type === "text")
    return [{ id, role: "user", content: plain ? text : message.content.map(contentPart) }]
  }
  const toolCalls: Array<AgUiSchema.ToolCall> = []
  const results: Array<AgUiSchema.Message> = []
  for (const part of message.content) {
    if (part.type === "tool-call") {
      const call = { name: part.name, arguments: JSON.stringify(part.params ?? {}) }
      toolCalls.push({ id: part.id, type: "function", function: call })
    } else if (part.type === "tool-result") {
      const content = resultText(part.result)
      results.push({
        id: `${id}/${part.id}`,
        role: "tool",
        toolCallId: part.id,
        content,
        ...(part.isFailure && { error: content })
      })
    }
  }
  if (message.role === "tool") return results
  return [
    { id, role: "assistant", ...(text && { content: text }), ...(toolCalls.length > 0 && { toolCalls }) },
    ...results
  ]
}
