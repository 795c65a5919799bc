/**
 * Reads threads. Nothing here takes a lease or writes.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Checkpoint } from "../../graph/Checkpoint.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import { checkpointOf } from "../../graph/internal/checkpoint.ts"
import type { Frame, Saved } from "../../graph/internal/frame.ts"
import { type Head, type Key, type Service as Store, StoreError } from "../Checkpointer.ts"
import type { HistoryOptions, Snapshot, Step, Summary } from "../Thread.ts"
import { ThreadMismatchError, ThreadNotFoundError } from "../ThreadError.ts"
import { decodeSaved } from "./decode.ts"
import { type CheckpointData, damaged, type JsonValues, type MetaData, parseMeta } from "./format.ts"
import { replay, type Stored } from "./replay.ts"
import type { Spec } from "./spec.ts"
import { spentIn } from "./spend.ts"

export type ReadError = StoreError | ThreadMismatchError | ThreadNotFoundError

const MAX_ID_LENGTH = 255

/** Refuses text that a database would change or reject. */
export const checkId = (field: string, id: unknown): Effect.Effect<void, InvalidInputError> =>
  typeof id === "string" && id.length > 0 && id.length <= MAX_ID_LENGTH && id.isWellFormed() && !id.includes("\0")
    ? Effect.void
    : Effect.fail(
        new InvalidInputError({
          field,
          message: `A ${field} must be 1 to ${MAX_ID_LENGTH} characters of well-formed text without NUL`
        })
      )

/** Runs a replay or a decoder, which throw. */
export const reading = <A>(thread: string, read: () => A): Effect.Effect<A, StoreError | ThreadMismatchError> =>
  Effect.try({
    try: read,
    catch: (error) =>
      error instanceof StoreError || error instanceof ThreadMismatchError ? error : damaged(thread, String(error))
  })

export interface Replayed {
  readonly head: Head
  readonly meta: MetaData
  readonly stored: Stored
}

/** The newest checkpoint of a thread that has a status, with the progress since. */
export const replayHead = (store: Store, head: Head): Effect.Effect<Replayed, StoreError | ThreadMismatchError> =>
  Effect.flatMap(store.read(head), (entries) =>
    reading(head.id, () => {
      const meta = parseMeta(head.id, "its head", head.meta)
      const stored = replay(head.id, entries, { progress: true })
      if (stored === undefined) throw damaged(head.id, "it has no checkpoint")
      if (entries.at(-1)!.seq < meta.last) throw damaged(head.id, `entry ${meta.last} is missing`)
      spentIn(stored.slots)
      return { head, meta, stored }
    })
  )

export const headOf = (store: Store, key: Key): Effect.Effect<Head, StoreError | ThreadNotFoundError> =>
  Effect.flatMap(store.head(key), (head) =>
    Option.isSome(head) && head.value.status !== undefined
      ? Effect.succeed(head.value)
      : Effect.fail(new ThreadNotFoundError({ thread: key.id }))
  )

/** Reads without a lease. If a turn began or ended meanwhile, the head no longer describes the log, so it reads again. */
export const peek = (store: Store, key: Key): Effect.Effect<Replayed, ReadError> =>
  Effect.gen(function* () {
    for (let head = yield* headOf(store, key); ;) {
      const replayed = yield* Effect.exit(replayHead(store, head))
      const now = yield* headOf(store, key)
      if (now.status === head.status && now.meta === head.meta) return yield* replayed
      head = now
    }
  })

export interface Loaded extends Replayed {
  readonly saved: Saved
  readonly checkpoint: Checkpoint
}

export const decode = (spec: Spec, replayed: Replayed): Effect.Effect<Loaded, StoreError | ThreadMismatchError> =>
  reading(replayed.head.id, () => {
    const saved = decodeSaved(replayed.head.id, spec, replayed.stored)
    return { ...replayed, saved, checkpoint: checkpointOf(spec.definition, saved) }
  })

/** It is running, and its lease has run out or was given up. */
export const isOrphaned = ({ leasedUntil = 0, status }: Head, now: number): boolean =>
  status === "running" && leasedUntil <= now

export const summaryOf = ({ id, status, updatedAt }: Head): Summary => ({ id, status: status!, updatedAt })

