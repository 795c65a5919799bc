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

export const readLog = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  range?: Parameters<Store["read"]>[1]
): Effect.fn.Return<Log, StoreError | ThreadMismatchError> {
  const entries = yield* store.read(key, range)
  const ids = [...new Set(entries.flatMap(blobIdsOf))]
  if (ids.length === 0) return { entries, blobs: new Map() }
  if (store.readBlobs === undefined) {
    const message = `Thread "${key.id}" holds large values, and this store has no readBlobs to read them with`
    return yield* new StoreError({ reason: "unavailable", permanent: true, message })
  }
  const blobs = yield* store.readBlobs(key, ids)
  return yield* reading(key.id, () => ({
    entries,
    blobs: new Map(blobs.map((blob) => [blob.id, textOfBlob(key.id, blob)]))
  }))
})
