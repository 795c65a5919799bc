/**
 * Cancels the one turn that is running when `cancel` is called, wherever it runs. A turn that follows is left alone.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Erased } from "../../../graph/internal.ts"
import { ThreadConflictError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { headOf, isNamedInHead, isOrphaned, metaOf } from "../read/head.ts"
import { POLL } from "../read/watch.ts"
import { keyOf } from "../spec.ts"
import { AS_CANCELLED, closeOrphan } from "../turn/close.ts"
import { isBusy, withLease } from "../turn/lease.ts"
import { CANCELLED } from "../turn/request.ts"
import type { Turn } from "../turn/running.ts"

export interface CancelOptions {
  /** The thread's turn in this process. */
  readonly here?: Turn | undefined
  /** Makes an owner elsewhere look at the store at once. */
  readonly notifyOwner?: Effect.Effect<void> | undefined
  /** Asked once the running turn is known. If it says no, nothing is cancelled. */
  readonly onlyIf?: Erased<boolean> | undefined
}

export const cancel = (
  host: Host,
  id: string,
  { here, notifyOwner = Effect.void, onlyIf }: CancelOptions
): Erased<void> => {
  const { leaseMillis, spec, store, storeMillis } = host
  const key = keyOf(spec, id)

  const cancelling = Effect.gen(function* () {
    // The turn is named before anything stops it, since the next one may follow at once.
    const found = yield* Effect.exit(store.head(key))
    if (onlyIf && !(yield* onlyIf)) return
    if (here) {
      here.abort.abort(CANCELLED)
      yield* Effect.exit(here.result)
    }
    const first = Option.getOrUndefined(yield* found)
    if (first?.status !== "running") return
    const { turn } = yield* metaOf(first)

    const closeIfOrphaned = withLease(host, id, {}, (writer) =>
      Effect.flatMap(metaOf(writer.head), (meta) =>
        writer.head.status === "running" && meta.turn === turn
          ? closeOrphan(host, writer, AS_CANCELLED, meta)
          : Effect.void
      )
    )
    for (;;) {
      const head = yield* headOf(store, key)
      const meta = yield* metaOf(head)
      if (head.status !== "running" || meta.turn !== turn) return
      // A lease that the head does not name yet may be about to start another turn.
      if (!head.cancelRequested && isNamedInHead(head, meta)) {
        yield* store.requestCancel(key, head.epoch)
        yield* Effect.forkChild(notifyOwner)
      }
      // The owner sees the request when it renews its lease. If it is dead, the lease runs out.
      yield* isOrphaned(head, yield* Clock.currentTimeMillis)
        ? Effect.catchIf(closeIfOrphaned, isBusy, () => Effect.sleep(POLL))
        : Effect.sleep(POLL)
    }
  })

  // The owner may have to wait for a write that hangs, and then for another to store the end.
  const longest = 3 * leaseMillis + 3 * storeMillis
  const detail = `did not stop within ${longest} ms. It has been asked to, but a node may be uninterruptible`
  return Effect.timeoutOrElse(cancelling, {
    duration: longest,
    orElse: () => Effect.fail(new ThreadConflictError({ thread: id, reason: "busy", detail }))
  })
}
