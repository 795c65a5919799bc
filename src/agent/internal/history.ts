/**
 * Message ids, and merging a write into a history without reading the messages that are already there.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Hash from "effect/Hash"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { ANNOTATIONS_KEY, annotate, annotationsOf } from "./annotations.ts"

type History = ReadonlyArray<Prompt.Message>

export const idOf = (message: Prompt.Message): string | undefined => {
  const { id } = annotationsOf(message)
  return typeof id === "string" ? id : undefined
}

export const withId = <M extends Prompt.Message>(message: M, id: string): M => annotate(message, { id })

/** The position of each id in `history`. One index is handed from each history to the next. */
interface Index {
  history: History
  readonly positions: Map<string, number>
}

const indexes = new WeakMap<History, Index>()

/** The index may have moved on to another successor, as after a preview. Only the part that differs is redone. */
const indexOf = (history: History): Index => {
  const index = indexes.get(history) ?? { history: [], positions: new Map<string, number>() }
  const other = index.history
  if (other === history) return index
  let shared = 0
  while (shared < history.length && history[shared] === other[shared]) shared++
  for (let at = shared; at < other.length; at++) index.positions.delete(idOf(other[at]) ?? "")
  for (let at = shared; at < history.length; at++) {
    const id = idOf(history[at])
    if (id !== undefined) index.positions.set(id, at)
  }
  index.history = history
  return index
}

/** Leaves out arguments and results, whose key order a store may change. */
const gist = (message: Prompt.Message): string => {
  if (message.role === "system") return message.content
  let text = ""
  for (const part of message.content) {
    text += "text" in part ? part.text : "name" in part ? `${part.name}:${part.id}` : part.type
  }
  return text
}

/** An id from the content, so that a replay gives the same one. Doubling and halving finds a free suffix quickly. */
const freshId = (message: Prompt.Message, taken: (id: string) => boolean): string => {
  const base = `${message.role}-${(Hash.string(gist(message)) >>> 0).toString(36)}`
  if (!taken(base)) return base
  let used = 1
  let free = 2
  while (taken(`${base}-${free}`)) [used, free] = [free, free * 2]
  while (free - used > 1) {
    const middle = (used + free) >>> 1
    if (taken(`${base}-${middle}`)) used = middle
    else free = middle
  }
  return `${base}-${free}`
}

/** Gives the new history, frozen, or the id of a removal that matches nothing. The changes are frozen already. */
export const merge = (
  history: History,
  changes: ReadonlyArray<Prompt.Message | { readonly remove: string }>
): Result.Result<History, string> => {
  if (changes.length === 0) return Result.succeed(history)
  const index = indexOf(history)
  const next: Array<Prompt.Message | undefined> = [...history]
  // Kept apart from the index until the whole write is known to be good.
  const added = new Map<string, number>()
  const named = new Set(changes.map((change) => ("remove" in change ? undefined : idOf(change))))
  const find = (id: string) => {
    const at = added.get(id) ?? index.positions.get(id)
    return at !== undefined && next[at] !== undefined ? at : undefined
  }
  let removed = false
  for (const change of changes) {
    if ("remove" in change) {
      const at = find(change.remove)
      if (at === undefined) return Result.fail(change.remove)
      next[at] = undefined
      removed = true
      continue
    }
    const given = idOf(change)
    const id = given ?? freshId(change, (candidate) => named.has(candidate) || find(candidate) !== undefined)
    const at = find(id) ?? next.length
    next[at] = given === undefined ? frozenWithId(change, id) : change
    added.set(id, at)
  }
  const merged = Object.freeze(removed ? next.filter(Predicate.isNotUndefined) : (next as History))
  if (!removed) {
    for (const [id, at] of added) index.positions.set(id, at)
    index.history = merged
  }
  indexes.set(merged, index)
  return Result.succeed(merged)
}

const frozenWithId = (message: Prompt.Message, id: string): Prompt.Message => {
  const named = withId(message, id)
  Object.freeze(named.options[ANNOTATIONS_KEY])
  Object.freeze(named.options)
  return Object.freeze(named)
}
