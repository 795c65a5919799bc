/**
 * The messages that a window chooses from: the stored history, or what a `trim` hook made of it.
 */
import type * as Prompt from "effect/ai/Prompt"
import { identity } from "effect/Function"
import type { History } from "../../Messages.ts"
import { idOf } from "../annotations.ts"
import { indexOf } from "../historyIndex.ts"

export interface Source {
  readonly messages: History
  /** The system messages with which it opens. They are always sent. */
  readonly opening: History
  /** The stored position of the message at an index. It rises with the index. */
  readonly positionOf: (index: number) => number
  /** The index of the first message at or after a stored position. */
  readonly indexFrom: (position: number) => number
  readonly at: (position: number) => Prompt.Message | undefined
}

/** Working with stored positions keeps a summary valid under a hook whose choice slides along the history. */
export const sourceOf = (history: History, chosen: History): Source => {
  const opening: Array<Prompt.Message> = []
  while (chosen[opening.length]?.role === "system") opening.push(chosen[opening.length])
  if (chosen === history)
    return { messages: history, opening, positionOf: identity, indexFrom: identity, at: (at) => history[at] }

  const stored = indexOf(history).positions
  const positions = chosen.map(() => 0)
  // A message that the hook made or moved counts as standing just before the next one.
  for (let index = chosen.length - 1, next = history.length; index >= 0; index--)
    next = positions[index] = Math.min(stored.get(idOf(chosen[index]) ?? "") ?? next, next - 1)
  return {
    messages: chosen,
    opening,
    positionOf: (index) => positions[index] ?? history.length,
    indexFrom: (position) => positions.findLastIndex((at) => at < position) + 1,
    at: (position) => chosen[positions.indexOf(position)]
  }
}
