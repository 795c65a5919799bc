/**
 * Reads a thread's earlier checkpoints. Nothing here takes a lease or writes.
 */
import * as Effect from "effect/Effect"
import type { Frame } from "../../../graph/internal.ts"
import type { HistoryOptions, Step } from "../../Service.ts"
import type { Key, Service as Store } from "../../Store.ts"
import { ThreadNotFoundError } from "../../ThreadError.ts"
import { decodeRunState } from "../log/decode.ts"
import type { CheckpointData, JsonValues } from "../log/format.ts"
import { replay, type Stored } from "../log/replay.ts"
import { spentIn } from "../log/spend.ts"
import type { Spec } from "../spec.ts"
import { headOf, type ReadError, reading } from "./head.ts"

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
    stepOf(stored.id, stored.data, decodeRunState(thread, spec, stored).frame, stored.slots)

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
