/**
 * Wakes the threads that are due: a timer has run out, something is in the inbox, or the owner has died. The lease
 * decides between schedulers, so any number may run.
 */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import * as Unsafe from "../../../unsafe.ts"
import { type Inbox, StoreError } from "../../Store.ts"
import type { Host } from "../host.ts"
import type { Backend } from "../operations/backend.ts"
import { skippingBacklogs } from "./backlog.ts"
import { awaitWork, keepRunning, REST } from "./loop.ts"

interface Due {
  readonly id: string
  readonly group: string
}

export const wakeDueThreads = Effect.fnUntraced(function* (
  { spec }: Host,
  backend: Backend,
  inbox: Inbox,
  concurrency: number
): Effect.fn.Return<never, never, Scope.Scope> {
  /** The group of each thread that this scheduler is running. */
  const running = new Map<string, string>()
  let latestGroup: string | undefined
  const due = skippingBacklogs(inbox)
  const changed = yield* Latch.make()
  yield* inbox.watch(spec.name, () => Unsafe.open(changed))

  const wake = ({ group, id }: Due) =>
    Effect.suspend(() => {
      running.set(id, group)
      latestGroup = group
      // How the turn ended is stored with the thread. If the store failed, the thread is still due, and must not spin.
      return backend.run(id, { _tag: "Wake" }, {}).pipe(
        Effect.catchIf(
          (error) => error instanceof StoreError,
          () => Effect.sleep(REST)
        ),
        Effect.exit,
        Effect.map(() => (running.delete(id), Unsafe.open(changed))),
        Effect.forkScoped({ startImmediately: true })
      )
    })

  /**
   * Starts turns, up to `shareOf` for each group and none for `passOver`. It gives when the next thread is due, and whether
   * any group was held back.
   */
  const fill = Effect.fnUntraced(function* (shareOf: (group: string) => number, passOver?: string) {
    for (;;) {
      const counts = new Map<string, number>(passOver === undefined ? [] : [[passOver, Infinity]])
      for (const group of running.values()) counts.set(group, (counts.get(group) ?? 0) + 1)
      const fullGroups = () => [...counts].flatMap(([group, count]) => (count >= shareOf(group) ? group : []))
      const except = fullGroups()
      // A thread that was started a moment ago may not have its lease yet, and so be listed again.
      const limit = concurrency + running.size
      const { next, threads } = yield* due({ graph: spec.name, limit, except })
      for (const thread of threads) {
        const count = counts.get(thread.group) ?? 0
        if (running.size >= concurrency || running.has(thread.id) || count >= shareOf(thread.group)) continue
        counts.set(thread.group, count + 1)
        yield* wake(thread)
      }
      const full = fullGroups().length
      if (running.size >= concurrency || threads.length < limit || full === except.length)
        return { next, skipped: full > 0 }
    }
  })

  const fairShare = () => Math.ceil(concurrency / 4)
  /** One place stays free for others, however long a context's turns take. Threads without a context have no others. */
  const largestShare = (group: string) => (group === "" ? concurrency : Math.max(1, concurrency - 1))

  const round = Effect.gen(function* () {
    Unsafe.close(changed)
    if (running.size >= concurrency) return yield* changed.await
    // Each group first gets a share, so that a busy one cannot starve the rest. What is left goes to whoever is due.
    // A single place cannot be shared, so groups take turns at it.
    const fair = yield* fill(fairShare, concurrency === 1 ? latestGroup : undefined)
    const { next } = fair.skipped && running.size < concurrency ? yield* fill(largestShare) : fair
    yield* awaitWork(changed, next)
  })

  return yield* keepRunning(round, spec.name, "The scheduler will try again.")
})
