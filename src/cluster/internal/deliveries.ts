/**
 * The requests that an entity has messages about. Each is kept for as long as one of those is being handled.
 */
import type * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Turn } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"

/** What the messages about one request share. */
export interface Delivery {
  readonly accepted: Deferred.Deferred<void>
  turn?: Turn
  /** The turn, for as long as a message is carrying it out. */
  runningTurn?: Turn | undefined
  users: number
  /** How many of its messages are being carried out. */
  turns: number
  /** Completed when the first stored message arrives. */
  readonly stored: Deferred.Deferred<void>
}

export const makeDeliveries = () => {
  const deliveries = new Map<string, Delivery>()

  const about = <A>(requestId: string, use: (delivery: Delivery) => Effect.Effect<A>): Effect.Effect<A> =>
    Effect.acquireUseRelease(
      Effect.sync(() => {
        const delivery = deliveries.get(requestId) ?? {
          accepted: Unsafe.makeDeferred(),
          stored: Unsafe.makeDeferred(),
          users: 0,
          turns: 0
        }
        deliveries.set(requestId, delivery)
        delivery.users++
        return delivery
      }),
      use,
      (delivery) => Effect.sync(() => --delivery.users === 0 && deliveries.delete(requestId))
    )

  return { about, deliveries }
}
