/**
 * Reads part of a thread's log, with the large values that it holds.
 */
import * as Effect from "effect/Effect"
import { type Key, type Service as Store, StoreError } from "../../Store.ts"
import { ThreadMismatchError } from "../../ThreadError.ts"
import { blobIdsOf, type Log, textOfBlob } from "../log/entry.ts"
import { damaged } from "../log/envelope.ts"

/** Runs a replay or a decoder, which throw. */
export const reading = <A>(thread: string, read: () => A): Effect.Effect<A, StoreError | ThreadMismatchError> =>
  Effect.try({
    try: read,
    catch: (error) =>
      error instanceof StoreError || error instanceof ThreadMismatchError ? error : damaged(thread, String(error))
  })

const MOST_READS = 10

export const readLog = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  range?: Parameters<Store["read"]>[1]
): Effect.fn.Return<Log, StoreError | ThreadMismatchError> {
  let entries = yield* store.read(key, range)
  for (let reads = 0; reads < MOST_READS; reads++) {
    const ids = [...new Set(entries.flatMap(blobIdsOf))]
    if (ids.length === 0) return { entries, blobs: new Map() }
    if (store.readBlobs === undefined) {
      const message = `Thread "${key.id}" holds large values, and this store has no readBlobs to read them with`
      return yield* new StoreError({ reason: "unavailable", permanent: true, message })
    }
    const found = yield* store.readBlobs(key, ids)
    const blobs = yield* reading(key.id, () => new Map(found.map((blob) => [blob.id, textOfBlob(key.id, blob)])))
    const missing = new Set(ids.filter((id) => !blobs.has(id)))
    if (missing.size === 0) return { entries, blobs }
    // A prune or a delete may have come between the two reads. A missing blob is damage only if the log still names it.
    entries = yield* store.read(key, range)
    const lost = entries.flatMap(blobIdsOf).find((id) => missing.has(id))
    if (lost !== undefined) return yield* damaged(key.id, `the large value ${lost} is missing`)
  }
  const message = `Thread "${key.id}" was pruned during each of ${MOST_READS} attempts to read it`
  return yield* new StoreError({ reason: "unavailable", message })
})
