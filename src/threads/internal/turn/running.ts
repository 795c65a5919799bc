/**
 * The turns that one process is running. Each belongs to the Layer, so it goes on when its caller leaves.
 */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { checkLimits, type Erased, foldEager, type Outcome } from "../../../graph/internal.ts"
import type { Event } from "../../Service.ts"
import type { Host } from "../host.ts"
import { checkId } from "../read/head.ts"
import { keyOf } from "../spec.ts"
import { CANCELLED, type Controls, type Order, takeTurn } from "./driver.ts"
import { withLease } from "./lease.ts"

export type Listener = (event: Event) => Effect.Effect<void>

/** A turn in this process. */
export interface Turn {
  readonly requestId: string | undefined
  readonly listeners: Set<Listener>
  readonly cancel: (reason: unknown) => void
  /** Ends the turn as a crash would, but gives up its lease, so that another process can go on at once. */
  interrupt: Effect.Effect<void>
  /** Gives the thread's cursor from before the turn, once the request is stored, or the error that refused it. */
  readonly accepted: Erased<number>
  readonly result: Erased<Outcome>
  /** Listeners have heard of every checkpoint up to this one. */
  announced: number
}

/** What a turn's caller hears of it. */
export interface Waiting {
  readonly listener?: Listener | undefined
  /** If it has fired, the turn is cancelled before any of its nodes can start. */
  readonly signal?: AbortSignal | undefined
  readonly onLease?: (turn: Turn) => void
  readonly onAccepted?: () => void
}

export interface Runs {
  /** The turns that hold a lease, by thread. */
  readonly active: ReadonlyMap<string, Turn>
  readonly launch: (id: string, order: Order, waiting?: Waiting) => Erased<Turn>
}

export const makeRuns = (host: Host, services: Context.Context<never>, scope: Scope.Scope): Runs => {
  const active = new Map<string, Turn>()

  const launch: Runs["launch"] = Effect.fnUntraced(function* (
    id,
    order,
    { listener, onAccepted, onLease, signal } = {}
  ) {
    if (order.requestId !== undefined) yield* checkId("request id", order.requestId)
    const invalid = checkLimits(host.spec.definition, order)
    if (invalid) return yield* invalid

    const accepted = Deferred.makeUnsafe<number, unknown>()
    const result = Deferred.makeUnsafe<Outcome, unknown>()
    const listeners = new Set(listener && [listener])
    const abort = new AbortController()
    if (signal?.aborted) abort.abort(signal.reason)
    const turn: Turn = {
      requestId: order.requestId,
      listeners,
      cancel: (reason) => abort.abort(reason),
      interrupt: Effect.void,
      accepted: Deferred.await(accepted),
      result: Deferred.await(result),
      announced: 0
    }
    let cursor = 0
    const controls: Controls = {
      abort,
      accept: () => Deferred.doneUnsafe(accepted, Effect.succeed(cursor)) && onAccepted?.(),
      publish: (event) => {
        if (event._tag === "Committed") turn.announced = event.checkpointId
        return listeners.size === 0
          ? Effect.void
          : (foldEager<Listener, void>([...listeners], undefined, (_, tell) => tell(event)) as Effect.Effect<void>)
      }
    }
    let takenOver: unknown
    const onStop = (why: "cancel-requested" | "void"): void => {
      if (why === "void") controls.failure ??= takenOver
      abort.abort(CANCELLED)
    }

    const options = { millis: host.leaseMillis, create: order._tag === "Start", onStop }
    const work = withLease(host.store, keyOf(host.spec, id), options, (writer) => {
      takenOver = writer.takenOver()
      cursor = turn.announced = writer.head.last
      active.set(id, turn)
      onLease?.(turn)
      return takeTurn(host, writer, order, controls)
    })
    const span = yield* Effect.serviceOption(Tracer.ParentSpan)
    const context = Option.isSome(span) ? Context.add(services, Tracer.ParentSpan, span.value) : services
    const fiber = Effect.runForkWith(context)(work)
    Fiber.runIn(fiber, scope)
    turn.interrupt = Fiber.interrupt(fiber)
    fiber.addObserver((exit) => {
      if (active.get(id) === turn) active.delete(id)
      if (Exit.isSuccess(exit)) controls.accept()
      else Deferred.doneUnsafe(accepted, Exit.failCause(exit.cause))
      Deferred.doneUnsafe(result, exit)
    })
    return turn
  })

  return { active, launch }
}
