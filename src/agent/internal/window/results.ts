/**
 * A message as it is sent: with each tool result whole, cut to its start and end, or left out.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import { annotationsOf } from "../annotations.ts"
import { needsNote } from "../resultNotes.ts"
import { callsOf, resultsOf } from "../rounds.ts"
import { type Counted, filesOf, type Meter, textOf } from "./meter.ts"
import { READER, refOf } from "./reader.ts"

export interface Sent {
  readonly message: Prompt.Message
  readonly size: number
  readonly position: number
  /** The limit on each of its results. It is 0 where they are left out. */
  readonly resultTokens: number
  readonly meter: Meter
}

/** A result no longer than the note that would replace it is never left out. */
const NOTE_TOKENS = 50

/** Room for the note that `withNotes` adds to a hand-over or an edited call, apart from the call's arguments. */
const ADDED_NOTE_TOKENS = 200

const withText = ({ modelOutput: _, ...part }: Prompt.ToolResultPart, result: string): Prompt.ToolResultPart => ({
  ...part,
  result
})

/** Remembers how each message was last sent, so that a turn works only on new messages, and on those that a cut moved. */
export const makeSender = (canRead: boolean) => {
  const last = new WeakMap<Prompt.Message, Sent>()

  const shorten = Effect.fnUntraced(function* (part: Prompt.ToolResultPart, ref: string, tokens: number, meter: Meter) {
    if (yield* meter.fits(part, Math.max(tokens, NOTE_TOKENS))) return part
    const text = textOf(part)
    const how = canRead ? ` Use ${READER} with ref "${ref}".` : ""
    if (tokens === 0) return withText(part, `[Left out: ${text.length} characters.${how}]`)
    const files = filesOf(part).length > 0 ? "[Its files are left out.]\n" : ""
    const note = (from: number, to: number) => `\n[Characters ${from} to ${to} of ${text.length} are left out.${how}]\n`
    return withText(part, files + (yield* meter.clip(text, tokens, note)))
  })

  return {
    known: (stored: Prompt.Message, position: number, resultTokens: number, meter: Meter): Sent | undefined => {
      const sent = last.get(stored)
      return sent?.position === position && sent.resultTokens === resultTokens && sent.meter === meter
        ? sent
        : undefined
    },

    make: Effect.fnUntraced(function* (
      stored: Prompt.Message,
      before: Prompt.Message | undefined,
      position: number,
      resultTokens: number,
      meter: Meter
    ) {
      let message = stored
      if (stored.role === "tool") {
        const content = yield* Effect.forEach(stored.content, (part, index): Counted<Prompt.ToolMessagePart> =>
          part.type === "tool-result"
            ? shorten(part, refOf(position, index), resultTokens, meter)
            : Effect.succeed(part)
        )
        if (content.some((part, index) => part !== stored.content[index]))
          message = Object.freeze(Object.assign({}, stored, { content: Object.freeze(content) }))
      }
      let size = yield* meter.message(message)
      if (needsNote(stored)) {
        const edits = resultsOf(stored).filter((part) => annotationsOf(part).edited).length
        size += ADDED_NOTE_TOKENS * Math.max(1, edits)
        if (edits > 0) for (const call of callsOf(before)) size += yield* meter.part(call)
      }
      const sent: Sent = { message, size, position, resultTokens, meter }
      last.set(stored, sent)
      return sent
    })
  }
}
