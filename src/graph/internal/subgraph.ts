/**
 * What crosses the border between a subgraph and its parent.
 */
import * as Effect from "effect/Effect"
import { START } from "../Endpoints.ts"
import { InvalidInputError, InvalidUpdateError } from "../GraphError.ts"
import { checkUpdate, mismatch, type Values } from "./channel.ts"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import { emptyFrame, type Frame, inject, none } from "./frame.ts"
import type { Level, LiveTask } from "./live.ts"
import { fatal } from "./task.ts"

/** The frame that a subgraph starts from: a Send's payload as its input, or the parent's same-named fields. */
export const enter = ({ level, node, send }: LiveTask, definition: Definition): Erased<Frame> => {
  const refuse = (problem: string) => fatal(new InvalidInputError({ message: `Subgraph "${node}" ${problem}` }))
  if (send !== undefined) {
    const input = definition.decodeInput(send.payload)
    if (typeof input === "string") return refuse(`was sent a bad payload: ${input}`)
    return Effect.succeed(inject(emptyFrame(Object.freeze({ ...definition.initial })), START, input))
  }
  // Values are taken as they are: through the reducers they would be added to the initial ones.
  const state = { ...definition.initial }
  for (const [key, { required, schema }] of definition.channels) {
    if (Object.hasOwn(definition.input.fields, key) && Object.hasOwn(level.frame.state, key)) {
      state[key] = level.frame.state[key]
      // Equal types can hide different checks.
      const problem = schema !== level.definition.channels.get(key)!.schema && mismatch(schema, state[key])
      if (problem) return refuse(`cannot take its parent's "${key}": ${problem}`)
    } else if (required) return refuse(`needs "${key}", which its parent's state does not hold`)
  }
  return Effect.succeed(inject(emptyFrame(Object.freeze(state)), START, {}))
}

/** Adds a superstep's writes to shared fields to what the parent will get. */
export const collect = ({ definition, parent }: Level, finished: Frame, next: Frame): Frame => {
  const outer = parent!.level.definition.channels
  const added: Array<Values> = []
  let { parentFields } = next
  for (const task of finished.tasks) {
    for (const update of task.injected ? none : task.updates!) {
      let shared: Record<string, unknown> | undefined
      for (const key in update) {
        if (!outer.has(key) || (definition.output && !Object.hasOwn(definition.output.fields, key))) continue
        if (outer.get(key)!.fold && definition.channels.get(key)!.fold) (shared ??= {})[key] = update[key]
        else if (!parentFields.includes(key)) parentFields = [...parentFields, key]
      }
      if (shared) added.push(Object.freeze(shared))
    }
  }
  return {
    ...next,
    parentFields,
    parentUpdates: added.length === 0 ? next.parentUpdates : [...next.parentUpdates, ...added]
  }
}

const writesTo = (key: string, updates: ReadonlyArray<Values>): ReadonlyArray<unknown> =>
  updates.filter((update) => Object.hasOwn(update, key)).map((update) => update[key])

/** Lets each field that asks to restate its part of `updates`, which are the subgraph's own or its Commands'. */
const restate = (
  { level, send }: LiveTask,
  { definition, frame }: Level,
  updates: ReadonlyArray<Values>,
  byCommand: boolean
): ReadonlyArray<Values> => {
  for (const [key, channel] of definition.channels) {
    if (channel.fromSubgraph === undefined || channel !== level.definition.channels.get(key)) continue
    const given = writesTo(key, updates)
    if (given.length === 0) continue
    const parent = level.frame.state[key]
    const restated = channel.fromSubgraph({
      parent,
      start: send === undefined && Object.hasOwn(definition.input.fields, key) ? parent : definition.initial[key],
      sent: send && (definition.decodeInput(send.payload) as Values)[key],
      writes: byCommand ? writesTo(key, frame.parentUpdates) : given,
      end: frame.state[key],
      commands: byCommand ? given : undefined
    })
    if (restated === given) continue
    const others = updates.map(({ [key]: _, ...rest }) => rest).filter((rest) => Object.keys(rest).length > 0)
    updates = [...restated.map((write) => ({ [key]: write })), ...others].map((update) => Object.freeze(update))
  }
  return updates
}

/** A field that the subgraph has unset keeps its value in a parent that cannot be without one. */
const canHandBack = ({ definition }: Level, { state }: Frame, key: string): boolean => {
  const { accepts, canUnset } = definition.channels.get(key)!
  return Object.hasOwn(state, key) || canUnset || accepts(undefined)
}

/** Makes an ended subgraph's writes, or its Commands to the parent, the result of the task that ran it. */
export const returnToParent = (task: LiveTask, child: Level): Erased<void> => {
  const { frame, live } = child
  const commands = live?.filter(({ toParent }) => toParent) ?? none
  const byCommand = commands.length > 0
  const written = byCommand ? commands.flatMap(({ updates }) => updates!) : frame.parentUpdates
  let updates = restate(task, child, written, byCommand)
  const fields = byCommand ? none : frame.parentFields.filter((key) => canHandBack(task.level, frame, key))
  if (fields.length > 0)
    updates = [...updates, Object.freeze(Object.fromEntries(fields.map((key) => [key, frame.state[key]])))]
  for (const update of updates) {
    const checked = checkUpdate(task.level.definition.channels, task.node, update)
    if (checked instanceof InvalidUpdateError) return fatal(checked)
  }
  task.updates = updates
  if (byCommand) task.targets = commands.flatMap(({ targets }) => targets ?? none)
  task.levels = undefined
  task.unrecorded = true
  return Effect.void
}
