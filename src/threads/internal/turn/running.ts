/**
 * The turns that one process is running. Each belongs to the Layer, so it goes on when its caller leaves.
 */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { checkLimits, type Erased, foldEager, type Outcome } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Event } from "../../Service.ts"
import { type Head, StoreError } from "../../Store.ts"
import type { Host } from "../host.ts"
import type { Fingerprint } from "../log/format.ts"
import { checkId } from "../read/head.ts"
import { Backlog } from "./backlog.ts"
import { takeTurn } from "./driver.ts"
import type { Commit } from "./recorder.ts"
import { fingerprintOf, type TurnRequest } from "./request.ts"

export type Listener = (event: Event) => Effect.Effect<void>

/** An event with only the id of a commit, which is all that a process that can read the store needs. */
export type BriefEvent =
  | Exclude<Event, { readonly _tag: "Committed" }>
  | { readonly _tag: "Committed"; readonly checkpointId: number }

/** A turn in this process. */
export class Turn {
  readonly fingerprint: Fingerprint | undefined
  readonly isWake: boolean
  readonly listeners = new Set<Listener>()
  /** Hears of each event before the listeners do, and cannot hold the turn up. */
  observer: ((event: BriefEvent) => void) | undefined = undefined
  readonly backlog = new Backlog()
  readonly abort = new AbortController()
  /** Listeners have heard of every checkpoint up to this one. */
  announced = 0
  /** Renews the lease now, and so learns of a requested cancellation without waiting for the next renewal. */
  renew: Effect.Effect<void> = Effect.void
  private cursor = 0
  private fiber: Fiber.Fiber<Outcome, unknown> | undefined
  private readonly acceptance = Unsafe.makeDeferred<number, unknown>()
  private readonly ending = Unsafe.makeDeferred<Outcome, unknown>()
  /** How many tasks the running superstep has, in the graph and in each subgraph below it. */
  private readonly widths: Array<number> = []

  /** Gives the thread's cursor from before the turn, once the request is stored, or the error that refused it. */
  readonly accepted: Erased<number> = Deferred.await(this.acceptance)
  readonly result: Erased<Outcome> = Deferred.await(this.ending)

  constructor(fingerprint: Fingerprint | undefined, isWake: boolean) {
    this.isWake = isWake
    this.fingerprint = fingerprint
  }

  leased({ last }: Head, renew: Effect.Effect<void>): void {
    this.cursor = this.announced = last
    this.renew = renew
  }

  get isAccepted(): boolean {
    return Unsafe.isComplete(this.acceptance)
  }

  /** Says whether this is the first time. */
  accept(): boolean {
    return Unsafe.complete(this.acceptance, Effect.succeed(this.cursor))
  }

  runsIn(fiber: Fiber.Fiber<Outcome, unknown>): void {
    this.fiber = fiber
  }

  end(exit: Exit.Exit<Outcome, unknown>): void {
    if (Exit.isFailure(exit)) Unsafe.complete(this.acceptance, Exit.failCause(exit.cause))
    Unsafe.complete(this.ending, exit)
  }

  publishCommit({ id, step }: Commit): Effect.Effect<void> {
    this.announced = id
    this.backlog.clear()
    this.observer?.({ _tag: "Committed", checkpointId: id })
    return this.listeners.size === 0 ? Effect.void : this.tellListeners({ _tag: "Committed", ...step() })
  }

  publish(event: Event): Effect.Effect<void> {
    this.backlog.add(event)
    if (event._tag === "StepStart") {
      this.widths.length = event.path.length
      this.widths.push(event.nodes.length)
    }
    this.observer?.(event)
    return this.listeners.size === 0 ? Effect.void : this.tellListeners(event)
  }

  private tellListeners(event: Event): Effect.Effect<void> {
    return foldEager<Listener, void>([...this.listeners], undefined, (_, tell) => tell(event)) as Effect.Effect<void>
  }

