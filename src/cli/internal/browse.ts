/**
 * Reads threads without their graph's code.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import { openBreakpoints, openQuestions, openWaits, unfinished } from "../../graph/internal.ts"
import { Checkpointer, type Key } from "../../threads/Checkpointer.ts"
import {
  between,
  checkId,
  checkpointAt,
  type Description,
  headOf,
  isOrphaned,
  parseDescription,
  reading,
  readUnleased,
  spentIn,
  type Stored,
  type Moment,
  summaryOf
} from "../../threads/internal.ts"
import { ThreadNotFoundError } from "../../threads/ThreadError.ts"
import { diff } from "./diff.ts"
import { UsageError } from "./errors.ts"
import { actionFactsOf } from "./needs.ts"
import { stopOf } from "./stop.ts"
import type { Standing, Step } from "./views.ts"

export const graphs = Checkpointer.use((store) => Effect.map(store.descriptions, (all) => [...all.keys()]))

/** The graph's nodes and edges, as the last process that had its code stored them. */
export const describe = Effect.fnUntraced(function* (graph: string) {
  const all = yield* (yield* Checkpointer).descriptions
  const text = all.get(graph)
  if (text !== undefined) return yield* reading(graph, (): Description => parseDescription(graph, "its graph", text))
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

const distinct = (tasks: ReadonlyArray<{ readonly node: string }>) => [...new Set(tasks.map(({ node }) => node))]

const stepOf = ({ frame, slots }: Stored, data: Moment): Step => ({
  checkpointId: data.id,
  parentId: data.parent,
  source: data.source,
  at: data.at,
  took: data.took ?? 0,
  ran: data.ran.map(({ node, tasks = 1, to = [] }) => ({ node, tasks, to })),
  step: frame.step,
  next: distinct(frame.tasks),
  spent: spentIn(slots)
})

/** One cheap read that tells a follower whether to look again. */
export const versionOf = Effect.fnUntraced(function* (key: Key) {
  const head = yield* headOf(yield* Checkpointer, key)
  const now = yield* Clock.currentTimeMillis
  return [head.epoch, head.last, head.status, head.updatedAt, !head.leasedUntil, isOrphaned(head, now)].join()
})

/** Where a thread stands, and its checkpoints above `after`. */
export const thread = Effect.fnUntraced(function* (key: Key, after: number) {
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
    spent: spentIn(stored.slots),
    error: meta.error && (yield* stopOf(store, key, yield* describe(key.graph), meta.error))
  }
  const steps = yield* between(store, key, after, stored.id, stepOf)
  return { standing, steps, state: stored.frame.partialState ?? stored.frame.state }
})

/** Each replay ends at its checkpoint, so nothing changes the state that it gives. */
const load = (key: Key, checkpointId: number) =>
  Checkpointer.use((store) =>
    checkpointAt(store, key, checkpointId, ({ frame }, { parent }) => ({ parent, state: frame.state }))
  )

export const stateAt = (key: Key, checkpointId: number) =>
  Effect.map(load(key, checkpointId), ({ state }): Schema.JsonObject => state)

export const changesAt = Effect.fnUntraced(function* (key: Key, checkpointId: number) {
  const { parent, state } = yield* load(key, checkpointId)
  return diff(parent === undefined ? {} : yield* stateAt(key, parent), state)
})
