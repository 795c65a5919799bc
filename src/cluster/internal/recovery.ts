/**
 * Recovers the stored messages that Effect's cluster loses track of when the database fails at the wrong moment. Their
 * senders would otherwise wait until the shard moves, and a scheduler would not wake their threads again.
 */
import * as Cause from "effect/Cause"
import type { EntityAddress } from "effect/cluster/EntityAddress"
import * as Envelope from "effect/cluster/Envelope"
import * as Message from "effect/cluster/Message"
import { MessageStorage } from "effect/cluster/MessageStorage"
import * as Reply from "effect/cluster/Reply"
import { Sharding } from "effect/cluster/Sharding"
import type { Snowflake } from "effect/cluster/Snowflake"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import * as Unsafe from "../../unsafe.ts"
import { TurnRpc } from "./protocol.ts"

const RETRY = Schedule.spaced("500 millis")

export interface Recovery {
  /**
   * Has the entity's unanswered messages delivered again, apart from those that are running. The cluster marks a message
   * as it reads it, and if the result of that query is lost, it hides the message for ten minutes.
   */
  readonly redeliver: Effect.Effect<void>
  /**
   * Wraps the handler of a stored message. The cluster tries to store a reply for under a second. It then drops the
   * reply, and yet counts the message as running, so that it never delivers it again.
   */
  readonly keepingReply: (message: Snowflake, handler: Effect.Effect<string>) => Effect.Effect<string>
}

/** One entity on this runner. */
interface Place {
  readonly address: EntityAddress
  readonly storage: MessageStorage["Service"]
  readonly sharding: Sharding["Service"]
}

const saveReply = Effect.fnUntraced(function* (
  { address, sharding, storage }: Place,
  requestId: Snowflake,
  text: string
) {
  // An attempt that failed may still have been committed.
  const isStored = (yield* storage.repliesForUnfiltered([requestId])).length > 0
  if (isStored || !sharding.hasShardId(address.shardId)) return
  const reply = new Reply.WithExit<typeof TurnRpc>({
    id: yield* sharding.getSnowflake,
    requestId,
    exit: Exit.succeed(text)
  })
  yield* storage.saveReply(new Reply.ReplyWithContext({ reply, rpc: TurnRpc, context: Context.empty() }))
})

/**
 * Told to interrupt the message, the cluster finds the stored reply and lets the entity go idle. If the database fails
 * again just then, the cluster restarts the entity, and its turns go on from their checkpoints.
 */
const forget = Effect.fnUntraced(function* ({ address, sharding }: Place, requestId: Snowflake) {
  const envelope = new Envelope.Interrupt({ id: yield* sharding.getSnowflake, address, requestId })
  yield* Effect.exit(sharding.send(new Message.IncomingEnvelope({ envelope })))
})

/** The cluster stores the reply in the handler's own fiber, which dies if that fails. */
const watchReply = Effect.fnUntraced(function* (
  place: Place,
  fiber: Fiber.Fiber<unknown, unknown>,
  id: Snowflake,
  text: string
) {
  const exit = yield* Fiber.await(fiber)
  if (Exit.isSuccess(exit) || !Cause.hasDies(exit.cause)) return
  yield* Effect.orDie(Effect.retry(saveReply(place, id, text), RETRY))
  if (place.sharding.hasShardId(place.address.shardId)) yield* forget(place, id)
})

/** For one entity, whose Scope closes when its shard leaves this runner. */
export const makeRecovery = Effect.fnUntraced(function* (
  address: EntityAddress
): Effect.fn.Return<Recovery, never, MessageStorage | Sharding | Scope.Scope> {
  const [storage, sharding, scope] = [yield* MessageStorage, yield* Sharding, yield* Effect.scope]
  const place = { address, storage, sharding }
  return {
    redeliver: Effect.suspend(() => Effect.andThen(Effect.ignore(storage.resetAddress(address)), sharding.pollStorage)),
    keepingReply: (id, handler) =>
      Effect.tap(handler, (text) =>
        Unsafe.withFiber((fiber) => Effect.forkIn(watchReply(place, fiber, id, text), scope))
      )
  }
})
