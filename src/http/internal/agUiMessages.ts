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

export const reasoningId = (messageId: string): string => `${messageId}/reasoning`

const reasoningOf = (message: Prompt.Message): ReadonlyArray<AgUiSchema.Message> => {
  if (message.role !== "assistant") return []
  const content = message.content.map((part) => (part.type === "reasoning" ? part.text : "")).join("")
  return content === "" ? [] : [{ id: reasoningId(Messages.idOf(message)!), role: "reasoning", content }]
}

/** Follows which messages a client holds. Results are left out of the order, since it keeps each beside its call. */
export const makeConversation = (sent: ReadonlyArray<AgUiSchema.Message>, withReasoning: boolean) => {
  const convert = (history: Messages.History) =>
    history.flatMap((message) => (withReasoning ? [...reasoningOf(message), ...toAgUi(message)] : toAgUi(message)))
  const orderOf = (messages: ReadonlyArray<AgUiSchema.Message>) =>
    new Set(messages.flatMap(({ id, role }) => (role === "tool" ? [] : id)))
  let held = orderOf(sent)

  return {
    add: (id: string): void => void held.add(id),
    matches: (history: Messages.History): boolean => {
      const messages = convert(history)
      return messages.length === sent.length && messages.every(({ id }, index) => id === sent[index].id)
    },
    /**
     * The client keeps the order of the messages that it has, and appends the others. So if one belongs before those,
     * a first snapshot takes the client back to where the two orders part.
     */
    *replaceBy(history: Messages.History): Generator<AgUiSchema.Event> {
      const messages = convert(history)
      const wanted = orderOf(messages)
      const kept = [...held].filter((id) => wanted.has(id))
      const misplaced = [...wanted].find((id, index) => index < kept.length && kept[index] !== id)
      if (misplaced !== undefined)
        yield {
          type: "MESSAGES_SNAPSHOT",
          messages: messages.slice(
            0,
            messages.findIndex(({ id }) => id === misplaced)
          )
        }
      yield { type: "MESSAGES_SNAPSHOT", messages }
      held = wanted
    }
  }
}
