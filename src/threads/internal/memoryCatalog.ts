/**
 * The metadata of the store in memory. It has no index, so finding threads looks at all those of the graph.
 */
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { Catalog, Head, Key, Metadata, RecencyCursor } from "../Store.ts"
import { changed, matches } from "./metadata.ts"

export interface Labelled {
  readonly head: Pick<Head, "id" | "status" | "updatedAt"> & {
    leasedUntil: number | undefined
    metadata?: Metadata | undefined
  }
  owner: string | undefined
  readonly mailbox: { readonly items: ReadonlyArray<unknown> }
}

const isBlank = ({ head, mailbox }: Labelled): boolean => head.status === undefined && mailbox.items.length === 0

const isLeased = ({ head }: Labelled, now: number): boolean => (head.leasedUntil ?? -Infinity) > now

/** Whether a caller who may make the thread gets to say what its metadata is. */
export const isUnclaimed = (thread: Labelled, now: number): boolean =>
  isBlank(thread) && !(thread.head.metadata && isLeased(thread, now))

const put = ({ head }: Labelled, metadata: Metadata | undefined): void => {
  if (metadata) head.metadata = Object.freeze(metadata)
  else delete head.metadata
}

export const claim = (thread: Labelled, metadata: Metadata | undefined, now: number): void => {
  if (!(metadata ?? thread.head.metadata) || !isUnclaimed(thread, now)) return
  put(thread, changed(metadata))
  if (!isLeased(thread, now)) thread.owner = thread.head.leasedUntil = undefined
}

const byId = (a: RecencyCursor, b: RecencyCursor): number => Order.String(a.id, b.id)
const byRecency = (a: RecencyCursor, b: RecencyCursor): number => b.updatedAt - a.updatedAt || byId(b, a)

export const makeMemoryCatalog = <T extends Labelled>(
  find: (key: Key) => T | undefined,
  all: (graph: string) => Iterable<T>,
  headOf: (thread: T) => Head
): Catalog => ({
  setMetadata: (key, changes, limit, ifMetadata) =>
    Effect.sync(() => {
      const thread = find(key)
      if (thread === undefined || isBlank(thread) || !matches(thread.head.metadata, ifMetadata)) return "missing"
      const metadata = changed(thread.head.metadata, changes)
      if (Object.keys(metadata ?? {}).length > limit) return "full"
      put(thread, metadata)
      return metadata ?? {}
    }),

  find: ({ graph, limit, order, status, where }) =>
    Effect.sync(() => {
      const hasStatus = ({ head }: T) =>
        status === "or none" || (status === undefined ? head.status !== undefined : head.status === status)
      const isLater = ({ head }: T) =>
        order.by === "id" ? head.id > (order.after ?? "") : !order.before || byRecency(head, order.before) > 0
      const compare = order.by === "id" ? byId : byRecency
      return [...all(graph)]
        .filter((thread) => hasStatus(thread) && isLater(thread) && matches(thread.head.metadata, where))
        .sort((a, b) => compare(a.head, b.head))
        .slice(0, limit)
        .map(headOf)
    })
})
