/**
 * To find what is due outside a busy group, a store reads past all of that group's backlog. Done after every turn, that
 * would make the backlog drain in quadratic time, so each search starts where the last one for the same groups got to.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Inbox } from "../../Store.ts"

/** A write can be seen this long after the time that it made its thread due. */
const LAG_MILLIS = 1000

/** How often a search starts from the beginning, for a thread that was leased or whose writer's clock is slow. */
const AFRESH_MILLIS = 10_000

export const skippingBacklogs = (inbox: Inbox): Inbox["due"] => {
  /** For a set of groups, the time before which no thread of any other was due. */
  const reached = new Map<string, number>()
  let since = -Infinity

  return Effect.fnUntraced(function* (options) {
    const now = yield* Clock.currentTimeMillis
    if (Math.abs(now - since) >= AFRESH_MILLIS) {
      reached.clear()
      since = now
    }
    if (options.except.length === 0) return yield* inbox.due(options)
    const groups = JSON.stringify(options.except.toSorted())
    const from = reached.get(groups)
    const found = yield* inbox.due({ ...options, from })
    const earliest = found.threads.reduce((time, { at = 0 }) => Math.min(time, at), now - LAG_MILLIS)
    reached.set(groups, Math.max(from ?? 0, earliest))
    return found
  })
}
