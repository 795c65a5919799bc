/**
 * Wakes the threads that are due: a timer has run out, something is in the inbox, or the owner has died. The lease
 * decides between schedulers, so any number may run.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import * as Unsafe from "../../../unsafe.ts"
import { type Inbox, StoreError } from "../../Store.ts"
import type { Host } from "../host.ts"
import type { Backend } from "../operations/backend.ts"

/** How long the scheduler rests after the store has failed it, and a thread after a wake that changed nothing. */
const REST = "1 second"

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
  const changed = yield* Latch.make()
  yield* inbox.watch(spec.name, () => Unsafe.open(changed))

  const wake = ({ group, id }: Due) =>
    Effect.suspend(() => {
      running.set(id, group)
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

  /** Starts turns for the groups outside `except`, up to `share` for each, and gives when the next thread is due. */
  const fill = Effect.fnUntraced(function* (share: number) {
    for (;;) {
      const counts = new Map<string, number>()
      for (const group of running.values()) counts.set(group, (counts.get(group) ?? 0) + 1)
      const except = [...counts].flatMap(([group, count]) => (count >= share ? group : []))
      // A thread that was started a moment ago may not have its lease yet, and so be listed again.
      const { next, threads } = yield* inbox.due({ graph: spec.name, limit: concurrency + running.size, except })
      const before = except.length
      for (const thread of threads) {
        const count = counts.get(thread.group) ?? 0
        if (running.size >= concurrency || running.has(thread.id) || count >= share) continue
        counts.set(thread.group, count + 1)
        yield* wake(thread)
      }
      const full = [...counts.values()].filter((count) => count >= share).length
      if (running.size >= concurrency || full === before) return { next, skipped: full > 0 }
    }
  })

  const round = Effect.gen(function* () {
    Unsafe.close(changed)
    if (running.size >= concurrency) return yield* changed.await
    // Each group first gets a share, so that a busy one cannot starve the rest. What is left goes to whoever is due.
    const fair = yield* fill(Math.ceil(concurrency / 4))
    const { next } = fair.skipped && running.size < concurrency ? yield* fill(Infinity) : fair
    if (next === undefined) return yield* changed.await
    yield* Effect.timeoutOption(changed.await, Math.max(0, next - (yield* Clock.currentTimeMillis)))
  })

  return yield* round.pipe(
    Effect.catch(({ message }) =>
      Effect.andThen(
        Effect.annotateLogs(Effect.logWarning(`The scheduler will try again. ${message}`), { graph: spec.name }),
        Effect.sleep(REST)
      )
    ),
    Effect.forever
  )
})
