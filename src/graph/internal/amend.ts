/**
 * An edit of the state that keeps the pending work as it stands.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { InvalidUpdateError } from "../GraphError.ts"
import { type Channels, mismatch, reduce, type Values } from "./channel.ts"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import type { Frame, TaskState } from "./frame.ts"
import { SUBGRAPH } from "./ids.ts"

/** What an edit does to one graph's state. */
interface Edit {
  /** The node that it is made as. */
  readonly node: string
  /** These go through the reducers. */
  readonly writes: Values
  /** These fields take their value in `source` as it is, or its absence. */
  readonly copies: ReadonlyArray<string>
  readonly source: Values
}

const fieldsOf = ({ copies, writes }: Edit): ReadonlyArray<string> => [...Object.keys(writes), ...copies]

/** The edit is the later write, so a result that is not merged yet must not put an older value back. */
const withoutReplaced = (task: TaskState, channels: Channels, fields: ReadonlyArray<string>): TaskState => {
  const stays = (_: unknown, key: string) => !fields.includes(key) || channels.get(key)!.fold !== undefined
  return { ...task, updates: task.updates?.map((update) => Object.freeze(Record.filter(update, stays))) }
}

/** The part of an edit that reaches a subgraph: the fields that it took from its parent, whose state is now `source`. */
const passDown = (edit: Edit, outer: Definition, inner: Definition, source: Values): Edit => {
  const shared = fieldsOf(edit).filter((key) => inner.channels.has(key) && Object.hasOwn(inner.input.fields, key))
  const writes = Record.filter(edit.writes, (write, key) => {
    const channel = inner.channels.get(key)
    return shared.includes(key) && !!outer.channels.get(key)!.fold && !!channel!.fold && channel!.accepts(write)
  })
  return { node: edit.node, writes, copies: shared.filter((key) => !Object.hasOwn(writes, key)), source }
}

const withCopies = ({ channels }: Definition, state: Values, { copies, node, source }: Edit): Erased<Values> => {
  const next = { ...state }
  for (const field of copies) {
    const { canUnset, schema } = channels.get(field)!
    const isUnset = canUnset && !Object.hasOwn(source, field)
    // Equal types can hide different checks.
    const problem = isUnset ? undefined : mismatch(schema, source[field])
    if (problem !== undefined) {
      const message = `A paused subgraph cannot take the edited "${field}": ${problem}`
      return Effect.fail(new InvalidUpdateError({ nodes: [node], field, message }))
    }
    if (isUnset) delete next[field]
    else next[field] = source[field]
  }
  return Effect.succeed(Object.freeze(next))
}

const amendFrame = Effect.fnUntraced(function* (
  definition: Definition,
  frame: Frame,
  edit: Edit,
  parent?: { readonly channels: Channels; readonly fields: ReadonlyArray<string> }
): Effect.fn.Return<Frame, unknown> {
  const { channels } = definition
  const copied = yield* withCopies(definition, frame.state, edit)
  const state = yield* reduce(channels, copied, [{ node: edit.node, updates: [edit.writes] }])
  const own = { channels, fields: fieldsOf(edit) }
  for (const field of frame.tasks.length > 0 ? own.fields : []) {
    const problem = channels.get(field)!.checkEdit?.(frame.state[field], state[field])
    if (problem === undefined) continue
    const message = `This edit of "${field}" cannot keep the pending work: ${problem}`
    return yield* new InvalidUpdateError({ nodes: [edit.node], field, message })
  }

  const amendTask = (task: TaskState): Erased<TaskState> => {
    // Input that is not merged yet may hold a required field, and comes after the edit.
    if (task.injected) return Effect.succeed(task)
    const owner = task.toParent ? parent! : own
    if (task.updates !== undefined) return Effect.succeed(withoutReplaced(task, owner.channels, owner.fields))
    const { subgraph } = definition.nodes.get(task.node)!
    const child = task.children?.get(SUBGRAPH)
    // A Send's subgraph started from the payload, and not from this state.
    if (subgraph === undefined || child === undefined || task.send !== undefined) return Effect.succeed(task)
    return Effect.map(amendFrame(subgraph, child.frame, passDown(edit, definition, subgraph, state), own), (inner) => ({
      ...task,
      children: new Map(task.children).set(SUBGRAPH, { ...child, frame: inner })
    }))
  }
  return { ...frame, state, partialState: undefined, tasks: yield* Effect.forEach(frame.tasks, amendTask) }
})

/** Merges a checked update into the snapshot that the pending tasks read, and into their subgraphs' copies of it. */
export const amend = (definition: Definition, frame: Frame, node: string, update: Values): Erased<Frame> =>
  amendFrame(definition, frame, { node, writes: update, copies: [], source: {} })
