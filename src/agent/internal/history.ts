/**
 * Message ids, and merging a write into a history without reading the messages that are already there.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Hash from "effect/Hash"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { ANNOTATIONS_KEY, annotate, annotationsOf, idOf } from "./annotations.ts"
import { indexOf } from "./historyIndex.ts"

type History = ReadonlyArray<Prompt.Message>

export const withId = <M extends Prompt.Message>(message: M, id: string): M => annotate(message, { id })

/** Leaves out arguments and results, whose key order a store may change. */
const gist = (message: Prompt.Message): string => {
  if (message.role === "system") return message.content
  let text = ""
  for (const part of message.content) {
    text += "text" in part ? part.text : "name" in part ? `${part.name}:${part.id}` : part.type
  }
  return text
}

/** `base`, with a suffix if it is taken. Doubling and halving finds a free one quickly. */
export const freeId = (base: string, taken: (id: string) => boolean): string => {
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

/** The id that it was announced with, or else one from the content, so that a replay gives the same one. */
const freshId = (message: Prompt.Message, taken: (id: string) => boolean): string =>
  freeId(
    annotationsOf(message).announcedAs ?? `${message.role}-${(Hash.string(gist(message)) >>> 0).toString(36)}`,
    taken
  )

/** An item of a write. */
export type Change = Prompt.Message | { readonly remove: string; readonly ifPresent?: true }

/** How a message from a subgraph joins its parent's history. Pending writes are stored, so these names cannot change. */
interface Placement {
  /** A new message never replaces another, and keeps its id only if that is free. An edit is never appended. */
  readonly as?: "new" | "edit" | undefined
  /** The id of the message that it goes before, if that is still there. */
  readonly before?: string | undefined
}

const PLACEMENT_KEY = "stategraphPlacement"

export const place = (message: Prompt.Message, { as, before }: Placement): Prompt.Message =>
  Object.assign({}, message, {
    options: { ...message.options, [PLACEMENT_KEY]: { ...(as && { as }), ...(before !== undefined && { before }) } }
  })

const placementOf = ({ options }: Prompt.Message): Placement | undefined =>
  Predicate.isObject(options[PLACEMENT_KEY]) ? (options[PLACEMENT_KEY] as Placement) : undefined

/**
 * Gives the new history, frozen, or the id of a removal that matches nothing. The changes are frozen already.
 *
 * `removed` gathers the ids that this superstep has removed. A later message may have taken one, and is not the message
 * that a subgraph means by it.
 */
export const merge = (
  history: History,
  changes: ReadonlyArray<Change>,
  removed: Set<string>,
  onDerivedId?: (id: string) => void
): Result.Result<History, string> => {
  if (changes.length === 0) return Result.succeed(history)
  const index = indexOf(history)
  const { messages, positions } = index
  // Kept apart from the index until the whole write is known to be good. A removal leaves `undefined`.
  const written = new Map<number, Prompt.Message | undefined>()
  const added = new Map<string, number>()
  /** For a position, those of the added messages that go before it. */
  const inserted = new Map<number, Array<number>>()
  const named = new Set(changes.map((change) => ("remove" in change ? undefined : idOf(change))))
  const find = (id: string) => {
    const at = added.get(id) ?? positions.get(id)
    return at !== undefined && (!written.has(at) || written.get(at) !== undefined) ? at : undefined
  }
  const findOriginal = (id: string | undefined) => (id === undefined || removed.has(id) ? undefined : find(id))
  let { length } = messages
  let shifted = false
  for (const change of changes) {
    if ("remove" in change) {
      const at = change.ifPresent ? findOriginal(change.remove) : find(change.remove)
      if (at === undefined && change.ifPresent) continue
      if (at === undefined) return Result.fail(change.remove)
      written.set(at, undefined)
      removed.add(change.remove)
      shifted = true
      continue
    }
    const placement = placementOf(change)
    const given = idOf(change)
    if (placement?.as === "edit" && findOriginal(given) === undefined) continue
    const isNew = given === undefined || placement?.as === "new"
    const id =
      given === undefined || (isNew && find(given) !== undefined)
        ? freshId(change, (candidate) => named.has(candidate) || find(candidate) !== undefined)
        : given
    if (isNew) onDerivedId?.(id)
    const at = find(id) ?? length
    const before = at === length ? findOriginal(placement?.before) : undefined
    if (before !== undefined && before < history.length) {
      inserted.set(before, [...(inserted.get(before) ?? []), at])
      shifted = true
    }
    if (at === length) length++
    written.set(at, id === given && placement === undefined ? change : asStored(change, id))
    added.set(id, at)
  }
  if (shifted) {
    const next: Array<Prompt.Message | undefined> = messages.slice()
    for (const [at, message] of written) next[at] = message
    const merged = Object.freeze(arrange(next, inserted))
    index.passTo(merged)
    return Result.succeed(merged)
  }
  for (const [id, at] of added) index.put(at, id, written.get(at)!)
  return Result.succeed(index.describe(Object.freeze(messages.slice())).history)
}

/** Closes the gaps that removals left, and moves the inserted messages to their places. */
const arrange = (
  messages: ReadonlyArray<Prompt.Message | undefined>,
  inserted: ReadonlyMap<number, ReadonlyArray<number>>
): History => {
  if (inserted.size === 0) return messages.filter(Predicate.isNotUndefined)
  const moved = new Set([...inserted.values()].flat())
  return [...messages.keys()]
    .flatMap((at) => (moved.has(at) ? [] : [...(inserted.get(at) ?? []), at]))
    .flatMap((at) => messages[at] ?? [])
}

/** A kept message differs from the written one only in its `options`, which need no encoding. */
export const jsonOfWritten = (written: unknown, kept: unknown, keptJson: Schema.Json): Schema.Json | undefined => {
  const { content, options, role } = written as Prompt.Message
  const isSame = role === (kept as Prompt.Message).role && content === (kept as Prompt.Message).content
  return isSame ? Object.assign({}, keptJson, { options }) : undefined
}

const asStored = (message: Prompt.Message, id: string): Prompt.Message => {
  const named = withId(message, id)
  if (PLACEMENT_KEY in named.options) delete (named.options as Record<string, unknown>)[PLACEMENT_KEY]
  delete (named.options[ANNOTATIONS_KEY] as Record<string, unknown>).announcedAs
  Object.freeze(named.options[ANNOTATIONS_KEY])
  Object.freeze(named.options)
  return Object.freeze(named)
}
