/**
 * Reads threads without their graph's code.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { openBreakpoints, openQuestions, openWaits, unfinished } from "../../graph/internal.ts"
import { tablesVersion } from "../../sql/internal.ts"
import { Checkpointer, type Key } from "../../threads/Checkpointer.ts"
import {
  between,
  checkId,
  headOf,
  isOrphaned,
  parseDescription,
  reading,
  readItems,
  readUnleased,
  spentByPathIn,
  spentIn,
  summaryOf
} from "../../threads/internal.ts"
import { ThreadNotFoundError } from "../../threads/ThreadError.ts"
import { UsageError } from "./errors.ts"
import { actionFactsOf } from "./needs.ts"
import { distinct, stepOf } from "./rows.ts"
import { innermost } from "./runs.ts"
import { stopOf } from "./stop.ts"
import type { InboxEntry, Standing } from "./views.ts"

export const graphs = Checkpointer.use((store) => Effect.map(store.descriptions, (all) => [...all.keys()]))

/** The graph's nodes and edges, as the last process that had its code stored them. */
export const describe = Effect.fnUntraced(function* (graph: string) {
  const all = yield* (yield* Checkpointer).descriptions
  const text = all.get(graph)
  if (text !== undefined) return yield* reading(graph, () => parseDescription(graph, "its graph", text))
  return yield* new UsageError({ message: `The store has no graph "${graph}". It has: ${[...all.keys()].join(", ")}` })
})

export const find = Effect.fnUntraced(function* (id: string, graph: string | undefined) {
  yield* checkId("thread id", id)
  if (graph !== undefined) return yield* Effect.as(describe(graph), { graph, id })
  const store = yield* Checkpointer
  const found = yield* Effect.filter(yield* graphs, (graph) => Effect.map(store.head({ graph, id }), Option.isSome))
  if (found.length === 0) return yield* new ThreadNotFoundError({ thread: id })
  if (found.length === 1) return { graph: found[0], id }
  return yield* new UsageError({ message: `Choose the graph of "${id}" with --graph: ${found.join(", ")}` })
})

/** One cheap read that tells a follower whether to look again. */
export const versionOf = Effect.fnUntraced(function* (key: Key) {
  const head = yield* headOf(yield* Checkpointer, key)
  const now = yield* Clock.currentTimeMillis
  return [head.epoch, head.last, head.status, head.updatedAt, !head.leasedUntil, isOrphaned(head, now)].join()
})

/** Where a thread stands. `last` is the entry that its log had reached. */
export const standingOf = Effect.fnUntraced(function* (key: Key) {
  const store = yield* Checkpointer
  const { head, meta, stored } = yield* readUnleased(store, key)
  const { frame } = stored
  const standing: Standing = {
    graph: key.graph,
    ...summaryOf(head),
    ...actionFactsOf({ meta, stored }),
    orphaned: isOrphaned(head, yield* Clock.currentTimeMillis),
    checkpointId: stored.id,
    step: stored.frame.step,
    next: distinct(unfinished(frame)),
    questions: openQuestions(frame),
    breakpoints: openBreakpoints(frame),
    waits: openWaits(frame),
    pending: innermost(frame),
    context: stored.context,
    spent: spentIn(stored.slots),
    spentByPath: spentByPathIn(stored.slots),
    error: meta.error && (yield* stopOf(store, key, yield* describe(key.graph), meta.error, frame))
  }
  return { standing, last: Math.max(head.last, stored.id), state: frame.partialState ?? frame.state }
})

/** Where a thread stands, and its checkpoints above `after`. */
export const thread = Effect.fnUntraced(function* (key: Key, after: number) {
  const { standing, state } = yield* standingOf(key)
  const steps = yield* between(yield* Checkpointer, key, after, standing.checkpointId, stepOf)
  return { standing, steps, state }
})

export const inbox = Effect.fnUntraced(function* (key: Key) {
  // The first release's tables have no inboxes.
  const items = (yield* tablesVersion) < 2 ? [] : yield* readItems(yield* Checkpointer, key)
  return items.map(({ at, id, ...item }): InboxEntry =>
    "signal" in item
      ? { id, at, signal: item.signal, value: item.value }
      : { id, at, whenBusy: item.whenBusy, schedule: item.schedule, value: item.input }
  )
})
