/**
 * Between the stored form of a frame and a frame whose values are still JSON. Neither direction needs the graph.
 */
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import type { Mutable } from "effect/Types"
import { childrenInUse, type Frame, none, SUBGRAPH, type TaskState } from "../../../graph/internal.ts"
import { applyChanges, type Changes, copyOf, type Owned } from "./change.ts"
import { diffJson } from "./diff.ts"
import type { FrameData, JsonValues, TaskData, TaskResult } from "./format.ts"
import { type Around, printWrite, readPayload, readWrites } from "./writes.ts"

export interface JsonTask extends Mutable<TaskState> {
  journal?: Map<string, Schema.Json> | undefined
  children?: Map<string, { readonly frame: JsonFrame }> | undefined
}

/** A frame whose values are JSON. A replay changes it in place, so read it before taking the next. */
export interface JsonFrame extends Mutable<Frame> {
  state: Record<string, Schema.Json>
  partialState?: JsonValues | undefined
  tasks: Array<JsonTask>
  parentUpdates: Array<JsonValues>
}

export const changed = (state: JsonValues, changes: Changes): JsonValues =>
  applyChanges(copyOf(state, Object.keys(state)), changes)

/** A copy that no replay of the original changes. */
export const copyFrame = (frame: JsonFrame): JsonFrame => ({
  ...frame,
  state: copyOf(frame.state, Object.keys(frame.state)),
  parentUpdates: [...frame.parentUpdates],
  tasks: frame.tasks.map((task) => ({
    ...task,
    journal: task.journal && new Map(task.journal),
    children:
      task.children && new Map([...task.children].map(([key, child]) => [key, { frame: copyFrame(child.frame) }]))
  }))
})

/** The task with a result that has been stored for it. */
export const withResult = (task: JsonTask, result: TaskResult, around: Around): JsonTask => {
  const updates = result.updates ?? result.writes?.map((writes) => readWrites(around, writes))
  return {
    ...task,
    updates,
    targets: result.targets,
    toParent: result.toParent,
    finished: result.finished,
    waits: result.questions && new Map(result.questions),
    attempt: result.attempts ?? task.attempt,
    took: result.took ?? task.took,
    children: childrenInUse({ updates, finished: result.finished }, task.children)
  }
}

/** The frame that `data` makes of the one before it, or of its parent's state if it is a child's first. */
export const applyFrame = (data: FrameData, before?: JsonFrame, parent?: JsonValues, owned?: Owned): JsonFrame => {
  const base = data.inherit === undefined ? before : undefined
  const old = base?.state ?? copyOf(parent ?? {}, data.inherit ?? none)
  // Payloads build on the old state, which the changes then alter in place.
  const sends = data.tasks.map(({ send, shared }) => send && { payload: readPayload(old, send[0], shared) })
  const state = applyChanges(old, data.changes, owned)
  const parentUpdates = base?.parentUpdates ?? []
  for (const update of data.outbox ?? none) parentUpdates.push(update)

  const taskOf = (task: TaskData, index: number): JsonTask => {
    const { calls = none, injected, journal, nested, node } = task
    // Most tasks have not begun, and are only a name.
    if (Object.keys(task).length === 1) return { node }
    const children = nested ? [[SUBGRAPH, nested] as const, ...calls] : calls
    const planned: JsonTask = {
      node,
      send: sends[index],
      injected,
      journal: journal && new Map(journal),
      children:
        filled(children) &&
        new Map(children.map(([key, child]) => [key, { frame: applyFrame(child, undefined, state) }]))
    }
    return withResult(planned, task, { old: state })
  }
  return {
    state,
    partialState: data.view && changed(state, data.view),
    step: data.step,
    tasks: data.tasks.map(taskOf),
    joins: data.joins ?? {},
    deferred: data.deferred ?? none,
    visits: data.visits && new Map(data.visits),
    breakpoints: data.holds ?? none,
    parentUpdates,
    parentFields: data.touched ?? none
  }
}

export const filled = <A>(list: ReadonlyArray<A>): ReadonlyArray<A> | undefined =>
  list.length === 0 ? undefined : list

/** The stored form of a frame, around the parts that have been printed already. */
export const assembleFrame = (
  frame: Frame,
  changes: Changes,
  tasks: FrameData["tasks"],
  outbox: FrameData["outbox"]
): FrameData => ({
  step: frame.step,
  joins: Object.keys(frame.joins).length === 0 ? undefined : frame.joins,
  deferred: filled(frame.deferred),
  visits: frame.visits && [...frame.visits],
  holds: filled(frame.breakpoints),
  touched: filled(frame.parentFields),
  changes,
  tasks,
  outbox
})

export const printTiming = ({ attempt = 1, took }: TaskState): TaskResult => ({
  attempts: attempt > 1 ? attempt : undefined,
  took: took || undefined
})

/** Whole updates cannot say that a field is unset. */
const printUpdates = (updates: ReadonlyArray<JsonValues> | undefined): TaskResult =>
  updates?.some((update) => Object.values<unknown>(update).includes(undefined))
    ? { writes: updates.map(Record.map((json, field) => printWrite({ old: {} }, field, json, false))) }
    : { updates }

export const printResult = (task: TaskState): TaskResult => ({
  ...printUpdates(task.updates as TaskResult["updates"]),
  targets: task.targets as TaskResult["targets"],
  toParent: task.toParent || undefined,
  finished: task.finished || undefined,
  questions: task.waits && [...task.waits],
  ...printTiming(task)
})

export const printTask = (task: TaskState, state: JsonValues): TaskData => {
  const children = [...(task.children ?? none)].map(([key, { frame }]) => [key, printFrame(frame, state)] as const)
  return {
    node: task.node,
    send: task.send && [task.send.payload as Schema.Json],
    injected: task.injected || undefined,
    ...printResult(task),
    journal: task.journal && [...task.journal],
    nested: children.find(([key]) => key === SUBGRAPH)?.[1],
    calls: filled(children.filter(([key]) => key !== SUBGRAPH))
  }
}

const changesBetween = (before: JsonValues, after: JsonValues): Changes =>
  Object.fromEntries([
    ...Object.keys(before).flatMap((key) => (Object.hasOwn(after, key) ? [] : [[key, { unset: true }]])),
    ...Object.entries(after).flatMap(([key, json]) =>
      json === before[key] ? [] : [[key, diffJson(before[key], json)]]
    )
  ])

/** A frame whose values are JSON, with all its progress. It stands alone, or as a child on its parent's state. */
export const printFrame = (frame: Frame, parent?: JsonValues): FrameData => {
  const { partialState, state } = frame as JsonFrame
  const inherit = parent && Object.keys(state).filter((key) => Object.hasOwn(parent, key))
  const inherited = Object.fromEntries((inherit ?? none).map((key) => [key, parent![key]]))
  const tasks = frame.tasks.map((task) => printTask(task, state))
  const outbox = filled(frame.parentUpdates as ReadonlyArray<JsonValues>)
  const data = assembleFrame(frame, changesBetween(inherited, state), tasks, outbox)
  return inherit || partialState
    ? { inherit, ...data, view: partialState && changesBetween(state, partialState) }
    : data
}
