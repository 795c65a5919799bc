/**
 * Tells a reader what a turn on another runner does. Live events can be lost. Commits cannot: each comes from the store,
 * by a cursor that no takeover resets.
 */
import type * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Queue from "effect/Queue"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import type { Erased } from "../../graph/internal.ts"
import {
  type BriefEvent,
  between,
  type Host,
  keyOf,
  type Listener,
  LIVE_BUFFER,
  PAGE,
  POLL,
  renderStep
} from "../../threads/internal.ts"
import type { Step } from "../../threads/Thread.ts"
import { decodeEvent } from "./events.ts"
import { READY } from "./protocol.ts"

/** How long to wait for the live events to begin, and for the last of them. */
const GRACE = "1 second"

/** After this long without word from a runner, the store is asked. */
export const SILENCE = "500 millis"

export interface Source<A> {
  readonly watch: Stream.Stream<string, unknown>
  /** Gives the turn's end, with its last checkpoint unless it was refused. */
  readonly until: Erased<A & { readonly last?: number | undefined }>
  /** Waits until the log has an entry above `past`. Without it, `newest` is asked throughout every silence. */
  readonly grown?: (past: number) => Erased<void>
  /** The turn's newest entry in the store, or 0. */
  readonly newest: Erased<number>
}

export const relay = <A>(
  { spec, store }: Host,
  id: string,
  after: number,
  tell: Listener,
  source: Source<A>
): Erased<A> =>
  Effect.gen(function* () {
    const queue = yield* Queue.sliding<BriefEvent, Cause.Done>(LIVE_BUFFER)
    const ready = yield* Deferred.make<void>()
    let heard = false
    let quiet = true

    const receive = (text: string): Effect.Effect<unknown> => {
      if (text === READY) return Deferred.succeed(ready, undefined)
      heard = true
      quiet = false
      return Queue.offerAll(queue, Option.toArray(decodeEvent(spec.definition, text)))
    }
    // A runner that leaves ends the stream with an interruption.
    const watching = yield* Stream.runForEach(source.watch, receive).pipe(
      Effect.sandbox,
      Effect.retry(Schedule.spaced(POLL)),
      Effect.forkScoped
    )
    let found = after
    const lookInStore = Effect.gen(function* () {
      if (source.grown) yield* Effect.ignore(source.grown(found))
      quiet = true
      yield* Effect.sleep(SILENCE)
      const checkpointId = quiet ? yield* source.newest : 0
      if (!quiet || checkpointId <= found) return
      found = checkpointId
      yield* Queue.offer(queue, { _tag: "Committed", checkpointId })
    })
    yield* Effect.forkScoped(Effect.forever(Effect.ignore(lookInStore)))
    const ending = yield* Effect.timeoutOption(Deferred.await(ready), GRACE).pipe(
      Effect.andThen(source.until),
      Effect.tap(({ last = 0 }) =>
        Effect.andThen(
          heard || last > after ? Effect.timeoutOption(Fiber.await(watching), GRACE) : Effect.void,
          Queue.offer(queue, { _tag: "Committed", checkpointId: last })
        )
      ),
      Effect.ensuring(Queue.end(queue)),
      Effect.forkScoped
    )

    let read = after
    const unsent: Array<Step> = []
    const sendUpTo = Effect.fnUntraced(function* (checkpointId: number, known: number) {
      for (;;) {
        while (unsent.length > 0 && unsent[0].checkpointId <= checkpointId)
          yield* tell({ _tag: "Committed", ...unsent.shift()! })
        if (read >= checkpointId) return
        const to = Math.min(known, read + PAGE)
        unsent.push(...(yield* between(store, keyOf(spec, id), read, to, renderStep(spec, id))))
        read = to
      }
    })
    yield* Stream.runForEachArray(Stream.fromQueue(queue), (events) => {
      // One read serves all the commits that have arrived together.
      const known = Math.max(...events.map((event) => (event._tag === "Committed" ? event.checkpointId : 0)))
      return Effect.forEach(
        events,
        (event) => (event._tag === "Committed" ? sendUpTo(event.checkpointId, known) : tell(event)),
        { discard: true }
      )
    })
    return yield* Fiber.join(ending)
  }).pipe(Effect.scoped)
