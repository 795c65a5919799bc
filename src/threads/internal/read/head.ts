/**
 * Reads where a thread stands. Nothing here takes a lease or writes.
 */
import * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type { Checkpoint } from "../../../graph/Checkpoint.ts"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import { checkpointOf, partialStateOf, type RunState } from "../../../graph/internal.ts"
import type { Snapshot, Summary } from "../../Service.ts"
import { type Head, type Key, type Service as Store, StoreError } from "../../Store.ts"
import { type ThreadMismatchError, ThreadNotFoundError } from "../../ThreadError.ts"
import { decodeContext, migrateContext } from "../log/context.ts"
import { decodeRunState } from "../log/decode.ts"
import { damaged } from "../log/envelope.ts"
import { type MetaData, parseMeta, type TurnData } from "../log/format.ts"
import { replay, type Stored } from "../log/replay.ts"
import { spentByPathIn, spentIn } from "../log/spend.ts"
import { keyOf, type Spec } from "../spec.ts"
import { copyStored, stampOf, type ThreadCache } from "./cache.ts"
import { reading, readLog } from "./log.ts"
import { checkpointsOfSnapshots } from "./position.ts"
import { failureOf } from "./steps.ts"

export type ReadError = StoreError | ThreadMismatchError | ThreadNotFoundError

const MAX_ID_LENGTH = 255

const MOST_READS = 100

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

export const metaOf = (head: Head): Effect.Effect<MetaData, StoreError | ThreadMismatchError> =>
  reading(head.id, () => parseMeta(head.id, "its head", head.meta))

/** Says whether the latest lease is the one that wrote the head. The first release did not note its leases there. */
export const isNamedInHead = ({ epoch }: Head, meta: MetaData): boolean => (meta.epoch ?? epoch) === epoch

export interface Replayed {
  readonly head: Head
  readonly meta: MetaData
  readonly stored: Stored
}

/** The newest checkpoint of a thread that has a status, with the progress since. */
export const replayHead = (store: Store, head: Head): Effect.Effect<Replayed, StoreError | ThreadMismatchError> =>
  Effect.flatMap(readLog(store, head), (log) =>
    reading(head.id, () => {
      const meta = parseMeta(head.id, "its head", head.meta)
      const stored = replay(head.id, log, { notes: "latest" })
      if (stored === undefined) throw damaged(head.id, "it has no checkpoint")
      if (log.entries.at(-1)!.seq < meta.last) throw damaged(head.id, `entry ${meta.last} is missing`)
      spentIn(stored.slots)
      return { head, meta, stored }
    })
  )

/** As `replayHead`, for the turn that `head` was granted to. The turn may change what it gets. */
export const replayLeased = (store: Store, cache: ThreadCache, head: Head): ReturnType<typeof replayHead> =>
  Effect.flatMap(metaOf(head), (meta) => {
    const stored = cache.take(stampOf(head, meta))
    return stored ? Effect.succeed({ head, meta, stored }) : replayHead(store, head)
  })

const replayCached = (store: Store, cache: ThreadCache, head: Head): ReturnType<typeof replayHead> =>
  Effect.flatMap(metaOf(head), (meta) => {
    // Under a lease the log may change without a new epoch.
    if (head.leasedUntil !== undefined) return replayHead(store, head)
    const stamp = stampOf(head, meta)
    const stored = cache.get(stamp)
    if (stored) return Effect.succeed({ head, meta, stored })
    return Effect.tap(replayHead(store, head), (read) => Effect.sync(() => cache.put(stamp, copyStored(read.stored))))
  })

export const headOf = (store: Store, key: Key): Effect.Effect<Head, StoreError | ThreadNotFoundError> =>
  Effect.flatMap(store.head(key), (head) =>
    Option.isSome(head) && head.value.status !== undefined
      ? Effect.succeed(head.value)
      : Effect.fail(new ThreadNotFoundError({ thread: key.id }))
  )

