/**
 * A thread's inbox as its running graph sees it.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Inbox } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Lease } from "../../Store.ts"
import type { Host } from "../host.ts"
import { decodeMessage } from "../log/context.ts"
import { hashJson } from "../log/hash.ts"
import { isMessage, isSignal, type Item } from "../log/items.ts"
import { readItems } from "../read/inbox.ts"

/** `known` are the items that the turn read when it began, if it did. */
export const inboxFor = (
  { spec, store }: Host,
  lease: Lease,
  context: Schema.Json | undefined,
  known: ReadonlyArray<Item>
): Inbox | undefined => {
  const { inbox } = store
  if (inbox === undefined) return undefined
  const taken = new Set<number>()
  const oneAtATime = Unsafe.makeSemaphore(1)

  const takeSignal: Inbox["takeSignal"] = Effect.fnUntraced(function* (name, deadline) {
    const signals = (yield* readItems(store, lease)).filter(isSignal).filter(({ signal }) => signal === name)
    // Senders' clocks differ, so the inbox's order decides: if a signal met the deadline, all earlier ones did too.
    const inTime = signals.slice(0, signals.findLastIndex(({ at }) => at <= deadline) + 1)
    for (const { id, value } of inTime) {
      if (taken.has(id) || !(yield* inbox.claim(lease, id))) continue
      taken.add(id)
      return { id, value }
    }
    return undefined
  }, oneAtATime.withPermits(1))

  const steering = Effect.flatMap(readItems(store, lease), (items) => {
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
    return Effect.filter(own, ({ id }) => inbox.claim(lease, id))
  })

  return {
    hasSignal: (name) => known.some((item) => isSignal(item) && item.signal === name),
    takeSignal,
    // A message that cannot be read now is not lost: it is steered later, or starts its own turn.
    steering: Effect.orElseSucceed(steering, () => [])
  }
}
