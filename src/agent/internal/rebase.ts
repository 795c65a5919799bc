/**
 * Restates what a subgraph did to its history as a write that means the same in its parent's.
 *
 * An id that derives from a message's content is unique only in the history that gave it. The parent may have given it
 * to another message, and a sibling may have removed a message that the subgraph still holds. So a subgraph's writes
 * cannot be replayed as they are, unless they only append.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Equal from "effect/Equal"
import * as Result from "effect/Result"
import type { SubgraphWrites } from "../../graph/internal.ts"
import { idOf } from "./annotations.ts"
import { type Change, merge, place } from "./history.ts"

type History = ReadonlyArray<Prompt.Message>
type Write = ReadonlyArray<Change>

/**
 * Where a message of the subgraph came from: the parent's history, a Send's payload, or a write, in which its id was
 * either derived or chosen by the program. Only a shared or a chosen id means the same to the parent.
 */
type Origin = "shared" | "sent" | "derived" | "chosen"

interface Trace {
  /** The messages that the subgraph started with and that its parent holds too, in order. */
  readonly shared: ReadonlyMap<string, Prompt.Message>
  readonly origins: Map<string, Origin>
}

const idsIn = (write: Write): ReadonlyArray<string> =>
  write.flatMap((change) => ("remove" in change ? [] : (idOf(change) ?? [])))

const onlyAppends = (write: Write): boolean => write.every((change) => !("remove" in change) && !idOf(change))

/** Applies a write, and notes the origin of each message that it adds. */
const follow = (origins: Trace["origins"], history: History, write: Write): Result.Result<History, string> => {
  for (const id of idsIn(write)) if (!origins.has(id)) origins.set(id, "chosen")
  return merge(history, write, new Set(), (id) => origins.set(id, "derived"))
}

const trace = ({ parent, sent = [], start, writes }: SubgraphWrites<History, Write>): Trace => {
  const first = Result.getOrElse(merge(start, sent, new Set()), () => start)
  const held = new Set(idsIn(parent))
  const shared = new Set([...idsIn(start), ...idsIn(sent).filter((id) => held.has(id))])
  const entries = first.map((message) => [idOf(message)!, message] as const)
  const origins = new Map<string, Origin>(entries.map(([id]) => [id, shared.has(id) ? "shared" : "sent"]))
  let history = first
  for (const write of writes) history = Result.getOrUndefined(follow(origins, history, write)) ?? history
  return { shared: new Map(entries.filter(([id]) => shared.has(id))), origins }
}

/** The write that makes the shared messages into `history`. A shared message that has moved is removed and added. */
const difference = ({ origins, shared }: Trace, history: History): Write => {
  const positions = new Map([...shared.keys()].map((id, position) => [id, position]))
  const removed = new Set(shared.keys())
  const changes: Array<Change> = []
  let added: Array<Prompt.Message> = []
  const add = (before?: string) => {
    for (const message of added)
      changes.push(place(message, { as: origins.get(idOf(message)!) === "chosen" ? undefined : "new", before }))
    added = []
  }
  let reached = -1
  for (const message of history) {
    const id = idOf(message)!
    if (origins.get(id) !== "shared" || positions.get(id)! < reached) {
      added.push(message)
      continue
    }
    reached = positions.get(id)!
    removed.delete(id)
    add(id)
    if (!Equal.equals(message, shared.get(id))) changes.push(place(message, { as: "edit" }))
  }
  add()
  return [...[...removed].map((id): Change => ({ remove: id, ifPresent: true })), ...changes]
}

/** A Command's write, change by change. The parent has none of the subgraph's own messages, since its writes are dropped. */
const translate = ({ origins }: Trace, write: Write): Write => {
  const changes = new Map<string | number, Change>()
  for (const [index, change] of write.entries()) {
    const id = "remove" in change ? change.remove : idOf(change)
    const origin = id === undefined ? undefined : origins.get(id)
    if (origin === "sent" || origin === "derived") {
      if ("remove" in change) changes.delete(id!)
      else changes.set(id!, place(change, { as: "new" }))
    } else changes.set(index, origin && "remove" in change ? { ...change, ifPresent: true } : change)
  }
  return [...changes.values()]
}

/** Gives nothing if the writes can stay as they are. */
export const rebase = (subgraph: SubgraphWrites<History, Write>): ReadonlyArray<Write> | undefined => {
  const { commands, end, writes } = subgraph
  if ((commands ?? writes).every(onlyAppends)) return undefined
  const traced = trace(subgraph)
  if (commands === undefined)
    return [
      difference(
        traced,
        end.filter((message) => traced.origins.get(idOf(message)!) !== "sent")
      )
    ]

  // A Command that carries the whole history, as an agent's hand-over does, also carries what that history has lost.
  const write = commands.flat()
  const carried = new Set(idsIn(write))
  const whole = end.length > 0 && idsIn(end).every((id) => carried.has(id))
  const origins = new Map(traced.origins)
  const last = whole ? Result.getOrUndefined(follow(origins, end, write)) : undefined
  return [last ? difference({ ...traced, origins }, last) : translate(traced, write)]
}
