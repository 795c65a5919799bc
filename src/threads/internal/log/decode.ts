/**
 * From a replayed thread to the engine's frames, through the graph's migrations and Schemas. The functions throw
 * `ThreadMismatchError` for what no longer fits.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { END } from "../../../graph/Endpoints.ts"
import {
  type Definition,
  type Frame,
  type Node,
  none,
  type RunState,
  type TaskState,
  type Values
} from "../../../graph/internal.ts"
import type { Migration } from "../../Migration.ts"
import { ThreadMismatchError } from "../../ThreadError.ts"
import { payloadOf, stateField, updateField } from "./codecs.ts"
import type { JsonValues } from "./format.ts"
import { migrate } from "./migrate.ts"
import type { Stored, StoredFrame, StoredTask } from "./replay.ts"

/** A graph with the history of its stored shape. */
export interface Versioned {
  readonly definition: Definition
  readonly migrations: ReadonlyArray<Migration>
}

const decodeFrame = (thread: string, top: Definition, stored: StoredFrame): Frame => {
  const mismatch = (problem: string, names?: { node?: string; field?: string }) =>
    new ThreadMismatchError({
      thread,
      ...names,
      message: `Thread "${thread}" does not fit the graph: ${problem}. Declare a migration`
    })

  const fitting = (what: string, names: { node?: string; field?: string }, decode: () => unknown): unknown =>
    Result.getOrThrowWith(Result.try(decode), (error) => mismatch(`${what}: ${(error as Error).message}`, names))

  const nodeOf = (definition: Definition, node: string): Node => {
    if (!definition.nodes.has(node)) throw mismatch(`it needs the node "${node}", which is gone`, { node })
    return definition.nodes.get(node)!
  }

  const valuesOf = (
    definition: Definition,
    values: JsonValues,
    codec: typeof stateField | typeof updateField
  ): Values =>
    Object.fromEntries(
      Object.entries(values).map(([field, json]) => {
        if (!definition.channels.has(field)) throw mismatch(`it holds the field "${field}", which is gone`, { field })
        return [field, fitting(`field "${field}"`, { field }, () => codec(definition, field).decode(json))]
      })
    )

  const stateOf = (definition: Definition, values: JsonValues, started: boolean): Values => {
    const state = { ...definition.initial, ...valuesOf(definition, values, stateField) }
    for (const [field, { required }] of definition.channels) {
      if (required && started && !Object.hasOwn(state, field))
        throw mismatch(`it has no value for the field "${field}"`, { field })
    }
    return Object.freeze(state)
  }

  const payload = (definition: Definition, node: string, json: Schema.Json): unknown => {
    nodeOf(definition, node)
    return fitting(`the payload for "${node}"`, { node }, () => payloadOf(definition, node).decode(json))
  }

  const taskOf = (definition: Definition, parent: Definition | undefined, task: StoredTask): TaskState => {
    const { name: node, subgraph } = nodeOf(definition, task.node)
    const owner = task.toParent ? parent! : definition
    if (task.nested && !subgraph) throw mismatch(`it stopped inside "${node}", which is no longer a subgraph`, { node })
    return {
      node,
      send: task.send && { payload: payload(definition, node, task.send[0]) },
      injected: task.injected,
      updates: task.updates?.map((update) => Object.freeze(valuesOf(owner, update, updateField))),
      targets: task.targets?.map((target) => {
        if (typeof target === "string") return target === END ? END : nodeOf(owner, target).name
        return { node: target.node, payload: payload(owner, target.node, target.payload) }
      }),
      toParent: task.toParent,
      finished: task.finished,
      journal: task.journal,
      questions: task.questions && new Map(task.questions),
      nested: task.nested && frameOf(subgraph!, definition, task.nested)
    }
  }

  const frameOf = (
    definition: Definition,
    parent: Definition | undefined,
    { outbox, plan, state, tasks, view }: StoredFrame
  ): Frame => {
    for (const key of Object.keys(plan.joins ?? {})) {
      if (!definition.joins.some((join) => join.key === key))
        throw mismatch(`it waits at the join ${key}, which is gone`)
    }
    const started = !tasks[0]?.injected
    return {
      state: stateOf(definition, state, started),
      partialState: view && stateOf(definition, view, started),
      step: plan.step,
      tasks: tasks.map((task) => taskOf(definition, parent, task)),
      joins: plan.joins ?? {},
      deferred: plan.deferred?.map((node) => nodeOf(definition, node).name) ?? none,
      breakpoints: plan.holds ?? none,
      parentUpdates: outbox.map((update) => valuesOf(definition, update, updateField)),
      parentFields: plan.touched ?? none
    }
  }

  return frameOf(top, undefined, stored)
}

export const decodeRunState = (
  thread: string,
  { definition, migrations }: Versioned,
  stored: Pick<Stored, "version" | "runId" | "slots" | "frame">
): RunState => {
  const refuse = (problem: string) => new ThreadMismatchError({ thread, message: `Thread "${thread}" ${problem}` })
  if (stored.version > migrations.length) {
    throw refuse(
      `was written by a newer graph, with ${stored.version} migrations where this one has ${migrations.length}`
    )
  }
  const frame = migrations.slice(stored.version).reduce(
    (older, migration, index) =>
      Result.getOrThrowWith(
        Result.try(() => migrate(migration, older)),
        (error) => refuse(`failed in migration ${stored.version + index + 1}: ${String(error)}`)
      ),
    stored.frame
  )
  return { runId: stored.runId, slots: stored.slots, frame: decodeFrame(thread, definition, frame) }
}