  /**
   * Stops the turn between two supersteps, where no side effect is half done, or else when the time is up. It gives up
   * its lease, so that another process can go on at once.
   */
  drain(millis: number): Effect.Effect<void> {
    const idle = Unsafe.makeDeferred<void>()
    // Between a subgraph's supersteps nothing runs only if the subgraph has no siblings. A called graph leaves a
    // gap in the widths, since its caller may be doing other work meanwhile.
    const nothingRuns = (depth: number) => this.widths.slice(0, depth).filter((width) => width === 1).length === depth
    this.listeners.add((event) =>
      event._tag === "StepStart" && nothingRuns(event.path.length)
        ? Effect.andThen(Deferred.succeed(idle, undefined), Effect.never)
        : Effect.void
    )
    return Effect.andThen(
      Effect.raceAll([Deferred.await(idle), Effect.exit(this.result), Effect.sleep(millis)]),
      Effect.suspend(() => (this.fiber ? Fiber.interrupt(this.fiber) : Effect.void))
    )
  }
}

/** What a turn's caller hears of it. */
export interface Waiting {
  readonly listener?: Listener | undefined
  /** If it has fired, the turn is cancelled before any of its nodes can start. */
  readonly signal?: AbortSignal | undefined
  readonly onLease?: (turn: Turn) => void
  readonly onAccepted?: () => void
}

export interface RunningTurns {
  /** The turns that hold a lease, by thread. */
  readonly active: ReadonlyMap<string, Turn>
  readonly launch: (id: string, request: TurnRequest, waiting?: Waiting) => Erased<Turn>
}

export const makeRunningTurns = Effect.fnUntraced(function* (
  host: Host
): Effect.fn.Return<RunningTurns, never, Scope.Scope> {
  const { drainMillis, services, spec } = host
  const scope = yield* Scope.fork(yield* Scope.Scope, "parallel")
  const active = new Map<string, Turn>()
  const launched = new Set<Turn>()
  let draining = false

  // Finalizers run last to first, so this comes before the scope interrupts the turns.
  if (drainMillis !== undefined) {
    yield* Effect.addFinalizer(() => {
      draining = true
      return Effect.forEach([...launched], (turn) => turn.drain(drainMillis), { concurrency: "unbounded" })
    })
  }

  const launch: RunningTurns["launch"] = Effect.fnUntraced(function* (id, request, waiting = {}) {
    if (draining) return yield* new StoreError({ reason: "unavailable", message: "The process is shutting down" })
    if (request.requestId !== undefined) yield* checkId("request id", request.requestId)
    const invalid = checkLimits(spec.definition, request)
    if (invalid) return yield* invalid

    const turn = new Turn(fingerprintOf(spec.definition, request), request._tag === "Wake")
    if (waiting.listener) turn.listeners.add(waiting.listener)
    if (waiting.signal?.aborted) turn.abort.abort(waiting.signal.reason)
    const onAccepted = () => turn.accept() && waiting.onAccepted?.()
    const work = takeTurn(host, id, request, turn.fingerprint, {
      abort: turn.abort,
      publish: (event) => turn.publish(event),
      publishCommit: (commit) => turn.publishCommit(commit),
      onLease: (head, renew) => {
        turn.leased(head, renew)
        if (active.get(id) === turn) return
        active.set(id, turn)
        waiting.onLease?.(turn)
      },
      onAccepted
    })

    const span = yield* Effect.serviceOption(Tracer.ParentSpan)
    const context = Option.isSome(span) ? Context.add(services, Tracer.ParentSpan, span.value) : services
    launched.add(turn)
    const fiber = Fiber.runIn(Effect.runForkWith(context)(work), scope)
    turn.runsIn(fiber)
    Unsafe.whenEnded(fiber, (exit) => {
      launched.delete(turn)
      if (active.get(id) === turn) active.delete(id)
      if (Exit.isSuccess(exit)) onAccepted()
      turn.end(exit)
    })
    return turn
  })

  return { active, launch }
})
