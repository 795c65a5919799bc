/**
 * Reads a thread's earlier checkpoints. Nothing here takes a lease or writes.
 */
import * as Effect from "effect/Effect"
import type { HistoryOptions } from "../../Service.ts"
import type { Key, Service as Store } from "../../Store.ts"
import { ThreadNotFoundError } from "../../ThreadError.ts"
import type { Log } from "../log/entry.ts"
import { isCheckpoint, type Moment, replay, type ReplayOptions, type Stored } from "../log/replay.ts"
import { headOf, type ReadError } from "./head.ts"
import { reading, readLog } from "./log.ts"

/** Turns a replayed moment into what the caller wants of it, before the replay moves on. It may throw. */
export type Render<A> = (stored: Stored, moment: Moment) => A

const isWithinSuperstep = ({ address, answered, failure }: Moment): boolean =>
  (address ?? answered ?? failure) !== undefined

const collect = <A>(
  thread: string,
  log: Log,
  notes: ReplayOptions["notes"],
  wanted: (moment: Moment) => boolean,
  render: Render<A>
): Array<A> => {
  const found: Array<A> = []
  replay(thread, log, { notes, visit: (stored, moment) => wanted(moment) && found.push(render(stored, moment)) })
  return found
}

/** One moment, which may lie within a superstep. */
export const checkpointAt = Effect.fnUntraced(function* <A>(
  store: Store,
  key: Key,
  checkpointId: number,
  render: Render<A>
): Effect.fn.Return<A, ReadError> {
  const missing = new ThreadNotFoundError({
    thread: key.id,
    checkpointId: Number.isFinite(checkpointId) ? checkpointId : 0
  })
  if (!Number.isSafeInteger(checkpointId)) return yield* missing
  const log = yield* readLog(store, key, { from: checkpointId, to: checkpointId })
  const notes = log.entries.at(-1)?.kind === "note" ? "latest" : "none"
  const found = yield* reading(key.id, () => collect(key.id, log, notes, ({ id }) => id === checkpointId, render))
  return found.length > 0 ? found[0] : yield* missing
})

/** A page of history, newest first. It is read in stretches that each start at a full entry. */
export const history = Effect.fnUntraced(function* <A>(
  store: Store,
  key: Key,
  { before, branches, inner, limit, tasks }: HistoryOptions & { readonly limit: number },
  render: Render<A>
): Effect.fn.Return<ReadonlyArray<A>, ReadError> {
  /** Where the history goes on below a moment: at a fork's parent, and otherwise at the entry before. */
  const below = ({ id, parent, source }: Moment): number => (source === "fork" && !branches ? (parent ?? 0) : id - 1)
  const notes = inner || tasks ? "all" : "none"

  yield* headOf(store, key)
  const page: Array<A> = []
  let to = before === undefined ? undefined : yield* checkpointAt(store, key, before, (_, moment) => below(moment))
  while (page.length < limit && to !== 0) {
    const log: Log = yield* readLog(store, key, { from: to, to })
    const first = log.entries.find(isCheckpoint)
    // The rest has been pruned.
    if (first === undefined) break
    const found = yield* reading(key.id, () => {
      const ids = inner
        ? collect(
            key.id,
            log,
            notes,
            () => true,
            (_, { id }) => id
          )
        : log.entries.filter(isCheckpoint).map(({ seq }) => seq)
      const from = ids.slice(page.length - limit)[0]
      const wanted = (moment: Moment) => moment.id >= from && (inner || !isWithinSuperstep(moment))
      return collect(key.id, log, notes, wanted, (stored, moment) => ({ moment, value: render(stored, moment) }))
    })
    for (const { value } of found.toReversed()) page.push(value)
    to = found[0]?.moment.id === first.seq ? below(found[0].moment) : first.seq - 1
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
  Effect.flatMap(readLog(store, key, { from: after + 1, to }), (log) =>
    reading(key.id, () => collect(key.id, log, "none", ({ id }) => id > after, render))
  )
