/**
 * A draft is what a node would write if it had to stop now, such as the text of a reply so far. An aborted run keeps the
 * drafts in its tasks' journals. They show in the partial state and outlast abandonment, and going on drops them.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { START } from "../Endpoints.ts"
import type { Task } from "../Task.ts"
import { reduce, type Values } from "./channel.ts"
import { none } from "./frame.ts"
import { DRAFT, SUBGRAPH } from "./ids.ts"
import { type Level, LiveTask, recordEntry } from "./live.ts"
import { withScope } from "./pause.ts"
import { collect, returnToParent } from "./subgraph.ts"
import { exactCodec, orThrow } from "./value/exact.ts"

const drafts = new WeakMap<LiveTask, () => Values | undefined>()

/** Says how to get the running node's draft. Only fields with a reducer take one, so it never replaces a value. */
export const setDraft = (draft: () => Values | undefined): Effect.Effect<void, never, Task> =>
  withScope(
    ({ task }) => Effect.sync(() => void drafts.set(task, draft)),
    () => Effect.void
  )

/** A subgraph's draft is all that it has written so far to the fields for which its own tasks have one. */
const handedOver = Effect.fnUntraced(function* (
  task: LiveTask,
  child: Level,
  updates: ReadonlyArray<Values>
): Effect.fn.Return<ReadonlyArray<Values>, unknown> {
  const { definition, frame } = child
  const tasks = [{ node: START, updates }]
  const state = yield* reduce(definition.channels, frame.state, tasks)
  const copy = new LiveTask(task.level, task.toState(), task.index)
  yield* returnToParent(copy, {
    ...child,
    live: undefined,
    frame: collect(child, { ...frame, tasks }, { ...frame, state })
  })
  return copy.updates!.map(Record.filter((_, field) => updates.some((update) => Object.hasOwn(update, field))))
})

const keepDraft = Effect.fnUntraced(function* (
  task: LiveTask,
  aborted: boolean
): Effect.fn.Return<ReadonlyArray<Values>, unknown> {
  const { definition, frame } = task.level
  const { channels } = definition
  const child = task.levels?.get(SUBGRAPH)
  const inner = child ? yield* keepDrafts(child, aborted) : none
  const given = inner.length > 0 ? yield* handedOver(task, child!, inner) : [(aborted && drafts.get(task)?.()) || {}]
  const updates = given
    .map(Record.filter((_, field) => channels.get(field)?.fold !== undefined))
    .filter((update) => Object.keys(update).length > 0)
  if (updates.length === 0 && !task.journal?.has(DRAFT)) return none
  // One that a reducer refuses would make it refuse the next input too.
  yield* reduce(channels, frame.state, [{ node: task.node, updates }])
  const encoded = updates.map(
    Record.map((write, field) => orThrow(exactCodec(channels.get(field)!.update).encode(write)))
  )
  yield* recordEntry(task, DRAFT, encoded, { timing: "with-next" })
  return updates
})

/** Called when a run stops early. It replaces the drafts of the tasks that it has started, and gives the new ones. */
export const keepDrafts = (level: Level, aborted: boolean): Effect.Effect<ReadonlyArray<Values>> =>
  Effect.map(
    Effect.forEach(level.live?.filter((task) => task.attempt > 0 && task.updates === undefined) ?? none, (task) =>
      // A failure here must not hide the reason for the stop.
      Effect.catchCause(keepDraft(task, aborted), () => Effect.succeed(none))
    ),
    (kept) => kept.flat()
  )
