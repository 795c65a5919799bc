/**
 * The message that a node is writing: it is named before it has any content, so that its events can carry its id.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Hash from "effect/Hash"
import { setDraft, snapshotGiven, type Values } from "../../graph/internal.ts"
import * as Task from "../../graph/Task.ts"
import type { Event } from "../Events.ts"
import { annotate, idOf } from "./annotations.ts"
import { freeId } from "./history.ts"
import { indexOf } from "./historyIndex.ts"

type History = ReadonlyArray<Prompt.Message>

export interface Writing {
  /** What each of its events carries. */
  readonly label: { readonly messageId: string; readonly aside?: true }
  /** The text that readers have been sent, which middleware has let through. */
  shown: string
}

/** Where a node's write will go is not known yet, so it is judged by the history that the node was given. */
const isAside = (history: History, state: Values | undefined): boolean =>
  history !== state?.messages &&
  (!Array.isArray(state?.messages) ||
    state.messages.at(-1) !== history.at(-1) ||
    Object.values(state).includes(history))

const digest = (text: string): string => (Hash.string(text) >>> 0).toString(36)

/** The task's `nth` new message. Its id comes from its place, so it is the same on every attempt and every run. */
export const beginMessage = (
  role: "assistant" | "tool",
  history: History,
  nth = 0,
  aside = false
): Effect.Effect<Writing, never, Task.Task> =>
  Effect.zipWith(Task.Task, snapshotGiven, ({ id: taskId }, state) => {
    const { positions } = indexOf(history)
    const previous = history.length === 0 ? "" : idOf(history.at(-1)!)
    const base = `${role}-${digest(`${taskId} ${nth}`)}-${digest(`${previous} ${history.length}`)}`
    const messageId = freeId(base, (id) => positions.has(id))
    return { label: aside || isAside(history, state) ? { messageId, aside: true } : { messageId }, shown: "" }
  })

/** The finished message, which is appended under the id that its events had. */
export const named = <M extends Prompt.Message>(message: M, { label }: Writing): M =>
  annotate(message, { announcedAs: label.messageId })

/** Providers refuse reasoning without its signature and calls without results, so only the text is kept. */
const cutShort = (writing: Writing): History =>
  writing.label.aside || !/\S/.test(writing.shown)
    ? []
    : [
        annotate(
          named(Prompt.makeMessage("assistant", { content: [Prompt.textPart({ text: writing.shown })] }), writing),
          {
            cutShort: true
          }
        )
      ]

/** If the run is aborted before the node ends, the history keeps what was shown of these replies. */
export const keepIfStopped = (replies: ReadonlyArray<Writing>): Effect.Effect<void, never, Task.Task> =>
  setDraft(() => {
    const messages = replies.flatMap(cutShort)
    return messages.length === 0 ? undefined : { messages }
  })

export const CurrentWriting = Context.Reference<Writing | undefined>("effect-stategraph/Agent/CurrentWriting", {
  defaultValue: () => undefined
})

/** Emits an event of the message that is being written. */
export const emit = (event: Event): Effect.Effect<void, never, Task.Task> =>
  CurrentWriting.use((writing) => {
    if (writing && event._tag === "TextDelta") writing.shown += event.text
    if (writing && event._tag === "ReplyRestart") writing.shown = ""
    return Task.emit({ ...event, ...writing?.label })
  })
