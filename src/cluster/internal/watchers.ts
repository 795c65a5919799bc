/**
 * Sends the live events of an entity's turns to those who watch one request, or whichever turn ends next.
 */
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import { none } from "../../graph/internal.ts"
import { type BriefEvent, LIVE_BUFFER, type Spec } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Delivery } from "./deliveries.ts"
import { encodeEvent } from "./events.ts"
import { READY } from "./protocol.ts"

interface Watcher {
  readonly requestId: string | null
  readonly queue: Queue.Queue<string, Cause.Done>
}

export const makeWatchers = (spec: Spec, deliveries: ReadonlyMap<string, Delivery>) => {
  const watchers = new Set<Watcher>()

  const watching = (requestId: string) => [...watchers].filter((one) => (one.requestId ?? requestId) === requestId)

  const publish = (requestId: string, event: BriefEvent): void => {
    const audience = watchers.size === 0 ? none : watching(requestId)
    const text = audience.length === 0 ? Option.none() : encodeEvent(spec.definition, event)
    if (Option.isSome(text)) for (const { queue } of audience) Unsafe.offer(queue, text.value)
  }

  /** Tells a new watcher of the replies that are under way, after the commit that they follow. */
  const bringUpToDate = ({ queue, requestId }: Watcher): void => {
    for (const [running, { runningTurn }] of deliveries) {
      const replay = runningTurn && (requestId ?? running) === running ? runningTurn.backlog.replay() : none
      if (replay.length === 0) continue
      for (const event of [{ _tag: "Committed", checkpointId: runningTurn!.announced } as const, ...replay])
        for (const text of Option.toArray(encodeEvent(spec.definition, event))) Unsafe.offer(queue, text)
    }
  }

  const watch = (requestId: string | null): Stream.Stream<string> =>
    Stream.callback<string>(
      (queue) => {
        const watcher = { requestId, queue }
        return Effect.acquireRelease(
          Effect.sync(() => (watchers.add(watcher), Unsafe.offer(queue, READY), bringUpToDate(watcher))),
          () => Effect.sync(() => watchers.delete(watcher))
        )
      },
      { bufferSize: LIVE_BUFFER, strategy: "sliding" }
    )

  /** A refused request was no turn, so those who watch for any turn go on waiting. */
  const end = (requestId: string, accepted: boolean): void => {
    for (const watcher of watching(requestId))
      if (accepted || watcher.requestId !== null) Unsafe.endQueue(watcher.queue)
  }

  return { end, publish, watch }
}
