/**
 * Keeps a turn from bringing back a deleted thread. A turn that was cut off is tried again, by its runner or through its
 * unanswered message, and only its request id says that it has begun. That id is deleted with the thread, so whoever takes
 * such a thread's lease for anything but a turn first leaves a record of the id.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Head, StoreError } from "../../threads/Checkpointer.ts"
import { hash, type Host, keyOf, metaOf, parser, printer, reading } from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"

const KIND = "cut-off turn"

const CutOff = Schema.Struct({ at: Schema.Finite })
const print = printer(CutOff)
const parse = parser(CutOff)

/** A hash, since the record outlives a thread whose id may name a person. */
const nameOf = (graph: string, thread: string, requestId: string): string =>
  hash(JSON.stringify([graph, thread, requestId]))

/** The host for the operations that run no turn themselves. */
export const recordingCutOffTurns = (host: Host): Host => {
  const { store } = host
  const { records } = store
  if (records === undefined) return host

  const record = Effect.fnUntraced(function* (head: Head): Effect.fn.Return<void, StoreError> {
    // A thread whose head is damaged can still be deleted.
    const requestId = Option.getOrUndefined(yield* Effect.option(metaOf(head)))?.request?.id
    if (requestId === undefined) return
    const name = nameOf(head.graph, head.id, requestId)
    const version = Option.getOrUndefined(yield* records.get(KIND, name))?.version ?? 0
    yield* records.set(KIND, name, version, print({ at: yield* Clock.currentTimeMillis }))
  })
  const acquire: typeof store.acquire = (key, options) =>
    Effect.tap(store.acquire(key, options), (head) =>
      typeof head !== "string" && head.status === "running" ? record(head) : Effect.void
    )
  return { ...host, store: { ...store, acquire } }
}

/** A message that was sent after the record was made is a new call, which may use the request id again. */
export const refuseIfDeleted = Effect.fnUntraced(function* (
  { spec, store }: Host,
  thread: string,
  requestId: string,
  sentAt: number
): Effect.fn.Return<void, unknown> {
  const record =
    store.records && Option.getOrUndefined(yield* store.records.get(KIND, nameOf(spec.name, thread, requestId)))
  if (record === undefined) return
  const { at } = yield* reading(thread, () => parse(thread, "the record of a turn that was cut off", record.data))
  if (sentAt > at || (yield* store.findRequest(keyOf(spec, thread), requestId)) !== "missing") return
  const detail = "was deleted after this request had been applied"
  return yield* new ThreadConflictError({ thread, reason: "already-applied", detail })
})
