/**
 * Lets all the readers of a turn in this process share one relay from its runner. Each reader keeps its own cursor and
 * buffer, so a slow one holds up nobody.
 */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Erased, Outcome } from "../../graph/internal.ts"
import type { Head } from "../../threads/Checkpointer.ts"
import { Backlog, type Host, type Listener, type LiveTurn, makeReader } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import { relay, type Source } from "./relay.ts"

interface End {
  readonly exit: Exit.Exit<Outcome, unknown>
  readonly last: number
}

class SharedRelay implements LiveTurn {
  readonly listeners = new Set<Listener>()
  readonly backlog = new Backlog()
  readonly fiber: Fiber.Fiber<End, unknown>
  readonly result: Erased<End>
  announced: number
  readers = 0

  constructor(host: Host, { id, last }: Head, source: Source<End>) {
    this.announced = last
    const publish: Listener = (event) => {
      if (event._tag === "Committed") this.announced = event.checkpointId
      this.backlog.add(event)
      return Effect.forEach([...this.listeners], (tell) => tell(event), { discard: true })
    }
    this.fiber = Effect.runForkWith(host.services)(relay<End>(host, id, last, publish, source))
    this.result = Fiber.join(this.fiber)
  }
}

/** Gives the function that follows a thread whose head says that it is running. */
export const makeAttach = (host: Host, sourceOf: (head: Head) => Source<End>) => {
  const relays = new Map<string, SharedRelay>()

  return (head: Head, listener: Listener, after: number | undefined): Erased<Outcome> => {
    // A reader of the next turn must not join a relay that is about to end with this one.
    const name = JSON.stringify([head.id, head.epoch, head.meta])
    const join = Effect.sync(() => {
      const known = relays.get(name)
      // One that the store has failed may still have slow readers.
      const shared = known && !Unsafe.poll(known.fiber) ? known : new SharedRelay(host, head, sourceOf(head))
      relays.set(name, shared)
      shared.readers++
      return shared
    })
    const read = Effect.fnUntraced(function* (shared: SharedRelay) {
      const reader = makeReader(host, head.id, listener, after ?? head.last)
      yield* reader.listen(shared)
      const { exit, last } = yield* shared.result
      // A slow reader may have lost the last commits from its buffer.
      yield* reader.catchUp(Math.min(last, shared.announced))
      return yield* exit
    })
    return Effect.acquireUseRelease(join, read, (shared) => {
      if (--shared.readers > 0) return Effect.void
      if (relays.get(name) === shared) relays.delete(name)
      return Fiber.interrupt(shared.fiber)
    })
  }
}
