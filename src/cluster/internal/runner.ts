/**
 * The Entity of a thread: it runs each `Turn` message as a local turn, until that turn has ended for good.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Entity from "effect/cluster/Entity"
import * as MessageRetention from "effect/cluster/MessageRetention"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import type { Erased, Outcome } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import {
  type Backend,
  CANCELLED,
  type Host,
  keyOf,
  type Listener,
  LIVE_BUFFER,
  makeLocal,
  millisOf,
  POLL,
  type Turn
} from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"
import type { RunnerOptions } from "../ClusterThreads.ts"
import { encodeEvent } from "./events.ts"
import { entityOf, READY } from "./protocol.ts"
import { decodeOrder, encodeReply } from "./wire.ts"

/** The cluster looks for idle entities every five seconds at best. */
const IDLE = "1 second"

const STORE_RETRY = "500 millis"

/** What the messages about one request share. */
interface Request {
  readonly accepted: Deferred.Deferred<void>
  turn?: Turn
  users: number
  /** How many of its `Turn` messages are being carried out. */
  turns: number
}

interface Watcher {
  readonly requestId: string | null
  readonly queue: Queue.Queue<string, Cause.Done>
}

/** Stops a turn between two supersteps, where no side effect is half done, or else when the time is up. */
const drain = (turn: Turn, millis: number): Effect.Effect<void> => {
  const between = Deferred.makeUnsafe<void>()
  turn.listeners.add((event) =>
    event._tag === "Committed" && event.next.length > 0
      ? Effect.andThen(Deferred.succeed(between, undefined), Effect.never)
      : Effect.void
  )
  return Effect.andThen(
    Effect.raceAll([Deferred.await(between), Effect.exit(turn.result), Effect.sleep(millis)]),
    turn.interrupt
  )
}

