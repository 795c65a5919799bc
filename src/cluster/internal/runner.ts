/**
 * The Entity of a thread: what it does with each of its messages.
 */
import * as Clock from "effect/Clock"
import * as Entity from "effect/cluster/Entity"
import * as MessageRetention from "effect/cluster/MessageRetention"
import * as Singleton from "effect/cluster/Singleton"
import * as Snowflake from "effect/cluster/Snowflake"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import { type Backend, CANCELLED, type Host, isOrphaned, keyOf, makeLocal, millisOf } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import { adoptOrphans } from "./adopt.ts"
import { makeCalls } from "./calls.ts"
import { type Resident, takeTurn } from "./carryOut.ts"
import { type Delivery, makeDeliveries } from "./deliveries.ts"
import { type DirectOrder, entityOf, type Order } from "./protocol.ts"
import { makeRecovery, type Recovery } from "./recovery.ts"
import { makeWatchers } from "./watchers.ts"
import { encodeRequest } from "./wire.ts"

/** The cluster looks for idle entities every five seconds at best. */
const IDLE = "1 second"

/** A stored message goes first, since it may hold an answer. It arrives as soon as its shard has moved. */
const ADOPT_AFTER = "1 second"

/** How long a direct message waits for its stored copy. It covers the caller's attempts to store it, and a reminder. */
const COPY_WAIT = "30 seconds"

interface Envelope<Payload> {
  /** The cluster's own id of the message. */
  readonly requestId: Snowflake.Snowflake
  readonly payload: Payload
}

/** Says whether the takeover was refused. It shares the request's delivery, so that its readers and its signal reach it. */
const adopt = Effect.fnUntraced(function* (thread: Resident, requestId: string, delivery: Delivery) {
  const { spec, store } = thread.host
  const isAttended = () => [...thread.deliveries.values()].some(({ turns }) => turns > 0)
  yield* Effect.sleep(ADOPT_AFTER)
  if (isAttended()) return false
  const head = Option.flatten(yield* Effect.option(store.head(keyOf(spec, thread.id))))
  const now = yield* Clock.currentTimeMillis
  if (isAttended() || !Option.exists(head, (found) => isOrphaned(found, now))) return false
  const order = yield* Effect.orDie(encodeRequest(spec, { _tag: "Recover" }, undefined))
  yield* takeTurn(thread, { requestId, order, sentAt: now, isStored: false }, delivery)
  return !Unsafe.isComplete(delivery.accepted)
})

/** Declines a direct message that its caller no longer waits for. */
const unlessExpired = Effect.fnUntraced(function* (expires: number, delivery: Delivery, answer: Effect.Effect<string>) {
  if ((yield* Clock.currentTimeMillis) > expires) return null
  const reply = yield* answer
  // The caller has sent a stored copy by now. Waiting for it keeps the entity alive, so that the copy gets this reply.
  if ((yield* Clock.currentTimeMillis) > expires)
    yield* Effect.timeoutOption(Deferred.await(delivery.stored), COPY_WAIT)
  return reply
})

const makeHandlers = (host: Host, local: Backend, id: string, recovery: Recovery) => {
  const { about, deliveries } = makeDeliveries()
  const watchers = makeWatchers(host.spec, deliveries)
  const thread: Resident = { host, local, id, deliveries, watchers }
  const once = makeCalls()

  const answer = ({ payload, requestId: messageId }: Envelope<Order>, isStored: boolean, delivery: Delivery) => {
    const { call, order, requestId } = payload
    if (isStored) Unsafe.complete(delivery.stored, Effect.void)
    const reply = takeTurn(thread, { requestId, order, sentAt: Snowflake.timestamp(messageId), isStored }, delivery)
    return call === undefined ? reply : once(call, reply)
  }

  type About<Id> = Envelope<{ readonly requestId: Id }>
  return {
    Turn: (envelope: Envelope<Order>) =>
      recovery.keepingReply(
        envelope.requestId,
        about(envelope.payload.requestId, (delivery) => answer(envelope, true, delivery))
      ),

    Direct: (envelope: Envelope<DirectOrder>) =>
      about(envelope.payload.requestId, (delivery) =>
        unlessExpired(envelope.payload.expires, delivery, answer(envelope, false, delivery))
      ),

    Adopt: ({ payload: { requestId } }: About<string>) =>
      about(requestId, (delivery) => adopt(thread, requestId, delivery)),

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
