/**
 * A thread's inbox as its running graph sees it.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Semaphore } from "effect/Semaphore"
import type { Inbox } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Lease, Service as Store } from "../../Store.ts"
import type { Host } from "../host.ts"
import { decodeMessage } from "../log/context.ts"
import { hashJson } from "../log/hash.ts"
import { isMessage, isSignal, type Item } from "../log/items.ts"
import { readItems } from "../read/inbox.ts"

/** Claims the oldest signal of this name that came in time, and that the turn has not `taken` yet. */
const claimSignal = Effect.fnUntraced(function* (
  store: Store,
  lease: Lease,
  taken: Set<number>,
  name: string,
  deadline: number
) {
  const signals = (yield* readItems(store, lease)).filter(isSignal).filter(({ signal }) => signal === name)
  // Senders' clocks differ, so the inbox's order decides: if a signal met the deadline, all earlier ones did too.
  const inTime = signals.slice(0, signals.findLastIndex(({ at }) => at <= deadline) + 1)
  for (const { id, value } of inTime) {
    if (taken.has(id) || !(yield* store.inbox!.claim(lease, id))) continue
    taken.add(id)
    return { id, value }
  }
  return undefined
})

const claimSteering = ({ spec, store }: Host, lease: Lease, context: Schema.Json | undefined): Inbox["steering"] =>
  readItems(store, lease).pipe(
    Effect.flatMap((items) => {
      const own = items.filter(isMessage).flatMap((item) => {
        const message =
          item.whenBusy === "steer"
            ? Result.getOrUndefined(Result.try(() => decodeMessage(lease.id, spec, item)))
            : undefined
        // Steered into this turn, another context's message would run with this one's rights.
        return message && hashJson(message.context ?? null) === hashJson(context ?? null)
          ? { id: item.id, update: message.input }
          : []
      })
      return Effect.filter(own, ({ id }) => store.inbox!.claim(lease, id))
    }),
    // A message that cannot be read now is not lost: it is steered later, or starts its own turn.
    Effect.orElseSucceed(() => [])
  )

/** `known` are the items that the turn read when it began, if it did. */
export const inboxFor = (
  host: Host,
  lease: Lease,
  context: Schema.Json | undefined,
  known: ReadonlyArray<Item>
): Inbox | undefined => {
  if (host.store.inbox === undefined) return undefined
  // Most turns wait for no signal.
  let signals: { readonly taken: Set<number>; readonly oneAtATime: Semaphore } | undefined
  return {
    hasSignal: (name) => known.some((item) => isSignal(item) && item.signal === name),
    takeSignal: (name, deadline) => {
      const { oneAtATime, taken } = (signals ??= { taken: new Set(), oneAtATime: Unsafe.makeSemaphore(1) })
      return oneAtATime.withPermit(claimSignal(host.store, lease, taken, name, deadline))
    },
    steering: Effect.suspend(() => claimSteering(host, lease, context))
  }
}
