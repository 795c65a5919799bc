/**
 * Gets a turn to its runner. Storing a message and its reply costs several times as much as a short turn, so a caller who
 * waits first sends the turn directly, and stores it only if that is not the end of the matter.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { randomId } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import type { Client, Order } from "./protocol.ts"

/** How long a turn may go without a stored message. */
const PATIENCE_MILLIS = 1000

/** A runner carries a direct turn through an outage of the database, so its caller tries as long as this to store it. */
const STORING = { schedule: Schedule.spaced("250 millis"), times: 60 }

/** How often a sender makes sure that the cluster has not lost track of its stored message. */
const REMIND = "5 seconds"

export type Send = (thread: ReturnType<Client>, message: Order) => Effect.Effect<string, StoreError>

const unreachable = (cause: { readonly _tag: string }): StoreError =>
  new StoreError({ reason: "unavailable", message: `The cluster did not take the turn: ${cause._tag}`, cause })

const storeAndAwait = (thread: ReturnType<Client>, message: Order) => {
  const remind = Effect.suspend(() => thread.Remind({ requestId: message.requestId })).pipe(
    Effect.timeout(REMIND),
    Effect.exit,
    Effect.delay(REMIND)
  )
  return Effect.raceFirst(thread.Turn(message), Effect.forever(remind))
}

export const sendStored: Send = (thread, message) => Effect.mapError(storeAndAwait(thread, message), unreachable)

const sendCopy: Send = (thread, message) =>
  storeAndAwait(thread, message).pipe(
    Effect.retry({ ...STORING, while: ({ _tag }) => _tag === "PersistenceError" }),
    Effect.mapError((cause) => {
      const message = `The cluster could not store the turn, which may have begun and may still finish: ${cause._tag}`
      return new StoreError({ reason: "unavailable", message, cause })
    })
  )

/**
 * The message is stored if the reply is late, if anything goes wrong, or if the caller leaves. From then on only the
 * stored message's reply counts, so that a caller is never told of a refusal while its request may still be carried out.
 */
export const sendDirectFirst: Send = (thread, { order, requestId }) =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => {
    const message = { requestId, order, call: randomId() }
    const leave = () =>
      thread.Turn(message, { discard: true }).pipe(Effect.interruptible, Effect.timeout(PATIENCE_MILLIS), Effect.exit)
    return thread.Direct({ ...message, expires: now + PATIENCE_MILLIS }).pipe(
      Effect.timeout(PATIENCE_MILLIS),
      Effect.catchCause(() => Effect.succeed(null)),
      Effect.onInterrupt(leave),
      Effect.flatMap((reply) => (reply === null ? sendCopy(thread, message) : Effect.succeed(reply)))
    )
  })
