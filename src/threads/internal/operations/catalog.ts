/**
 * Reads and sets metadata, and lists threads. None of it needs a lease.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import type { ListOptions, Summary } from "../../Service.ts"
import type { Metadata } from "../../Store.ts"
import { ThreadNotFoundError } from "../../ThreadError.ts"
import { abilityOf } from "../abilities.ts"
import type { Host } from "../host.ts"
import { checkChanges, checkMetadata, MOST_KEYS, otherMetadata } from "../metadata.ts"
import { checkId, summaryOf } from "../read/head.ts"
import { keyOf } from "../spec.ts"

export const readMetadata = Effect.fnUntraced(function* (
  { spec, store }: Host,
  id: string
): Effect.fn.Return<Metadata, unknown> {
  yield* abilityOf(store, "catalog", "Metadata")
  const key = keyOf(spec, id)
  const first = Option.getOrUndefined(yield* store.head(key))
  if (first?.status !== undefined) return first.metadata ?? {}
  // A thread that only a message has made so far has an owner too. The message may start it between these reads.
  const hasItems = first !== undefined && store.inbox !== undefined && (yield* store.inbox.items(key)).length > 0
  const head = first && Option.getOrUndefined(yield* store.head(key))
  if (head === undefined || !(hasItems || head.status)) return yield* new ThreadNotFoundError({ thread: id })
  return head.metadata ?? {}
})

export const setMetadata = Effect.fnUntraced(function* (
  { spec, store }: Host,
  id: string,
  changes: unknown,
  ifMetadata?: Metadata
): Effect.fn.Return<Metadata, unknown> {
  const catalog = yield* abilityOf(store, "catalog", "Metadata")
  const metadata = yield* catalog.setMetadata(keyOf(spec, id), yield* checkChanges(changes), MOST_KEYS, ifMetadata)
  if (metadata === "missing") return yield* ifMetadata ? otherMetadata(id) : new ThreadNotFoundError({ thread: id })
  if (metadata !== "full") return metadata
  const message = `Thread "${id}" would have more than ${MOST_KEYS} keys of metadata. Nothing was changed`
  return yield* new InvalidInputError({ field: "metadata", message })
})

const checkPlace = ({ after, before, order = "id" }: ListOptions): Effect.Effect<void, InvalidInputError> => {
  const refuse = (field: string, message: string) => Effect.fail(new InvalidInputError({ field, message }))
  if (order !== "id" && order !== "updated") return refuse("order", 'The order must be "id" or "updated"')
  if (order === "id") {
    if (before !== undefined) return refuse("before", "In the order of ids, the next page is `after` the last id")
    return after === undefined ? Effect.void : checkId("thread id", after)
  }
  if (after !== undefined) return refuse("after", "By recency, the next page is `before` the last thread")
  if (before === undefined) return Effect.void
  return Number.isFinite(before?.updatedAt)
    ? checkId("thread id", before.id)
    : refuse("before", "`before` needs the `updatedAt` and the `id` of the last thread of the page before")
}

export const list = Effect.fnUntraced(function* (
  { spec: { name: graph }, store }: Host,
  options: ListOptions,
  limit: number
): Effect.fn.Return<ReadonlyArray<Summary>, unknown> {
  const { after, before, order: by = "id", status } = options
  yield* checkPlace(options)
  const where = yield* checkMetadata("where", options.where)
  if (where === undefined && by === "id") return (yield* store.list({ graph, status, after, limit })).map(summaryOf)
  const catalog = yield* abilityOf(store, "catalog", "Listing by metadata or by recency")
  const order = by === "id" ? { by, after } : { by, before }
  return (yield* catalog.find({ graph, where: where ?? {}, status, order, limit })).map(summaryOf)
})
