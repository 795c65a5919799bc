/**
 * What is known of a history. One index is handed from each history to the next, so that a turn looks only at the
 * messages that are new.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Hash from "effect/Hash"
import { idOf } from "./annotations.ts"
import { groupByRound, withMissingResults } from "./rounds.ts"

type History = ReadonlyArray<Prompt.Message>

/** By history, and by first message for a history that a thread has loaded again. */
const indexes = new WeakMap<History | Prompt.Message, HistoryIndex>()

/** It leaves out ids and annotations, which a parent graph may change, and does not depend on the order of keys. */
const contentHash = ({ content, role }: Prompt.Message): number => {
  if (typeof content === "string") return Hash.string(content)
  let hash = Hash.string(role)
  for (const part of content) {
    const value =
      "text" in part ? part.text : "params" in part ? part.params : "result" in part ? part.result : part.type
    hash = mix(hash, Hash.hash(part.type === "file" && !(part.data instanceof URL) ? part.data : value))
  }
  return hash
}

const mix = (hash: number, more: number): number => Math.imul(hash, 0x01000193) ^ more

export class HistoryIndex {
  history: History = []
  /** The same messages, in an array that is not frozen and so is much faster to read and copy. */
  readonly messages: Array<Prompt.Message> = []
  /** The position of each id. */
  readonly positions = new Map<string, number>()
  /** No call among this many messages lacked its result when they were last checked. */
  private answered = 0
  /** The first `grouped` messages, by round. */
  private readonly groups: Array<History> = []
  private grouped = 0
  /** Copies of the first messages, whose lists of parts are not frozen. */
  private readonly copies: Array<Prompt.Message> = []
  /** For each of the first messages, the digest of the history up to it. */
  private readonly digests: Array<number> = []

  /** Says that `messages` now are those of this history. */
  describe(history: History): this {
    this.history = history
    // Every run starts from the same empty history.
    if (history.length > 0) indexes.set(history, this).set(history[0], this)
    return this
  }

  /** Offers the index to a history that has some of its messages. */
  passTo(history: History): void {
    indexes.set(history, this)
  }

  /** Replaces a message that has this id, or adds one at the end. */
  put(at: number, id: string, message: Prompt.Message): void {
    this.forgetFrom(at)
    this.messages[at] = message
    this.positions.set(id, at)
  }

  /** Redoes what follows the first `shared` messages. */
  moveTo(history: History, shared: number): this {
    this.forgetFrom(shared)
    for (const message of this.messages.splice(shared)) this.positions.delete(idOf(message) ?? "")
    for (let at = shared; at < history.length; at++) {
      const id = idOf(history[at])
      if (id !== undefined) this.positions.set(id, at)
      this.messages.push(history[at])
    }
    return this.describe(history)
  }

  /** As `groupByRound`. The groups are frozen, since later calls give them again. */
  byRound(): ReadonlyArray<History> {
    // The last round may have got more results.
    this.grouped -= this.groups.pop()?.length ?? 0
    for (const group of groupByRound(this.messages.slice(this.grouped))) this.groups.push(Object.freeze(group))
    this.grouped = this.messages.length
    return this.groups.slice()
  }

  /**
   * The history after `opening`, to send to a model. `effect/ai` and its clients loop over all of it on every call, which
   * takes three times as long in frozen arrays.
   */
  thawedAfter(opening: History): History {
    for (const message of this.messages.slice(this.copies.length))
      this.copies.push(
        message.role === "system"
          ? message
          : (Object.assign({}, message, { content: [...message.content] }) as Prompt.Message)
      )
    return opening.concat(this.copies)
  }

  /** As `withMissingResults`. */
  withMissingResults(): History {
    const { messages } = this
    let from = Math.max(0, this.answered - 1)
    while (from > 0 && messages[from].role === "tool") from--
    const rest = messages.slice(from)
    const completed = withMissingResults(rest)
    if (completed !== rest) return messages.slice(0, from).concat(completed)
    this.answered = messages.length
    return this.history
  }

  /** A number that changes when one of the first `length` messages does. */
  digestOf(length: number): number {
    const { digests, messages } = this
    while (digests.length < length) digests.push(mix(digests.at(-1) ?? 1, contentHash(messages[digests.length])))
    return digests[length - 1] ?? 1
  }

  private forgetFrom(at: number): void {
    if (this.digests.length > at) this.digests.length = at
    this.answered = Math.min(this.answered, at)
    if (this.copies.length > at) this.copies.length = at
    while (this.grouped > at) this.grouped -= this.groups.pop()!.length
  }
}

/**
 * The index may have moved on to another successor, as after a preview. Only the part that differs is redone, unless
 * that is most of it: then two runs have parted ways, and each gets its own.
 */
export const indexOf = (history: History): HistoryIndex => {
  const known = indexes.get(history) ?? indexes.get(history[0])
  if (known === undefined) return new HistoryIndex().moveTo(history, 0)
  if (known.history === history && Object.isFrozen(history)) return known
  const { messages } = known
  let shared = 0
  while (shared < messages.length && Object.is(messages[shared], history[shared])) shared++
  return 2 * shared > messages.length ? known.moveTo(history, shared) : new HistoryIndex().moveTo(history, 0)
}
