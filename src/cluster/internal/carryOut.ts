/**
 * Carries a message out as a local turn, and tries that again until the turn has ended for good.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { Erased, Outcome } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import { type Backend, CANCELLED, type Host, isBusy, keyOf, POLL, report } from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"
import * as Unsafe from "../../unsafe.ts"
import { refuseIfDeleted } from "./cutOff.ts"
import type { Delivery } from "./deliveries.ts"
import type { Order } from "./protocol.ts"
import type { makeWatchers } from "./watchers.ts"
import { decodeRequest, encodeReply } from "./wire.ts"

/** A turn is tried again for about five minutes. After that its caller gets the error, and the turn waits to be adopted. */
const FIRST_BACKOFF = 250
const LONGEST_BACKOFF = 5000
const MOST_RETRIES = 60

/** A thread whose entity is on this runner. */
export interface Resident {
  readonly host: Host
  readonly local: Backend
  readonly id: string
  readonly deliveries: ReadonlyMap<string, Delivery>
  readonly watchers: ReturnType<typeof makeWatchers>
}

/** A message that asks for a turn. */
export interface Sent extends Order {
  readonly sentAt: number
  /** It may have been delivered before. */
  readonly isStored: boolean
}

/** Says why a turn that failed may succeed if it is tried again. */
const passingTrouble = (id: string, cause: Cause.Cause<unknown>): string | undefined => {
  if (Cause.hasInterruptsOnly(cause)) return "It was interrupted"
  const error = Cause.squash(cause)
  const mayPass =
    error instanceof StoreError
      ? error.isRetryable
      : error instanceof ThreadConflictError && error.thread === id && error.reason === "taken-over"
  return mayPass ? (error as Error).message : undefined
}

/** A finished request that is delivered again holds the lease for a moment, and runs nothing. */
const anotherRuns = ({ deliveries, host, id }: Resident, delivery: Delivery): Effect.Effect<boolean> =>
  [...deliveries.values()].some((other) => other !== delivery && other.turns > 0)
    ? Effect.match(host.store.head(keyOf(host.spec, id)), {
        onFailure: () => false,
        onSuccess: Option.exists(({ status }) => status === "running")
      })
    : Effect.succeed(false)

const carryOut = Effect.fnUntraced(function* (
  thread: Resident,
  { isStored, order, requestId, sentAt }: Sent,
  delivery: Delivery
): Effect.fn.Return<Outcome, unknown> {
  const { host, id, local, watchers } = thread
  const { leaseMillis, spec } = host
  const { aborted, ...request } = yield* decodeRequest(spec, id, order)
  let retries = 0
  const attempt: Erased<Outcome> = local.run(
    id,
    request._tag === "Recover" || request._tag === "Wake" ? request : { ...request, requestId },
    {
      signal: aborted ? AbortSignal.abort(CANCELLED) : undefined,
      onLease: (turn) => {
        delivery.turn = delivery.runningTurn = turn
        turn.observer = (event) => {
          if (event._tag === "Committed" || event._tag === "SubgraphState") retries = 0
          watchers.publish(requestId, event)
        }
      },
      onAccepted: () => Unsafe.complete(delivery.accepted, Effect.void)
    }
  )
  let busyUntil: number | undefined
  for (let isFirst = !isStored; ; isFirst = false) {
    const exit = yield* Effect.exit(
      isFirst ? attempt : Effect.andThen(refuseIfDeleted(host, id, requestId, sentAt), attempt)
    )
    if (Exit.isSuccess(exit)) return exit.value
    const error = Cause.squash(exit.cause)
    if (isBusy(error) && error.thread === id) {
      // Unless another turn runs here, the lease may be that of a runner that died on this very message.
      const now = yield* Clock.currentTimeMillis
      if ((yield* anotherRuns(thread, delivery)) || now > (busyUntil ??= now + leaseMillis)) return yield* exit
      yield* Effect.sleep(POLL)
      continue
    }
    const trouble = passingTrouble(id, exit.cause)
    if (trouble === undefined || retries === MOST_RETRIES) return yield* exit
    const wait = Math.min(FIRST_BACKOFF * 2 ** retries++, LONGEST_BACKOFF)
    yield* report("retry", keyOf(spec, id), `The turn will be tried again in ${wait} ms. ${trouble}`)
    yield* Effect.sleep(wait)
    busyUntil = undefined
  }
})

/** Gives the reply to a message. */
export const takeTurn = (thread: Resident, message: Sent, delivery: Delivery): Effect.Effect<string> =>
  Effect.acquireUseRelease(
    Effect.sync(() => delivery.turns++),
    () =>
      Effect.map(Effect.exit(carryOut(thread, message, delivery)), (exit) => {
        const accepted = Unsafe.isComplete(delivery.accepted)
        thread.watchers.end(message.requestId, accepted)
        return encodeReply(thread.host.spec, exit, accepted ? delivery.turn?.announced : undefined)
      }),
    // An interrupted message stays unanswered, and goes to the thread's next runner.
    (_, exit) => {
      if (--delivery.turns === 0) delivery.runningTurn = undefined
      return Exit.isFailure(exit) && delivery.turn ? delivery.turn.drain(thread.host.drainMillis ?? 0) : Effect.void
    }
  )