const makeHandlers = ({ leaseMillis, spec, store }: Host, local: Backend, drainMillis: number, id: string) => {
  const requests = new Map<string, Request>()
  const watchers = new Set<Watcher>()

  const about = <A>(requestId: string, use: (request: Request) => Effect.Effect<A>): Effect.Effect<A> =>
    Effect.acquireUseRelease(
      Effect.sync(() => {
        const request = requests.get(requestId) ?? { accepted: Deferred.makeUnsafe(), users: 0, turns: 0 }
        requests.set(requestId, request)
        request.users++
        return request
      }),
      use,
      (request) => Effect.sync(() => --request.users === 0 && requests.delete(requestId))
    )

  const watching = (requestId: string) => [...watchers].filter((one) => (one.requestId ?? requestId) === requestId)

  const publish =
    (requestId: string): Listener =>
    (event) =>
      Effect.sync(() => {
        const audience = watching(requestId)
        const text = audience.length === 0 ? Option.none() : encodeEvent(spec.definition, event)
        if (Option.isSome(text)) for (const { queue } of audience) Queue.offerUnsafe(queue, text.value)
      })

  /** A finished request that is delivered again holds the lease for a moment, and runs nothing. */
  const anotherRuns = (request: Request): Effect.Effect<boolean> =>
    [...requests.values()].some((other) => other !== request && other.turns > 0)
      ? Effect.match(store.head(keyOf(spec, id)), {
          onFailure: () => false,
          onSuccess: Option.exists(({ status }) => status === "running")
        })
      : Effect.succeed(false)

  const carryOut = Effect.fnUntraced(function* (
    requestId: string,
    text: string,
    request: Request
  ): Effect.fn.Return<Outcome, unknown> {
    const { aborted, ...order } = yield* decodeOrder(spec, id, text)
    const attempt: Erased<Outcome> = local.run(id, order._tag === "Recover" ? order : { ...order, requestId }, {
      signal: aborted ? AbortSignal.abort(CANCELLED) : undefined,
      onLease: (turn) => {
        request.turn = turn
        turn.listeners.add(publish(requestId))
      },
      onAccepted: () => Deferred.doneUnsafe(request.accepted, Effect.void)
    })
    for (let busyUntil: number | undefined; ;) {
      const exit = yield* Effect.exit(attempt)
      if (Exit.isSuccess(exit)) return exit.value
      const error = Cause.squash(exit.cause)
      const conflict = error instanceof ThreadConflictError && error.thread === id ? error.reason : undefined
      if (conflict === "busy") {
        // Unless another turn runs here, the lease may be that of a runner that died on this very message.
        const now = yield* Clock.currentTimeMillis
        if ((yield* anotherRuns(request)) || now > (busyUntil ??= now + leaseMillis)) return yield* exit
        yield* Effect.sleep(POLL)
      } else if (
        conflict === "taken-over" ||
        Cause.hasInterruptsOnly(exit.cause) ||
        (error instanceof StoreError && error.reason === "unavailable")
      ) {
        busyUntil = undefined
        yield* Effect.sleep(STORE_RETRY)
      } else return yield* exit
    }
  })

  const takeTurn = (requestId: string, text: string, request: Request): Effect.Effect<string> =>
    Effect.acquireUseRelease(
      Effect.sync(() => request.turns++),
      () =>
        Effect.map(Effect.exit(carryOut(requestId, text, request)), (exit) => {
          const accepted = Deferred.isDoneUnsafe(request.accepted)
          for (const watcher of watching(requestId))
            if (accepted || watcher.requestId !== null) Queue.endUnsafe(watcher.queue)
          return encodeReply(spec, exit, accepted ? request.turn?.announced : undefined)
        }),
      // An interrupted message stays unanswered, and goes to the thread's next runner.
      (_, exit) => {
        request.turns--
        return Exit.isFailure(exit) && request.turn ? drain(request.turn, drainMillis) : Effect.void
      }
    )

  type About<Id> = { readonly payload: { readonly requestId: Id } }
  return {
    Turn: ({ payload: { order, requestId } }: About<string> & { readonly payload: { readonly order: string } }) =>
      about(requestId, (request) => takeTurn(requestId, order, request)),

    Accepted: ({ payload }: About<string>) => about(payload.requestId, ({ accepted }) => Deferred.await(accepted)),

    Watch: ({ payload: { requestId } }: About<string | null>) =>
      Stream.callback<string>(
        (queue) => {
          const watcher = { requestId, queue }
          return Effect.acquireRelease(
            Effect.sync(() => (watchers.add(watcher), Queue.offerUnsafe(queue, READY))),
            () => Effect.sync(() => watchers.delete(watcher))
          )
        },
        { bufferSize: LIVE_BUFFER, strategy: "sliding" }
      ),

    Cancel: Effect.fnUntraced(
      function* ({ payload: { requestId } }: About<string | null>) {
        if (requestId !== null) return requests.get(requestId)?.turn?.cancel(CANCELLED)
        const running = [...requests.values()].map(({ turn }) => turn)
        const head = yield* store.head(keyOf(spec, id))
        if (Option.isSome(head) && head.value.cancelRequested) for (const turn of running) turn?.cancel(CANCELLED)
      },
      Effect.catch(() => Effect.void)
    )
  }
}

/** Registers the Entity for as long as the Scope lasts. */
export const serve = Effect.fnUntraced(function* (host: Host, options: RunnerOptions) {
  const drainMillis = yield* millisOf("drain", options.drain ?? "5 seconds")
  const retention = yield* millisOf("retention", options.retention ?? "10 minutes")
  const entity = yield* entityOf(host.spec.name)
  // Made before the Entity, so that it closes after the Entity's turns have drained.
  const local = yield* makeLocal({ ...host, repeats: true })
  const handlers = Effect.map(Entity.CurrentAddress, ({ entityId }) => makeHandlers(host, local, drainMillis, entityId))
  yield* Layer.build(
    Layer.merge(
      // The lease orders the turns, so that a second caller is refused as it is locally, and not queued.
      entity.toLayer(handlers, { concurrency: "unbounded", maxIdleTime: IDLE, disableFatalDefects: true }),
      MessageRetention.make({ entity, retention, interval: Math.min(retention, 60_000) })
    )
  )
})
