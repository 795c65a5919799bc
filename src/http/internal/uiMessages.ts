/**
 * A conversation as the AI SDK's UI messages, in which all that follows a user's message is one reply.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Base64 from "effect/encoding/Base64"
import type * as Schema from "effect/Schema"
import { rejectionOf } from "../../agent/internal.ts"
import * as Messages from "../../agent/Messages.ts"
import type { Breakpoint, Question } from "../../graph/Checkpoint.ts"
import { resultText } from "./agUiMessages.ts"
import { breakpointId, isApproval } from "./chatEvents.ts"

export interface TextPart {
  readonly type: "text" | "reasoning"
  readonly id?: string
  readonly text: string
  readonly state?: "streaming" | "done"
}

export interface FilePart {
  readonly type: "file"
  readonly mediaType: string
  readonly url: string
  readonly filename?: string
}

export interface ToolPart {
  readonly type: `tool-${string}`
  readonly toolCallId: string
  readonly state:
    | "input-available"
    | "approval-requested"
    | "approval-responded"
    | "output-available"
    | "output-error"
    | "output-denied"
  readonly input: unknown
  /** The server runs every tool, so the client must neither run one nor send its result. */
  readonly providerExecuted: true
  readonly output?: unknown
  readonly errorText?: string
  readonly approval?: {
    readonly id: string
    readonly descriptor?: Schema.Json
    readonly isAutomatic?: true
    readonly approved?: boolean
    readonly reason?: string
  }
}

export interface DataPart {
  readonly type: `data-${string}`
  readonly id: string
  readonly data: unknown
}

export type Part = TextPart | FilePart | ToolPart | DataPart

export interface UiMessage {
  readonly id: string
  readonly role: "user" | "assistant"
  readonly metadata?: { readonly cutShort: true }
  readonly parts: ReadonlyArray<Part>
}

/** What a paused thread waits for. `mayAnswer` says whether this caller may. */
export interface Pending {
  readonly questions: ReadonlyArray<Question & { readonly mayAnswer: boolean; readonly inSubagent: boolean }>
  readonly breakpoints: ReadonlyArray<Breakpoint>
}

export const isText = (part: Part): part is TextPart => part.type === "text" || part.type === "reasoning"

export const isTool = (part: Part): part is ToolPart => "toolCallId" in part

export const isUser = ({ role }: Prompt.Message): boolean => role === "user"

export const REPLY_SUFFIX = ":reply"

/** A reply's id comes from the message that it answers, so that it is known before the model has said anything. */
export const replyIdOf = (askedId = ""): string => askedId + REPLY_SUFFIX

const fileOf = ({ data, fileName, mediaType }: Pick<Prompt.FilePart, "data" | "fileName" | "mediaType">): FilePart => {
  const text = data instanceof Uint8Array ? Base64.encode(data) : String(data)
  // Base64 has no colon, and every URL has one.
  const url = text.includes(":") ? text : `data:${mediaType};base64,${text}`
  return { type: "file", mediaType, url, ...(fileName !== undefined && { filename: fileName }) }
}

/** The client keeps the id of reasoning, so a part has its place as its id. */
export const textAt = (at: number, type: TextPart["type"], text: string, state: "streaming" | "done"): TextPart => ({
  type,
  ...(type === "reasoning" && { id: String(at) }),
  text,
  state
})

/** Models repeat call ids, and the client needs each of a reply's to differ. */
export const addCall = (parts: Array<Part>, id: string, name: string, input: unknown): number => {
  const isTaken = parts.some((part) => isTool(part) && part.toolCallId === id)
  const toolCallId = isTaken ? `${id}#${parts.length}` : id
  return parts.push({ type: `tool-${name}`, toolCallId, state: "input-available", input, providerExecuted: true }) - 1
}

const openCall = (parts: ReadonlyArray<Part>, id: string, name: string, fits = (_: ToolPart) => true): number =>
  parts.findIndex(
    (part, at) =>
      isTool(part) &&
      part.state === "input-available" &&
      part.type === `tool-${name}` &&
      (part.toolCallId === id || part.toolCallId === `${id}#${at}`) &&
      fits(part)
  )

