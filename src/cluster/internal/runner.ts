/**
 * The Entity of a thread: it runs each `Turn` or `Direct` message as a local turn, until that turn has ended for good.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Entity from "effect/cluster/Entity"
import * as MessageRetention from "effect/cluster/MessageRetention"
import * as Singleton from "effect/cluster/Singleton"
import * as Snowflake from "effect/cluster/Snowflake"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { Erased, Outcome } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import {
  type Backend,
  CANCELLED,
  type Host,
  isBusy,
  isOrphaned,
  keyOf,
  report,
  type Listener,
  makeLocal,
  millisOf,
  POLL
} from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"
import * as Unsafe from "../../unsafe.ts"
import { adoptOrphans } from "./adopt.ts"
import { makeCalls } from "./calls.ts"
import { refuseIfDeleted } from "./cutOff.ts"
import { type Delivery, makeDeliveries } from "./deliveries.ts"
import { type DirectOrder, entityOf, type Order } from "./protocol.ts"
import { makeRecovery, type Recovery } from "./recovery.ts"
import { makeWatchers } from "./watchers.ts"
import { decodeRequest, encodeReply, encodeRequest } from "./wire.ts"

/** The cluster looks for idle entities every five seconds at best. */
const IDLE = "1 second"

/** A turn is tried again for about five minutes. After that its caller gets the error, and the turn waits to be adopted. */
const FIRST_BACKOFF = 250
const LONGEST_BACKOFF = 5000
const MOST_RETRIES = 60

/** A stored message goes first, since it may hold an answer. It arrives as soon as its shard has moved. */
const ADOPT_AFTER = "1 second"

/** How long a direct message waits for its stored copy. It covers the caller's attempts to store it, and a reminder. */
const COPY_WAIT = "30 seconds"

interface Envelope<Payload> {
  /** The cluster's own id of the message. */
  readonly requestId: Snowflake.Snowflake
  readonly payload: Payload
}

