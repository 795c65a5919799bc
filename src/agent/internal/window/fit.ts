/**
 * Chooses the cuts that bring a view within its room. A cut frees about half of the room, so that many prompts in a row
 * start alike.
 */
import * as Effect from "effect/Effect"
import type { SummaryJob } from "./summary.ts"
import {
  hasUnseenResults,
  latestRounds,
  requestOf,
  sizeOf,
  summarised,
  type View,
  type Viewer,
  viewOf
} from "./view.ts"

export interface Room extends Omit<SummaryJob, "earlier" | "key" | "messages" | "meter"> {
  /** The tokens that the history may take. */
  readonly tokens: number
  readonly resultTokens: number
}

/** Below this, a result would be little more than the note on what is left out. */
const SHORTEST_RESULT = 100

/** What the model has not seen yet is given up last. */
export const fit = Effect.fnUntraced(function* (viewer: Viewer, start: View, room: Room) {
  const request = requestOf(start)
  const requestSize = request?.size ?? 0
  const free = Math.max(0, room.tokens - requestSize)
  const goal = requestSize + free / 2
  const olderSize = (view: View, count: number) => sizeOf(view.rest.slice(0, count).filter((sent) => sent !== request))

  const recent = start.rest[latestRounds(start, free / 4)]
  const droppedBefore = Math.max(start.cut.droppedBefore, recent?.position ?? 0)
  let view: View = yield* viewOf(viewer, { ...start.cut, droppedBefore, resultTokens: room.resultTokens })

  const older = latestRounds(view, Math.max(0, free / 2 - room.summaryTokens))
  // A summary of very little would cost a call and free nothing.
  if (view.size > goal && olderSize(view, older) > Math.max(free / 8, SHORTEST_RESULT))
    view = yield* summarised(viewer, view, older, room)

  while (view.size > room.tokens && view.cut.resultTokens > SHORTEST_RESULT && hasUnseenResults(view)) {
    const resultTokens = Math.max(SHORTEST_RESULT, Math.floor(view.cut.resultTokens / 2))
    view = yield* viewOf(viewer, { ...view.cut, resultTokens })
  }

  // Even the last round is too long, as with huge arguments or hundreds of calls.
  if (view.size > room.tokens && olderSize(view, view.rest.length) > 0)
    view = yield* summarised(viewer, view, view.rest.length, room)
  return view
})

/** For a request that leaves no room for the whole summary. The stored summary stays as it is, for later requests. */
export const squeeze = Effect.fnUntraced(function* (viewer: Viewer, view: View, tokens: number) {
  const { summary } = view.cut
  if (summary === undefined || view.size <= tokens) return view
  const request = requestOf(view)
  const kept = summary.kept.filter((position) => position === request?.position)
  const withText = (text: string) => viewOf(viewer, { ...view.cut, summary: { ...summary, kept, text } })
  const spare = tokens - (yield* withText("…")).size
  const squeezed = yield* withText(spare < SHORTEST_RESULT ? "" : yield* viewer.meter.clip(summary.text, 0.9 * spare))
  return { ...squeezed, cut: view.cut }
})
