/**
 * Waiting for a thread, and following it: live from a turn in this process, and from the store otherwise.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Queue from "effect/Queue"
import type { Erased, Outcome } from "../../../graph/internal.ts"
import type { Event } from "../../Service.ts"
import type { Head, Key, Service as Store } from "../../Store.ts"
import { ThreadNotFoundError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { checkpointIn, encodeError, restore, restoreError } from "../log/ending.ts"
import { headOf, readThread } from "../read/head.ts"
import { between } from "../read/history.ts"
import { renderStep } from "../read/steps.ts"
import { POLL } from "../read/watch.ts"
import { keyOf } from "../spec.ts"
import { type Backlog, isPiece } from "../turn/backlog.ts"
import type { Listener, Turn } from "../turn/running.ts"

/** The live events kept for a slow follower. It gets the commits among those that it loses from the store. */
export const LIVE_BUFFER = 1024

/** The entries read at once when catching up. */
export const PAGE = 512

/** How often a reader polls for what a wake elsewhere will do. That wake's process may be dead. */
const WAKE_POLLS = 10

/**
 * The head, once a wake elsewhere has started its turn or let go. A scheduler may take the lease before the sender of a
 * signal or a message does, and the sender's `wait` must not then give the outcome of the turn before.
 */
const headAfterWake = Effect.fnUntraced(function* (store: Store, key: Key): Effect.fn.Return<Head, unknown> {
  for (let polls = 0; ; polls++) {
    const head = Option.getOrUndefined(yield* store.head(key))
    const isTaken = head?.status !== "running" && (head?.leasedUntil ?? 0) > (yield* Clock.currentTimeMillis)
    if (isTaken && store.inbox !== undefined && polls < WAKE_POLLS) yield* Effect.sleep(POLL)
    else return head?.status === undefined ? yield* new ThreadNotFoundError({ thread: key.id }) : head
  }
})

/** The thread's outcome, or nothing while it runs. */
const outcomeNow = (host: Host, id: string): Erased<Outcome | undefined> =>
  Effect.gen(function* () {
    const { checkpoint, head, meta } = yield* readThread(host, id)
    if (head.status === "running") return undefined
    return yield* restore(host.spec, { status: head.status!, error: meta.error }, checkpoint)
  })

/** The reads that a head has prompted, so that the readers who learn of it together make each of them once. */
const readsAfter = new WeakMap<Head, Map<string, Fiber.Fiber<unknown, unknown>>>()

const sharedRead = <A>({ services }: Host, head: Head, name: string, read: Erased<A>): Erased<A> =>
  Effect.suspend(() => {
    const reads = readsAfter.get(head) ?? new Map<string, Fiber.Fiber<unknown, unknown>>()
    // It has a fiber of its own, since the reader that starts it may leave. The store's deadline ends it.
    if (!reads.has(name)) readsAfter.set(head, reads.set(name, Effect.runForkWith(services)(read)))
    return Fiber.join(reads.get(name)!) as Erased<A>
  })

/** A turn whose events can be heard in this process. */
export interface LiveTurn {
  readonly listeners: Set<Listener>
  /** Listeners have heard of every checkpoint up to this one. */
  readonly announced: number
  readonly backlog: Backlog
  readonly result: Erased<unknown>
}