/** A message that asks for a turn. */
interface Sent extends Order {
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

const makeHandlers = (host: Host, local: Backend, id: string, recovery: Recovery) => {
  const { drainMillis = 0, leaseMillis, spec, store } = host
  const { about, deliveries } = makeDeliveries()
  const watchers = makeWatchers(spec, deliveries)
  const once = makeCalls()

  /** A finished request that is delivered again holds the lease for a moment, and runs nothing. */
  const anotherRuns = (delivery: Delivery): Effect.Effect<boolean> =>
    [...deliveries.values()].some((other) => other !== delivery && other.turns > 0)
      ? Effect.match(store.head(keyOf(spec, id)), {
          onFailure: () => false,
          onSuccess: Option.exists(({ status }) => status === "running")
        })
      : Effect.succeed(false)

  const carryOut = Effect.fnUntraced(function* (
    { isStored, order, requestId, sentAt }: Sent,
    delivery: Delivery
  ): Effect.fn.Return<Outcome, unknown> {
    const { aborted, ...request } = yield* decodeRequest(spec, id, order)
    let retries = 0
    const resetRetries: Listener = (event) =>
      Effect.sync(() => {
        if (event._tag === "Committed" || event._tag === "SubgraphState") retries = 0
      })
    const attempt: Erased<Outcome> = local.run(
      id,
      request._tag === "Recover" || request._tag === "Wake" ? request : { ...request, requestId },
      {
        signal: aborted ? AbortSignal.abort(CANCELLED) : undefined,
        onLease: (turn) => {
          delivery.turn = turn
          turn.listeners.add(watchers.publish(requestId, delivery, turn)).add(resetRetries)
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
        if ((yield* anotherRuns(delivery)) || now > (busyUntil ??= now + leaseMillis)) return yield* exit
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

  const takeTurn = (message: Sent, delivery: Delivery): Effect.Effect<string> =>
    Effect.acquireUseRelease(
      Effect.sync(() => delivery.turns++),
      () =>
        Effect.map(Effect.exit(carryOut(message, delivery)), (exit) => {
          const accepted = Unsafe.isComplete(delivery.accepted)
          watchers.end(message.requestId, accepted)
          return encodeReply(spec, exit, accepted ? delivery.turn?.announced : undefined)
        }),
      // An interrupted message stays unanswered, and goes to the thread's next runner.
      (_, exit) => {
        if (--delivery.turns === 0) delivery.sent = undefined
        return Exit.isFailure(exit) && delivery.turn ? delivery.turn.drain(drainMillis) : Effect.void
      }
    )

  const answer = ({ payload, requestId: messageId }: Envelope<Order>, isStored: boolean, delivery: Delivery) => {
    if (isStored) Unsafe.complete(delivery.stored, Effect.void)
    const reply = takeTurn({ ...payload, sentAt: Snowflake.timestamp(messageId), isStored }, delivery)
    return payload.call === undefined ? reply : once(payload.call, reply)
  }

  const answerDirect = Effect.fnUntraced(function* (envelope: Envelope<DirectOrder>, delivery: Delivery) {
    const isLate = Effect.map(Clock.currentTimeMillis, (now) => now > envelope.payload.expires)
    if (yield* isLate) return null
    const reply = yield* answer(envelope, false, delivery)
    // The caller has sent a stored copy by now. Waiting for it keeps the entity alive, so that the copy gets this reply.
    if (yield* isLate) yield* Effect.timeoutOption(Deferred.await(delivery.stored), COPY_WAIT)
    return reply
  })

  /** Says whether the takeover was refused. It shares the request's delivery, so that its readers and its signal reach it. */
  const adopt = Effect.fnUntraced(function* (requestId: string, delivery: Delivery) {
    const isAttended = () => [...deliveries.values()].some(({ turns }) => turns > 0)
    yield* Effect.sleep(ADOPT_AFTER)
    if (isAttended()) return false
    const head = Option.flatten(yield* Effect.option(store.head(keyOf(spec, id))))
    const now = yield* Clock.currentTimeMillis
    if (isAttended() || !Option.exists(head, (found) => isOrphaned(found, now))) return false
    const order = yield* Effect.orDie(encodeRequest(spec, { _tag: "Recover" }, undefined))
    yield* takeTurn({ requestId, order, sentAt: now, isStored: false }, delivery)
    return !Unsafe.isComplete(delivery.accepted)
  })

  type About<Id> = Envelope<{ readonly requestId: Id }>
  return {
    Turn: (envelope: Envelope<Order>) =>
      recovery.keepingReply(
        envelope.requestId,
        about(envelope.payload.requestId, (delivery) => answer(envelope, true, delivery))
      ),

    Direct: (envelope: Envelope<DirectOrder>) =>
      about(envelope.payload.requestId, (delivery) => answerDirect(envelope, delivery)),

    Adopt: ({ payload: { requestId } }: About<string>) => about(requestId, (delivery) => adopt(requestId, delivery)),

    Remind: ({ payload }: About<string>) =>
      Effect.suspend(() => (deliveries.get(payload.requestId)?.turns ? Effect.void : recovery.redeliver)),

    Accepted: ({ payload }: About<string>) => about(payload.requestId, ({ accepted }) => Deferred.await(accepted)),

    Watch: ({ payload }: About<string | null>) => watchers.watch(payload.requestId),

    Cancel: ({ payload: { requestId } }: About<string | null>) =>
      requestId === null
        ? Effect.forEach([...deliveries.values()], ({ turn }) => turn?.renew ?? Effect.void, { discard: true })
        : Effect.sync(() => deliveries.get(requestId)?.turn?.abort.abort(CANCELLED))
  }
}

/** Registers the Entity for as long as the Scope lasts. */
export const serve = Effect.fnUntraced(function* (
  host: Host,
  options: { readonly retention?: Duration.Input | undefined }
) {
  const retention = yield* millisOf("retention", options.retention ?? "10 minutes")
  const entity = yield* entityOf(host.spec.name)
  // Made before the Entity, so that it closes after the Entity's turns have drained.
  const local = yield* makeLocal({ ...host, onStoreOutage: "retry", drainMillis: undefined })
  const handlers = Entity.CurrentAddress.use((address) =>
    Effect.map(makeRecovery(address), (recovery) => makeHandlers(host, local, address.entityId, recovery))
  )
  yield* Layer.build(
    Layer.mergeAll(
      // The lease orders the turns, so that a second caller is refused as it is locally, and not queued.
      entity.toLayer(handlers, { concurrency: "unbounded", maxIdleTime: IDLE, disableFatalDefects: true }),
      MessageRetention.make({ entity, retention, interval: Math.min(retention, 60_000) }),
      Singleton.make(
        `${entity.type}/adopt`,
        Effect.flatMap(entity.client, (client) => adoptOrphans(host, client))
      )
    )
  )
})