export const snapshotOf = ({ checkpoint, head, meta, stored }: Loaded): Snapshot => {
  const { breakpoints, next, questions, state, step } = checkpoint
  const error = meta.error && { tag: meta.error.tag, message: meta.error.message }
  return {
    ...summaryOf(head),
    checkpointId: stored.id,
    step,
    state,
    next,
    questions,
    breakpoints,
    spent: spentIn(stored.slots),
    error
  }
}

export const stepOf = (
  checkpointId: number,
  { at, parent, ran, source, took = 0 }: CheckpointData,
  frame: Frame,
  slots: JsonValues
): Step => ({
  checkpointId,
  parentId: parent,
  source,
  at,
  took,
  ran: ran.flatMap(({ node, tasks = 1 }) => Array.from({ length: tasks }, () => node)),
  step: frame.step,
  state: frame.state,
  next: frame.tasks.map((task) => task.node),
  spent: spentIn(slots)
})

/** Turns a replayed checkpoint into what the caller wants of it, before the replay moves on. It may throw. */
export type Render<A> = (stored: Stored) => A

export const renderStep =
  (spec: Spec, thread: string): Render<Step> =>
  (stored) =>
    stepOf(stored.id, stored.data, decodeSaved(thread, spec, stored).frame, stored.slots)

const isCheckpoint = ({ kind }: { readonly kind: string }): boolean => kind === "full" || kind === "delta"

/** Up to `limit` checkpoints that end at or below `to` and need no other full one, oldest first. */
const stretch = <A>(store: Store, key: Key, to: number | undefined, limit: number, render: Render<A>) =>
  Effect.flatMap(store.read(key, { from: to, to }), (entries) =>
    reading(key.id, () => {
      const first = entries.filter(isCheckpoint).slice(-limit)[0]?.seq
      const found: Array<{ readonly id: number; readonly parent: number | undefined; readonly value: A }> = []
      replay(key.id, entries, {
        visit: (stored) => {
          if (stored.id >= first) found.push({ id: stored.id, parent: stored.data.parent, value: render(stored) })
        }
      })
      return found
    })
  )

export const checkpointAt = <A>(
  store: Store,
  key: Key,
  checkpointId: number,
  render: Render<A>
): Effect.Effect<A, ReadError> => {
  const missing = Effect.fail(
    new ThreadNotFoundError({ thread: key.id, checkpointId: Number.isFinite(checkpointId) ? checkpointId : 0 })
  )
  if (!Number.isSafeInteger(checkpointId)) return missing
  return Effect.flatMap(stretch(store, key, checkpointId, 1, render), ([found]) =>
    found?.id === checkpointId ? Effect.succeed(found.value) : missing
  )
}

/** A page of history, newest first. A delta's parent is the checkpoint before it, so only a full one can branch off. */
export const history = Effect.fnUntraced(function* <A>(
  store: Store,
  key: Key,
  { before, branches, limit }: HistoryOptions & { readonly limit: number },
  render: Render<A>
): Effect.fn.Return<ReadonlyArray<A>, ReadError> {
  yield* headOf(store, key)
  const page: Array<A> = []
  let to: number | undefined
  if (before !== undefined) {
    const parent = yield* checkpointAt(store, key, before, ({ data }) => data.parent)
    to = branches ? before - 1 : (parent ?? 0)
  }
  while (page.length < limit && to !== 0) {
    const found = yield* stretch(store, key, to, limit - page.length, render)
    // The rest has been pruned.
    if (found.length === 0 || (!branches && to !== undefined && found.at(-1)!.id !== to)) break
    for (const { value } of found.toReversed()) page.push(value)
    to = branches ? found[0].id - 1 : (found[0].parent ?? 0)
  }
  return page
})

/** The checkpoints above `after` and up to `to`, oldest first. */
export const between = <A>(
  store: Store,
  key: Key,
  after: number,
  to: number,
  render: Render<A>
): Effect.Effect<ReadonlyArray<A>, ReadError> =>
  Effect.flatMap(store.read(key, { from: after + 1, to }), (entries) =>
    reading(key.id, () => {
      const found: Array<A> = []
      replay(key.id, entries, {
        visit: (stored) => {
          if (stored.id > after) found.push(render(stored))
        }
      })
      return found
    })
  )
