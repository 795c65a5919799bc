/**
 * Waits for threads that run elsewhere to change. All the readers of a Layer share one poll of the store.
 */
import type * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Unsafe from "../../../unsafe.ts"
import type { Head, Service as Store } from "../../Store.ts"
import { headOf, type ReadError } from "./head.ts"

/** How often a thread that runs elsewhere is looked at. */
export const POLL = "100 millis"

/** From this many watched threads on, one list of the running threads is cheaper than a query for each. */
const LIST_FROM = 4

/** The list stops at this many threads for each that is watched. A row costs about a tenth of a query. */
const ROWS_PER_THREAD = 4

const HEADS_AT_ONCE = 8

interface Waiter {
  readonly seen: Head
  readonly changed: Deferred.Deferred<Head, ReadError>
}

/** A renewal of the lease is no change. */
const isSame = (a: Head, b: Head): boolean =>
  a.last === b.last && a.epoch === b.epoch && a.status === b.status && a.meta === b.meta

export class Watch {
  private readonly waiters = new Map<string, Set<Waiter>>()
  /** It runs while anybody waits. */
  private polling: Fiber.Fiber<never> | undefined
  private readonly store: Store
  private readonly graph: string
  private readonly services: Context.Context<never>

  constructor(store: Store, graph: string, services: Context.Context<never>) {
    this.store = store
    this.graph = graph
    this.services = services
  }

  /** Gives the thread's head once it differs from `seen`. Readers that learn of it together get the same object. */
  next(seen: Head): Effect.Effect<Head, ReadError> {
    return Effect.acquireUseRelease(
      Effect.sync(() => this.join(seen)),
      ({ changed }) => Deferred.await(changed),
      (waiter) => Effect.sync(() => this.leave(waiter))
    )
  }

  /** The end of a thread's log as a waiting reader knows it, or 0 if none waits. */
  lastSeen(id: string): number {
    return this.waiters.get(id)?.values().next().value?.seen.last ?? 0
  }

  private join(seen: Head): Waiter {
    const waiter: Waiter = { seen, changed: Unsafe.makeDeferred() }
    this.waiters.set(seen.id, (this.waiters.get(seen.id) ?? new Set<Waiter>()).add(waiter))
    this.polling ??= Effect.runForkWith(this.services)(
      Effect.forever(Effect.andThen(Effect.sleep(POLL), () => this.poll()))
    )
    return waiter
  }

  private leave(waiter: Waiter): void {
    const others = this.waiters.get(waiter.seen.id)!
    others.delete(waiter)
    if (others.size === 0) this.waiters.delete(waiter.seen.id)
    if (this.waiters.size > 0) return
    const polling = this.polling!
    this.polling = undefined
    Unsafe.interrupt(polling)
  }

  private poll(): Effect.Effect<void> {
    const { graph, store } = this
    // Whoever joins from now on may have seen a newer head than this poll will.
    const watched = new Map([...this.waiters].map(([id, waiters]) => [id, [...waiters]]))
    const tell = (id: string, exit: Exit.Exit<Head, ReadError>): void => {
      for (const { changed, seen } of watched.get(id) ?? [])
        if (Exit.isFailure(exit) || !isSame(seen, exit.value)) Unsafe.complete(changed, exit)
      watched.delete(id)
    }
    const listed =
      watched.size < LIST_FROM
        ? Effect.succeed([])
        : Effect.suspend(() => store.list({ graph, status: "running", limit: ROWS_PER_THREAD * watched.size }))
    // A thread that the list lacks, for whatever reason, is asked for by itself.
    return Effect.flatMap(Effect.exit(listed), (heads) => {
      if (Exit.isSuccess(heads)) for (const head of heads.value) tell(head.id, Exit.succeed(head))
      return Effect.forEach(
        [...watched.keys()],
        (id) => Effect.map(Effect.exit(Effect.suspend(() => headOf(store, { graph, id }))), (exit) => tell(id, exit)),
        { concurrency: HEADS_AT_ONCE, discard: true }
      )
    })
  }
}
