/**
 * From a replayed thread to the engine's frames, through the graph's migrations and Schemas. The functions throw
 * `ThreadMismatchError` for what no longer fits.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { END, START } from "../../../graph/Endpoints.ts"
import {
  type Child,
  type Definition,
  emptyFrame,
  type Frame,
  type Node,
  none,
  type RunState,
  SUBGRAPH,
  type TaskState,
  type Values
} from "../../../graph/internal.ts"
import type { Migration } from "../../Migration.ts"
import { ThreadMismatchError } from "../../ThreadError.ts"
import { payloadOf, stateField, updateField } from "./codecs.ts"
import { copyFrame, type JsonFrame } from "./frames.ts"
import { migrate } from "./migrate.ts"

/** A graph with the history of its stored shape. */
export interface Versioned {
  readonly definition: Definition
  readonly migrations: ReadonlyArray<Migration>
}

const subjectOf = (thread: string | undefined): string =>
  thread === undefined ? "The checkpoint" : `Thread "${thread}"`

const decodeFrame = (thread: string | undefined, top: Definition, stored: Frame): Frame => {
  const mismatch = (problem: string, names?: { node?: string; field?: string }) =>
    new ThreadMismatchError({
      thread: thread ?? "",
      ...names,
      message: `${subjectOf(thread)} does not fit the graph: ${problem}. Declare a migration`
    })

  const fitting = (what: string, names: { node?: string; field?: string }, decode: () => unknown): unknown =>
    Result.getOrThrowWith(Result.try(decode), (error) => mismatch(`${what}: ${(error as Error).message}`, names))

  const nodeOf = (definition: Definition, node: string): Node => {
    if (!definition.nodes.has(node)) throw mismatch(`it needs the node "${node}", which is gone`, { node })
    return definition.nodes.get(node)!
  }

  const checkField = (definition: Definition, field: string): void => {
    if (!definition.channels.has(field)) throw mismatch(`it holds the field "${field}", which is gone`, { field })
  }

  const valuesOf = (definition: Definition, values: Values, codec: typeof stateField | typeof updateField): Values =>
    Object.fromEntries(
      Object.entries(values).flatMap(([field, json]) => {
        // No migration sees the write that unsets a field, so it is dropped if the field can no longer take it.
        const channel = definition.channels.get(field)
        if (json === undefined) return channel?.canUnset || channel?.accepts(undefined) ? [[field, undefined]] : []
        checkField(definition, field)
        const value = fitting(`field "${field}"`, { field }, () => codec(definition, field).decode(json as Schema.Json))
        return [[field, value]]
      })
    )

  const stateOf = (definition: Definition, values: Values, started: boolean): Values => {
    const state = { ...definition.initial, ...valuesOf(definition, values, stateField) }
    for (const [field, { required }] of definition.channels) {
      if (required && started && !Object.hasOwn(state, field))
        throw mismatch(`it has no value for the field "${field}"`, { field })
    }
    return Object.freeze(state)
  }

  const payload = (definition: Definition, node: string, json: unknown): unknown => {
    nodeOf(definition, node)
    return fitting(`the payload for "${node}"`, { node }, () => payloadOf(definition, node).decode(json as Schema.Json))
  }

  const childOf = (parent: Definition, { name: node, subgraph }: Node, key: string, { frame }: Child): Child => {
    // A called graph stays JSON until its node calls it again, and meanwhile the replay goes on in place.
    if (key !== SUBGRAPH)
      return {
        frame: copyFrame(frame as JsonFrame),
        decode: (json, definition) => frameOf(definition, undefined, json)
      }
    if (!subgraph) throw mismatch(`it stopped inside "${node}", which is no longer a subgraph`, { node })
    return { frame: frameOf(subgraph, parent, frame), definition: subgraph }
  }

  const taskOf = (definition: Definition, parent: Definition | undefined, task: TaskState): TaskState => {
    const node = nodeOf(definition, task.node)
    const owner = task.toParent ? parent! : definition
    return {
      ...task,
      send: task.send && { payload: payload(definition, node.name, task.send.payload) },
      updates: task.updates?.map((update) => Object.freeze(valuesOf(owner, update, updateField))),
      targets: task.targets?.map((target) => {
        if (typeof target === "string") return target === END ? END : nodeOf(owner, target).name
        return { node: target.node, payload: payload(owner, target.node, target.payload) }
      }),
      journal: task.journal && new Map(task.journal),
      // A caller may change a question that it is given, and the JSON may be kept for the next turn.
      waits: task.waits && structuredClone(task.waits),
      children:
        task.children && new Map([...task.children].map(([key, child]) => [key, childOf(definition, node, key, child)]))
    }
  }

  const frameOf = (definition: Definition, parent: Definition | undefined, frame: Frame): Frame => {
    for (const key of Object.keys(frame.joins)) {
      if (!definition.joins.some((join) => join.key === key))
        throw mismatch(`it waits at the join ${key}, which is gone`)
    }
    const started = !frame.tasks[0]?.injected
    const state = stateOf(definition, frame.state, started)
    for (const field of [...frame.parentFields, ...frame.parentUpdates.flatMap(Object.keys)]) {
      checkField(definition, field)
      checkField(parent!, field)
    }
    return {
      ...frame,
      state,
      partialState: frame.partialState && stateOf(definition, frame.partialState, started),
      tasks: frame.tasks.map((task) => taskOf(definition, parent, task)),
      deferred: frame.deferred.map((node) => nodeOf(definition, node).name),
      parentUpdates: frame.parentUpdates.map((update) => valuesOf(definition, update, updateField))
    }
  }

  return frameOf(top, undefined, stored)
}

type StoredRun = RunState & { readonly version: number }

const migrated = (thread: string | undefined, migrations: Versioned["migrations"], stored: StoredRun): Frame => {
  const refuse = (problem: string) =>
    new ThreadMismatchError({ thread: thread ?? "", message: `${subjectOf(thread)} ${problem}` })
  if (stored.version > migrations.length) {
    throw refuse(
      `was written by a newer graph, with ${stored.version} migrations where this one has ${migrations.length}`
    )
  }
  return migrations.slice(stored.version).reduce(
    (older, migration, index) =>
      Result.getOrThrowWith(
        Result.try(() => migrate(migration, older)),
        (error) => refuse(`failed in migration ${stored.version + index + 1}: ${String(error)}`)
      ),
    stored.frame
  )
}

/** `stored.frame` has its values as JSON. Without a `thread`, it is a checkpoint that a user has kept. */
export const decodeRunState = (
  thread: string | undefined,
  { definition, migrations }: Versioned,
  stored: StoredRun
): RunState => ({
  runId: stored.runId,
  slots: stored.slots,
  frame: decodeFrame(thread, definition, migrated(thread, migrations, stored))
})

/**
 * A frame of the history, which is shown and not run. Only its state must fit the graph. If anything else does not, such
 * as a node that has since been removed, all but the state is left as JSON.
 */
export const decodePast = (thread: string, { definition, migrations }: Versioned, stored: StoredRun): Frame => {
  const json = migrated(thread, migrations, stored)
  return Result.getOrElse(
    Result.try(() => decodeFrame(thread, definition, json)),
    () => {
      const tasks = json.tasks[0]?.injected ? [{ node: START, injected: true }] : none
      const { state } = decodeFrame(thread, definition, { ...emptyFrame(json.state), tasks })
      return { ...copyFrame(json as JsonFrame), state }
    }
  )
}
