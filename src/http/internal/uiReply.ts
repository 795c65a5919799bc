/**
 * Follows a turn's chat events, and keeps an AI SDK client's reply equal to what is stored plus what is being written.
 */
import * as Messages from "../../agent/Messages.ts"
import type { ChatEvent } from "./chatEvents.ts"
import { type Chunk, chunksBetween } from "./uiChunks.ts"
import {
  addCall,
  addPending,
  addResult,
  isCutShort,
  isUser,
  type Part,
  type Pending,
  replyIdOf,
  replyParts,
  textAt,
  type TextPart
} from "./uiMessages.ts"

type Out = Generator<Chunk>

type Live = Extract<ChatEvent, { readonly messageId: string }>

/** Each change of a data part sends all of it, so a sub-agent's progress holds only its latest words and calls. */
const PROGRESS = { characters: 300, calls: 10 }

interface Progress {
  readonly path: ReadonlyArray<string>
  readonly text: string
  readonly calls: ReadonlyArray<{ readonly id: string; readonly name: string; readonly done: boolean }>
}

const advance = (progress: Progress, event: Live): Progress => {
  const { calls, text } = progress
  if (event._tag === "ToolCall")
    return { ...progress, calls: [...calls, { id: event.id, name: event.name, done: false }].slice(-PROGRESS.calls) }
  if (event._tag === "ToolResult")
    return { ...progress, calls: calls.map((call) => (call.id === event.id ? { ...call, done: true } : call)) }
  if (event._tag === "TextDelta" && event.kind === "text")
    return { ...progress, text: (text + event.delta).slice(-PROGRESS.characters).toWellFormed() }
  return event._tag === "TextStart" || event._tag === "Restart" ? { ...progress, text: "" } : progress
}

/** What has been shown since the last commit. A text is one item, which grows. */
type Item =
  | { readonly _tag: "Text"; readonly messageId: string; readonly kind: TextPart["type"]; text: string; open: boolean }
  | { readonly _tag: "Progress"; readonly messageId?: never; readonly id: string; data: Progress }
  | Extract<Live, { readonly _tag: "ToolCall" | "ToolResult" }>

const withItems = (stored: ReadonlyArray<Part>, items: ReadonlyArray<Item>): Array<Part> => {
  const parts = [...stored]
  for (const item of items) {
    if (item._tag === "Text") parts.push(textAt(parts.length, item.kind, item.text, item.open ? "streaming" : "done"))
    else if (item._tag === "Progress") parts.push({ type: "data-subagent", id: item.id, data: item.data })
    else if (item._tag === "ToolCall") addCall(parts, item.id, item.name, item.params)
    else addResult(parts, item)
  }
  return parts
}

/** Shows the reply to one user's message. A response of the protocol is one message, so it shows no other. */
export const makeReply = (askedId: string | undefined) => {
  let messages: Messages.History = []
  let stored: ReadonlyArray<Part> = []
  let items: Array<Item> = []
  /** A later user's message has been stored, and what happens now belongs to its reply. */
  let isOver = false
  /** What the client has, once the reply has begun. */
  let sent: ReadonlyArray<Part> | undefined

  function* show(parts: ReadonlyArray<Part>): Out {
    // A reply with nothing in it is no message.
    if (sent === undefined && parts.length === 0) return
    if (sent === undefined) {
      yield { type: "start", messageId: replyIdOf(askedId) }
      // The client may hold an older form of this reply, as when it has answered an approval.
      yield { type: "reset-step" }
    }
    yield* chunksBetween(sent ?? [], parts)
    sent = parts
  }

  const reach = (history: Messages.History): void => {
    const own = history.findLastIndex((message) => Messages.idOf(message) === askedId)
    // A summary may have taken the place of the user's message.
    const rest = history.slice((own < 0 && askedId !== undefined ? history.findLastIndex(isUser) : own) + 1)
    const next = rest.findIndex(isUser)
    isOver = next >= 0
    messages = isOver ? rest.slice(0, next) : rest
    stored = replyParts(messages)
    items = items.filter((item) => !isOver && item._tag === "Text" && item.open)
  }

  const note = (event: Live): void => {
    const { messageId, subagent } = event
    if (isOver) return
    if (subagent) {
      const known = items.find((item) => item._tag === "Progress" && item.id === subagent.id)
      if (known?._tag === "Progress") known.data = advance(known.data, event)
      else {
        const data = advance({ path: subagent.path, text: "", calls: [] }, event)
        items.push({ _tag: "Progress", id: subagent.id, data })
      }
    } else if (event._tag === "ToolCall" || event._tag === "ToolResult") items.push(event)
    else if (event._tag === "Restart") items = items.filter((item) => item.messageId !== messageId)
    else if (event._tag === "TextStart") items.push({ _tag: "Text", messageId, kind: event.kind, text: "", open: true })
    else {
      const item = items.findLast((one) => one._tag === "Text" && one.messageId === messageId)
      if (item?._tag !== "Text") return
      if (event._tag === "TextDelta") item.text += event.delta
      else item.open = false
    }
  }

  return {
    reach,
    note,
    isOver: (): boolean => isOver,
    /** Sends what has changed. */
    flush: (): Out => show(withItems(stored, items)),
    /** Leaves the client with exactly what loading the thread gives. */
    *settle(pending?: Pending): Out {
      const parts = [...stored]
      if (pending && !isOver) addPending(parts, pending)
      items = []
      yield* show(parts)
      if (sent && isCutShort(messages)) yield { type: "message-metadata", messageMetadata: { cutShort: true } }
    }
  }
}