export const addResult = (
  parts: Array<Part>,
  { id, isFailure, name, result }: Pick<Prompt.ToolResultPart, "id" | "name" | "isFailure" | "result">
): void => {
  const at = openCall(parts, id, name)
  if (at < 0) return
  const call = parts[at] as ToolPart
  const rejection = isFailure ? rejectionOf(result) : undefined
  if (rejection)
    parts[at] = { ...call, state: "output-denied", approval: { id: call.toolCallId, approved: false, ...rejection } }
  else if (isFailure) parts[at] = { ...call, state: "output-error", errorText: resultText(result) }
  else parts[at] = { ...call, state: "output-available", output: result ?? null }
}

export const addPending = (parts: Array<Part>, { breakpoints, questions }: Pending): void => {
  for (const { inSubagent, ...asked } of questions) {
    const { expiresAt, id, mayAnswer, path, question } = asked
    if (!isApproval(question)) {
      parts.push({ type: "data-question", id, data: asked })
      continue
    }
    const known = inSubagent ? -1 : openCall(parts, question.callId, question.tool)
    // The call of a sub-agent, or of a subgraph that has not ended, is not in the conversation.
    const at = known >= 0 ? known : addCall(parts, id, question.tool, question.params)
    const descriptor = { mayAnswer, path, ...(expiresAt !== undefined && { expiresAt }) }
    // The arguments are the question's, since those are what an answer approves.
    parts[at] = {
      ...(parts[at] as ToolPart),
      input: question.params,
      state: "approval-requested",
      approval: { id, descriptor }
    }
  }
  // Results are stored once every call has ended, and the client sends its decisions only if no call is merely open.
  if (questions.some(({ question }) => isApproval(question)))
    for (const [at, part] of parts.entries())
      if (isTool(part) && part.state === "input-available") {
        const approval = { id: part.toolCallId, isAutomatic: true, approved: true } as const
        parts[at] = { ...part, state: "approval-responded", approval }
      }
  for (const data of breakpoints) parts.push({ type: "data-breakpoint", id: breakpointId(data), data })
}

/** The parts of the messages that follow a user's. System messages stay on the server. */
export const replyParts = (messages: Messages.History): Array<Part> => {
  const parts: Array<Part> = []
  for (const message of messages) {
    if (message.role !== "assistant" && message.role !== "tool") continue
    const first = parts.length
    for (const part of message.content) {
      if (part.type === "tool-call") addCall(parts, part.id, part.name, part.params ?? {})
      else if (part.type === "tool-result") addResult(parts, part)
      else if (part.type === "file") parts.push(fileOf({ data: part.data, mediaType: part.mediaType }))
      else if ((part.type === "text" || part.type === "reasoning") && part.text !== "") {
        // Live, nothing marks where one text ends and the next of its kind begins.
        const start = parts.length > first && parts.at(-1)!.type === part.type ? (parts.pop() as TextPart).text : ""
        parts.push(textAt(parts.length, part.type, start + part.text, "done"))
      }
    }
  }
  return parts
}

/** The client puts a message's files before its text. */
const fromUser = (message: Prompt.UserMessage): UiMessage => ({
  id: Messages.idOf(message)!,
  role: "user",
  parts: [
    ...message.content.flatMap((part) => (part.type === "file" ? fileOf(part) : [])),
    ...message.content.flatMap((part) => (part.type === "text" ? { type: part.type, text: part.text } : []))
  ]
})

export const isCutShort = (reply: Messages.History): boolean => reply.slice(-1).some(Messages.isCutShort)

/** The UI messages of a user's message and of what follows it, up to the next. A history may begin without one. */
export const toExchange = (messages: Messages.History, pending?: Pending): ReadonlyArray<UiMessage> => {
  const asked = messages[0]?.role === "user" ? messages[0] : undefined
  const parts = replyParts(messages)
  if (pending) addPending(parts, pending)
  const metadata = isCutShort(messages) && { metadata: { cutShort: true as const } }
  const reply: UiMessage = { id: replyIdOf(asked && Messages.idOf(asked)), role: "assistant", ...metadata, parts }
  return [...(asked ? [fromUser(asked)] : []), ...(parts.length > 0 ? [reply] : [])]
}
