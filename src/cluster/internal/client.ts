/**
 * Sends turns to their threads' runners. Whatever runs no node goes straight to the store, as it does locally.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import { RunAbortedError } from "../../graph/GraphError.ts"
import { type Erased, randomId, stoppedAt, whenAborted } from "../../graph/internal.ts"
import {
  type Backend,
  cancel,
  checkId,
  headOf,
  type Host,
  isStored,
  keyOf,
  latestTurn,
  makeLocal,
  type TurnRequest,
  orphans,
  POLL
} from "../../threads/internal.ts"
import { makeAttach } from "./attach.ts"
import { entityOf } from "./protocol.ts"
import { relay, SILENCE } from "./relay.ts"
import { type Send, sendDirectFirst, sendStored } from "./send.ts"
import { decodeReply, encodeRequest, endAs, type Reply } from "./wire.ts"

/** Repeats a message that is not stored until it is answered. A runner that leaves answers it with an interruption. */
const insist = <A, E>(send: Effect.Effect<A, E>): Effect.Effect<A> =>
  Effect.orDie(Effect.retry(Effect.sandbox(send), Schedule.spaced(POLL)))

export const makeClient = Effect.fnUntraced(function* (host: Host) {
  const { spec, store } = host
  const entity = yield* (yield* entityOf(spec.name)).client
  const local = yield* makeLocal({ ...host, drainMillis: undefined })
  const newest = (id: string) =>
    Effect.map(store.head(keyOf(spec, id)), Option.match({ onNone: () => 0, onSome: ({ last }) => last }))

  /** Every turn gets a request id, by which a second delivery of its message finishes it and does not repeat it. */
  const prepare = Effect.fnUntraced(function* (
    id: string,
    request: TurnRequest,
    deliver: Send = sendStored,
    aborted?: boolean
  ) {
    const requestId = request.requestId ?? randomId()
    yield* checkId("request id", requestId)
    const text = yield* encodeRequest(spec, request, aborted)
    const send: Erased<Reply> = Effect.flatMap(deliver(entity(id), { requestId, order: text }), (reply) =>
      decodeReply(id, reply)
    )
    return { requestId, send }
  })

  const run: Backend["run"] = Effect.fnUntraced(function* (id, request, { listener, signal }) {
    // Only its message says that a turn is a wake or is cancelled already, so no adoption could stand in for that.
    const deliver = request._tag === "Wake" || signal?.aborted ? sendStored : sendDirectFirst
    const { requestId, send } = yield* prepare(id, request, deliver, signal?.aborted)
    // Repeated, since the turn may not have begun yet, or may move.
    const abort = () => Effect.forever(Effect.andThen(insist(entity(id).Cancel({ requestId })), Effect.sleep(POLL)))
    const until = signal ? Effect.raceFirst(send, Effect.flatMap(whenAborted(signal), abort)) : send
    const reply = yield* listener === undefined
      ? until
      : relay<Reply>(host, id, yield* newest(id), listener, {
          watch: entity(id).Watch({ requestId }),
          until,
          newest: Effect.flatMap(store.findRequest(keyOf(spec, id), requestId), (seen) =>
            seen === "latest" ? newest(id) : Effect.succeed(0)
          )
        })
    return yield* Effect.catchIf(
      endAs(spec, id, reply, local.follow(id)),
      (error): error is RunAbortedError => error instanceof RunAbortedError && signal?.aborted === true,
      ({ checkpoint }) => Effect.fail(new RunAbortedError({ ...stoppedAt(checkpoint), reason: signal!.reason }))
    )
  })

  const attach = makeAttach(host, (head) => {
    const { id } = head
    let seen = head
    return {
      watch: entity(id).Watch({ requestId: null }),
      until: Effect.flatMap(Effect.exit(local.follow(id)), (exit) =>
        Effect.map(newest(id), (last) => ({ exit, last }))
      ),
      // Both come from the poll that all readers share, and that `until` has joined already.
      grown: (past) =>
        Effect.whileLoop({
          while: () => seen.last <= past,
          body: () => host.watch.next(seen),
          step: (next) => (seen = next)
        }),
      newest: Effect.sync(() => host.watch.lastSeen(id))
    }
  })

  const backend: Backend = {
    ...local,
    run,

    submit: Effect.fnUntraced(function* (id, request) {
      const { requestId, send } = yield* prepare(id, request)
      const after = yield* newest(id)
      const refusal = Effect.flatMap(send, (reply) =>
        reply.last === undefined ? endAs(spec, id, reply, local.follow(id)) : Effect.void
      )
      // While shards move, the runner that has the turn may not be the one that is asked.
      const stored = Effect.repeat(
        Effect.delay(Effect.option(isStored(host, id, { ...request, requestId })), SILENCE),
        {
          until: Option.contains(true)
        }
      )
      yield* Effect.raceAllFirst([refusal, insist(entity(id).Accepted({ requestId })), stored])
      // The runner accepts by the id alone, which an earlier and different request may have had.
      if (request.requestId !== undefined) yield* latestTurn(host, id, request)
      return after
    }),

    follow: Effect.fnUntraced(function* (id, listener, after) {
      if (listener === undefined) return yield* local.follow(id)
      const head = yield* headOf(store, keyOf(spec, id))
      return yield* head.status === "running" ? attach(head, listener, after) : local.follow(id, listener, after)
    }),

    cancel: (id, onlyIf) => cancel(host, id, { notifyOwner: insist(entity(id).Cancel({ requestId: null })), onlyIf }),

    recover: (concurrency) => {
      const recoverOne = (id: string) =>
        Effect.flatMap(prepare(id, { _tag: "Recover" }), ({ send }) =>
          Effect.map(send, ({ last }) => last !== undefined)
        )
      return Effect.flatMap(orphans(host), (ids) => Effect.filter(ids, recoverOne, { concurrency }))
    }
  }
  return backend
})
