/**
 * What a turn has said since its last commit, kept for readers who join in the middle of a reply.
 */
import * as Predicate from "effect/Predicate"
import type { Event } from "../../Service.ts"

type Emitted = Extract<Event, { readonly _tag: "Emitted" }>

/** An agent's event. The agent's folder lies above this one, so its events are known here by their shape. */
interface Piece extends Emitted {
  readonly value: { readonly _tag: string; readonly messageId: string; readonly text?: unknown }
}

export const isPiece = (event: Event): event is Piece =>
  event._tag === "Emitted" &&
  Predicate.hasProperty(event.value, "messageId") &&
  Predicate.hasProperty(event.value, "_tag") &&
  TAGS.has(event.value._tag)

const TAGS = new Set<unknown>(["TextDelta", "ReasoningDelta", "ReplyRestart", "ToolCall", "ToolResult"])

/** Past either bound the oldest message goes. With its restarts, a replay still fits into a reader's buffer. */
const MOST_CHARACTERS = 4_000_000
const MOST_PIECES = 256

const textOf = ({ value }: Piece): string | undefined => (typeof value.text === "string" ? value.text : undefined)

interface Message {
  readonly pieces: Array<Piece>
  size: number
}

export class Backlog {
  /** By task and id, the oldest first. */
  private readonly messages = new Map<string, Message>()
  private size = 0
  private pieces = 0

  add(event: Event): void {
    if (event._tag === "Committed") this.clear()
    else if (event._tag === "NodeStart") {
      for (const [key, { pieces }] of this.messages) if (pieces[0].taskId === event.taskId) this.drop(key)
    } else if (isPiece(event)) {
      const key = `${event.taskId} ${event.value.messageId}`
      if (event.value._tag === "ReplyRestart") this.drop(key)
      else this.keep(key, event)
    }
  }

  clear(): void {
    // Clearing allocates a new table, and most supersteps have no messages.
    if (this.messages.size > 0) this.messages.clear()
    this.size = this.pieces = 0
  }

  /** Each text comes whole, after a `ReplyRestart`, since the reader may have heard its beginning before. */
  replay(): ReadonlyArray<Event> {
    return [...this.messages.values()].flatMap(({ pieces }) => {
      const delta = pieces.find((piece) => textOf(piece) !== undefined)
      if (delta === undefined) return pieces
      const { text: _, ...label } = delta.value
      return [{ ...delta, value: { ...label, _tag: "ReplyRestart" } }, ...pieces]
    })
  }

  private keep(key: string, piece: Piece): void {
    const message = this.messages.get(key) ?? { pieces: [], size: 0 }
    this.messages.set(key, message)
    const text = textOf(piece)
    const last = message.pieces.at(-1)
    if (text !== undefined && last?.value._tag === piece.value._tag)
      message.pieces[message.pieces.length - 1] = { ...piece, value: { ...piece.value, text: textOf(last) + text } }
    else {
      message.pieces.push(piece)
      this.pieces++
    }
    // Arguments and results are not counted, since the run holds them until its commit anyway.
    message.size += text?.length ?? 0
    this.size += text?.length ?? 0
    while (this.size > MOST_CHARACTERS || this.pieces > MOST_PIECES) this.drop(this.messages.keys().next().value!)
  }

  private drop(key: string): void {
    const message = this.messages.get(key)
    if (message === undefined) return
    this.messages.delete(key)
    this.size -= message.size
    this.pieces -= message.pieces.length
  }
}
