/**
 * From the engine's frames to JSON, through the graph's Schemas. The functions throw `InvalidUpdateError` for what cannot
 * be stored.
 */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import {
  type Channel,
  type Definition,
  type Frame,
  none,
  type TaskState,
  type Values
} from "../../../graph/internal.ts"
import { applyChanges, type Changes } from "./change.ts"
import { payloadOf, updateField } from "./codecs.ts"
import type { FieldWrite, FrameData, JsonValues, StepData, TaskData, TaskResult } from "./format.ts"
import { filled, type JsonFrame, assembleFrame, printResult, printTask, printTiming } from "./frames.ts"
import { encodeChanges, type OnChange, storing } from "./state.ts"
import { addedBy, printPayload, printWrite } from "./writes.ts"

/** A graph, and the graph around it if it runs as a child. */
export interface Place {
  readonly definition: Definition
  readonly parent?: Definition | undefined
}

const encodeField = (definition: Definition, key: string, value: unknown, nodes: ReadonlyArray<string>) =>
  storing(key, nodes, () => updateField(definition, key).encode(value))

export const encodeUpdate = (definition: Definition, update: Values, nodes: ReadonlyArray<string>): JsonValues =>
  Record.map(update, (value, key) => encodeField(definition, key, value, nodes))

const encodePayload = (definition: Definition, node: string, payload: unknown) =>
  storing(undefined, [node], () => payloadOf(definition, node).encode(payload))

const encodeState = (definition: Definition, state: Values): JsonValues =>
  applyChanges({}, encodeChanges(definition, {}, state))

/** A task's writes and targets as JSON. */
const encodeResult = ({ definition, parent }: Place, task: TaskState): TaskState => {
  const { attempt, finished, node, toParent, took, waits } = task
  const owner = toParent ? parent! : definition
  const updates = task.updates?.map((update) => encodeUpdate(owner, update, [node]))
  const targets = task.targets?.map((target) =>
    typeof target === "string"
      ? target
      : { node: target.node, payload: encodePayload(owner, target.node, target.payload) }
  )
  return { node, updates, targets, toParent, finished, waits, attempt, took }
}

const encodeTask = (place: Place, task: TaskState): TaskState => {
  const children = [...(task.children ?? none)].map(([key, { definition, frame }]) => {
    // A child that has not been called since it was loaded is still JSON.
    return [key, { frame: definition ? encodeFrame({ definition, parent: place.definition }, frame) : frame }] as const
  })
  return {
    ...encodeResult(place, task),
    send: task.send && { payload: encodePayload(place.definition, task.node, task.send.payload) },
    injected: task.injected,
    journal: task.journal,
    children: new Map(children)
  }
}

/** A whole frame with its values as JSON. */
export const encodeFrame = (place: Place, frame: Frame): Frame => ({
  ...frame,
  state: encodeState(place.definition, frame.state),
  partialState: frame.partialState && encodeState(place.definition, frame.partialState),
  tasks: frame.tasks.map((task) => encodeTask(place, task)),
  parentUpdates: frame.parentUpdates.map((update) => encodeUpdate(place.definition, update, []))
})

/** A state that the log holds, as the run has it and as JSON. */
export interface Base {
  readonly values: Values
  readonly json: JsonValues
}

/** The changes from a stored state to `state`. A field that was added to the graph since has no stored value to change. */
export const changesFrom = (
  definition: Definition,
  { json, values }: Base,
  state: Values,
  onChange?: OnChange
): Changes => {
  const isStored = (key: string) => Object.hasOwn(json, key)
  const before = Object.keys(values).every(isStored) ? values : Record.filter(values, (_, key) => isStored(key))
  return encodeChanges(definition, before, state, onChange, json)
}

/** A newly planned frame, as changes to a stored state. `sent` is how many of its updates for the parent are stored. */
export const encodeNextFrame = (
  place: Place,
  frame: Frame,
  base: Base,
  sent: number,
  onChange?: OnChange
): FrameData => {
  const { definition } = place
  const taskOf = (task: TaskState): TaskData => {
    if (task.send === undefined && !task.injected) return { node: task.node }
    const data = printTask(encodeTask(place, task), {})
    const payload = task.send?.payload
    if (!Predicate.isObject(payload)) return data
    const fromState = Object.keys(payload).filter((key) => payload[key] === frame.state[key])
    return { ...data, ...printPayload(base.json, data.send![0], fromState) }
  }
  return assembleFrame(
    frame,
    changesFrom(definition, base, frame.state, onChange),
    frame.tasks.map(taskOf),
    filled(frame.parentUpdates.slice(sent).map((update) => encodeUpdate(definition, update, [])))
  )
}

/** The result of a task whose superstep goes on. `old` is the stored state of its frame. */
export const encodeProgress = (place: Place, task: TaskState, old: JsonValues): TaskResult => {
  const { updates, ...rest } = encodeResult(place, task)
  const writes = updates?.map((update) =>
    Record.map(update as JsonValues, (json, field) => printWrite({ old }, field, json, false))
  )
  return { ...printResult(rest), writes }
}

/** The JSON of a write whose items are now the last of their `list`, which have just been encoded as `added`. */
const fromAdded = (
  { jsonOfWritten }: Channel,
  written: unknown,
  list: unknown,
  added: Schema.JsonArray | undefined
): Schema.Json | undefined => {
  if (!jsonOfWritten || !Array.isArray(written) || written.length !== added?.length) return undefined
  const kept = (list as ReadonlyArray<unknown>).slice(-added.length)
  const items = added.map((json, index) => jsonOfWritten(written[index], kept[index], json))
  return items.includes(undefined) ? undefined : (items as Schema.JsonArray)
}

/** For the history, the results of a superstep's tasks that no note holds. `stored` is the frame that they ran in. */
export const encodeLastResults = (
  { definition }: Place,
  tasks: ReadonlyArray<TaskState>,
  stored: JsonFrame,
  state: Values,
  changes: Changes
): StepData["results"] => {
  const resultOf = ({ node, updates = none }: TaskState) =>
    updates.map((update) =>
      Record.map(update, (value, field): FieldWrite => {
        const channel = definition.channels.get(field)!
        // A cleared field is absent from the stored state, so the state cannot stand for that write.
        if (value !== undefined && value === state[field] && channel.update === channel.schema) return "new"
        const json =
          fromAdded(channel, value, state[field], addedBy(changes[field])) ??
          encodeField(definition, field, value, [node])
        return printWrite({ old: stored.state, changes }, field, json, tasks.length === 1 && updates.length === 1)
      })
    )
  const results: Array<readonly [number, TaskResult]> = []
  for (const [index, task] of tasks.entries()) {
    if (stored.tasks[index].updates !== undefined) continue
    // The run does not need this write to go on, so one that has no JSON form is only missing from the history.
    const writes = Result.getOrUndefined(Result.try(() => resultOf(task)))
    const { attempts, took } = printTiming(task)
    results.push([index, { writes, attempts, took }])
  }
  return filled(results)
}