/** Tells one listener of each checkpoint above `after` once, whether it comes live or from the store. */
export const makeReader = (host: Host, id: string, tell: Listener, after: number | undefined) => {
  const { spec, store } = host
  let cursor = after

  /** `seen` is the head that `to` comes from, if other readers may have it too. */
  const catchUp = Effect.fnUntraced(function* (to: number, seen?: Head) {
    cursor ??= to
    while (cursor < to) {
      const end: number = Math.min(to, cursor + PAGE)
      const read = between(store, keyOf(spec, id), cursor, end, renderStep(spec, id))
      // Only the last page is shared, or all would stay in memory until the reader has caught up.
      for (const step of yield* seen && end === to ? sharedRead(host, seen, `after ${cursor}`, read) : read)
        yield* tell({ _tag: "Committed", ...step })
      cursor = end
    }
  })

  /** Ends when the turn does. */
  const listen = Effect.fnUntraced(function* (turn: LiveTurn) {
    const buffer = yield* Queue.sliding<readonly [number, Event, Listener] | undefined>(LIVE_BUFFER)
    let count = 0
    let current: Listener
    /** The replay holds what the turn has published until now, and the new listener gets the rest. */
    const subscribe = () => {
      turn.listeners.delete(current)
      // An event is numbered when it is sent, which may be later than when its Effect is made.
      const enqueue: Listener = (event) =>
        Effect.suspend(() => Effect.asVoid(Queue.offer(buffer, [count++, event, enqueue])))
      turn.listeners.add((current = enqueue))
      return { from: turn.announced, replay: turn.backlog.replay() }
    }
    const join = ({ from, replay }: ReturnType<typeof subscribe>) =>
      Effect.andThen(catchUp(from), Effect.forEach(replay, tell, { discard: true }))
    const first = yield* Effect.acquireRelease(Effect.sync(subscribe), () =>
      Effect.sync(() => turn.listeners.delete(current))
    )
    yield* Effect.forkScoped(Effect.andThen(Effect.exit(turn.result), Queue.offer(buffer, undefined)))
    yield* join(first)
    let expected = 0
    let lost = false
    /** A reply that has lost a delta is held back until the reader has caught up, and then sent whole. */
    let hasGap = false
    for (let item = yield* Queue.take(buffer); item !== undefined; item = yield* Queue.take(buffer)) {
      const [number, event, heardBy] = item
      lost ||= number !== expected
      hasGap ||= number !== expected
      expected = number + 1
      if (event._tag !== "Committed") {
        if (!isPiece(event) || (!hasGap && heardBy === current!)) yield* tell(event)
      } else if (event.checkpointId > cursor!) {
        // An input whose router recorded something is two checkpoints, and only the second is announced.
        yield* lost || event.source !== "step" ? catchUp(event.checkpointId) : tell(event)
        cursor = event.checkpointId
        lost = false
      }
      if (hasGap && expected === count) {
        hasGap = false
        yield* join(subscribe())
      }
    }
  }, Effect.scoped)

  return { catchUp, listen }
}

/**
 * Tells `listener`, if there is one, of every checkpoint above `after` and of live events, and gives the outcome. If a
 * turn in this process leaves the thread unsettled, it does `otherwise`, or else waits on.
 */
export const follow = Effect.fnUntraced(function* (
  host: Host,
  active: ReadonlyMap<string, Turn>,
  id: string,
  listener?: Listener,
  after?: number,
  otherwise?: Erased<Outcome>
): Effect.fn.Return<Outcome, unknown> {
  const { spec, store, watch } = host
  const key = keyOf(spec, id)
  const reader = listener && makeReader(host, id, listener, after)
  let changed: Head | undefined

  for (;;) {
    const turn = active.get(id)
    if (turn !== undefined) {
      changed = undefined
      if (reader) yield* reader.listen(turn)
      const exit = yield* Effect.exit(turn.result)
      // A refused request, or a run that was interrupted or lost its lease or its store, does not say how the thread stands.
      const accepted = Exit.isSuccess(yield* Effect.exit(turn.accepted))
      const head = yield* headOf(store, key)
      if (!accepted || (Exit.isFailure(exit) && (head.status === "running" || Cause.hasInterruptsOnly(exit.cause)))) {
        if (otherwise) return yield* otherwise
        continue
      }
      if (reader) yield* reader.catchUp(head.last)
      if (Exit.isSuccess(exit)) return exit.value
      // As it would come from the store, so that the error does not depend on when the caller came.
      return yield* restoreError(spec.errors, encodeError(spec.errors, exit.cause), checkpointIn(exit))
    }
    const head: Head = changed ?? (yield* headAfterWake(store, key))
    if (reader) yield* reader.catchUp(head.last, head)
    const outcome =
      head.status === "running" ? undefined : yield* sharedRead(host, head, "outcome", outcomeNow(host, id))
    if (outcome !== undefined) return outcome
    changed = yield* watch.next(head)
  }
})

/**
 * A repeated request may follow one run of its turn, and later take the turn over. This tells `listener` of the
 * checkpoints that were stored in between. If they cannot be read, it hears no more and the call fails.
 */
export const withoutGaps = <A>(
  { spec, store }: Host,
  id: string,
  listener: Listener,
  use: (listener: Listener) => Erased<A>
): Erased<A> =>
  Effect.suspend(() => {
    let heard: number | undefined
    let failure: Erased<never> | undefined

    const fill = Effect.fnUntraced(function* (after: number, to: number) {
      for (let from = after; from < to; from += PAGE)
        for (const step of yield* between(
          store,
          keyOf(spec, id),
          from,
          Math.min(to, from + PAGE),
          renderStep(spec, id)
        ))
          yield* listener({ _tag: "Committed", ...step })
    })

    const tell: Listener = (event) => {
      if (failure) return Effect.void
      if (event._tag !== "Committed") return listener(event)
      const after = heard
      heard = event.checkpointId
      if (after === undefined || after === event.parentId) return listener(event)
      return Effect.matchEffect(fill(after, event.checkpointId - 1), {
        onSuccess: () => listener(event),
        onFailure: (error) => Effect.sync(() => (failure = Effect.fail(error)))
      })
    }
    return Effect.tap(use(tell), () => failure ?? Effect.void)
  })
