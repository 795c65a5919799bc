/**
 * Waiting for a thread, and following it: live from a turn in this process, and from the store otherwise.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Queue from "effect/Queue"
import type { Erased, Outcome } from "../../../graph/internal.ts"
import type { Event } from "../../Service.ts"
import type { Host } from "../host.ts"
import { checkpointIn, encodeError, restore, restoreError } from "../log/ending.ts"
import { headOf, readThread } from "../read/head.ts"
import { between } from "../read/history.ts"
import { renderStep } from "../read/steps.ts"
import { keyOf } from "../spec.ts"
import type { Listener, Turn } from "../turn/running.ts"

/** How often a thread that runs elsewhere is looked at. */
export const POLL = "100 millis"

/** The live events kept for a slow follower. It gets the commits among those that it loses from the store. */
export const LIVE_BUFFER = 1024

/** The entries read at once when catching up. */
export const PAGE = 512

/** The thread's outcome, or nothing while it runs. */
const outcomeNow = (host: Host, id: string): Erased<Outcome | undefined> =>
  Effect.gen(function* () {
    const { checkpoint, head, meta } = yield* readThread(host, id)
    if (head.status === "running") return undefined
    return yield* restore(host.spec, { status: head.status!, error: meta.error }, checkpoint)
  })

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
  const { spec, store } = host
  const key = keyOf(spec, id)
  let cursor = after

  const catchUp = Effect.fnUntraced(function* (to: number) {
    cursor ??= to
    while (listener !== undefined && cursor < to) {
      const end: number = Math.min(to, cursor + PAGE)
      for (const step of yield* between(store, key, cursor, end, renderStep(spec, id)))
        yield* listener({ _tag: "Committed", ...step })
      cursor = end
    }
  })

  const relay = Effect.fnUntraced(function* (turn: Turn, tell: Listener) {
    const buffer = yield* Queue.sliding<readonly [number, Event] | undefined>(LIVE_BUFFER)
    let count = 0
    const enqueue: Listener = (event) => Effect.asVoid(Queue.offer(buffer, [count++, event]))
    const from = yield* Effect.acquireRelease(
      Effect.sync(() => (turn.listeners.add(enqueue), turn.announced)),
      () => Effect.sync(() => turn.listeners.delete(enqueue))
    )
    yield* Effect.forkScoped(Effect.andThen(Effect.exit(turn.result), Queue.offer(buffer, undefined)))
    yield* catchUp(from)
    let expected = 0
    let lost = false
    for (let item = yield* Queue.take(buffer); item !== undefined; item = yield* Queue.take(buffer)) {
      const [number, event] = item
      lost ||= number !== expected
      expected = number + 1
      if (event._tag !== "Committed") yield* tell(event)
      else if (event.checkpointId > cursor!) {
        // An input whose router recorded something is two checkpoints, and only the second is announced.
        yield* lost || event.source !== "step" ? catchUp(event.checkpointId) : tell(event)
        cursor = event.checkpointId
        lost = false
      }
    }
  }, Effect.scoped)

  for (;;) {
    const turn = active.get(id)
    if (turn !== undefined) {
      if (listener !== undefined) yield* relay(turn, listener)
      const exit = yield* Effect.exit(turn.result)
      // A refused request, or a run that lost its lease or its store, does not say how the thread stands.
      const accepted = Exit.isSuccess(yield* Effect.exit(turn.accepted))
      const head = yield* headOf(store, key)
      if (!accepted || (Exit.isFailure(exit) && head.status === "running")) {
        if (otherwise) return yield* otherwise
        continue
      }
      yield* catchUp(head.last)
      if (Exit.isSuccess(exit)) return exit.value
      // As it would come from the store, so that the error does not depend on when the caller came.
      return yield* restoreError(spec.errors, encodeError(spec.errors, exit.cause), checkpointIn(exit))
    }
    const head = yield* headOf(store, key)
    yield* catchUp(head.last)
    const outcome = head.status === "running" ? undefined : yield* outcomeNow(host, id)
    if (outcome !== undefined) return outcome
    yield* Effect.sleep(POLL)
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