/** Reads without a lease. If a turn began or ended meanwhile, the head no longer describes the log, so it reads again. */
export const readUnleased = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  cache?: ThreadCache
): Effect.fn.Return<Replayed, ReadError> {
  let head = yield* headOf(store, key)
  for (let reads = 0; reads < MOST_READS; reads++) {
    const replayed = yield* Effect.exit(cache ? replayCached(store, cache, head) : replayHead(store, head))
    const now = yield* headOf(store, key)
    if (now.status === head.status && now.meta === head.meta) return yield* replayed
    head = now
  }
  const message = `Thread "${key.id}" began or ended a turn during each of ${MOST_READS} attempts to read it`
  return yield* new StoreError({ reason: "unavailable", message })
})

export interface Loaded extends Replayed {
  readonly runState: RunState
  readonly checkpoint: Checkpoint
}

export const decode = (spec: Spec, replayed: Replayed): Effect.Effect<Loaded, StoreError | ThreadMismatchError> =>
  reading(replayed.head.id, () => {
    const runState = decodeRunState(replayed.head.id, spec, replayed.stored)
    return { ...replayed, runState, checkpoint: checkpointOf(spec.definition, runState) }
  })

/** Merges the writes that a run which was cut short has stored. It is the one way of reading that runs reducers. */
export const withPartialState = (
  { definition }: Spec,
  services: Context.Context<never>,
  loaded: Loaded
): Effect.Effect<Loaded> => {
  if (!loaded.stored.hasUnmergedWrites) return Effect.succeed(loaded)
  const { frame } = loaded.runState
  return Effect.map(Effect.provideContext(partialStateOf(definition, frame), services), (partialState) => {
    const runState = { ...loaded.runState, frame: { ...frame, partialState: partialState ?? frame.partialState } }
    return { ...loaded, runState, checkpoint: checkpointOf(definition, runState) }
  })
}

interface Reader {
  readonly cache: ThreadCache
  readonly services: Context.Context<never>
  readonly spec: Spec
  readonly store: Store
}

/** A turn that has died twice in one place may have a reducer that kills its process, which nothing but a turn should run. */
export const mayKill = ({ takeovers }: TurnData): boolean => (takeovers?.count ?? 0) > 1

/** Reads a thread for a caller. A live owner is about to merge its tasks' writes itself. */
export const readThread = Effect.fnUntraced(function* (
  { cache, services, spec, store }: Reader,
  id: string
): Effect.fn.Return<Loaded, ReadError> {
  const loaded = yield* decode(spec, yield* readUnleased(store, keyOf(spec, id), cache))
  const isOwned = loaded.head.status === "running" && !isOrphaned(loaded.head, yield* Clock.currentTimeMillis)
  return isOwned || mayKill(loaded.meta) ? loaded : yield* withPartialState(spec, services, loaded)
})

/** It is running, and its lease has run out or was given up. */
export const isOrphaned = ({ leasedUntil = 0, status }: Head, now: number): boolean =>
  status === "running" && leasedUntil <= now

export const summaryOf = ({ id, metadata, status, updatedAt }: Head): Summary => ({
  id,
  status: status!,
  updatedAt,
  ...(metadata && { metadata })
})

/** The thread's context as JSON of today's Schema. */
export const contextOf = (spec: Spec, { context, version }: Stored): Schema.Json | undefined =>
  migrateContext(spec, version, context)

/** It throws if the context no longer fits its Schema. */
export const snapshotOf = (spec: Spec, { checkpoint, head, meta, stored }: Loaded): Snapshot => {
  const context = contextOf(spec, stored)
  const { breakpoints, next, questions, state, step, waits } = checkpoint
  const error = meta.error && failureOf(meta.error)
  const spentByPath = spentByPathIn(stored.slots)
  const snapshot = {
    ...summaryOf(head),
    checkpointId: stored.id,
    step,
    state,
    next,
    questions,
    breakpoints,
    waits,
    ...(context !== undefined && { context: decodeContext(head.id, spec, context) }),
    spent: spentIn(stored.slots),
    ...(spentByPath.length > 0 && { spentByPath }),
    error
  }
  checkpointsOfSnapshots.set(snapshot, checkpoint)
  return snapshot
}
