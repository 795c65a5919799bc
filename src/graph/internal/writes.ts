/**
 * Writes to fields that a node does not know in advance, such as those of an agent's tools.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Any } from "../Compiled.ts"
import { START } from "../Endpoints.ts"
import { InvalidGraphError, InvalidUpdateError } from "../GraphError.ts"
import type * as State from "../State.ts"
import type { Task } from "../Task.ts"
import { channelOf, checkUpdate, type Codec, EARLIER, earlierOf, reduce, UNSET, type Values } from "./channel.ts"
import { definitionOf } from "./definition.ts"
import { fromDefinition } from "./graph.ts"
import { SUBGRAPH } from "./ids.ts"
import type { Level, LiveTask } from "./live.ts"
import { withScope } from "./pause.ts"
import { overwriting } from "./stale.ts"
import { exactCodec, messageOf } from "./value/exact.ts"

type EncodedWrite = Readonly<Record<string, Schema.Json>>

/** The Schemas of each field's value and of a write to it. Throws `InvalidGraphError` for what is no field. */
export const schemasOf = (
  source: Any | { readonly fields: State.Fields }
): ReadonlyMap<string, { readonly value: Codec; readonly update: Codec }> => {
  const channels =
    "fields" in source
      ? Object.entries(source.fields).map(([name, field]) => [name, channelOf(field)] as const)
      : [...definitionOf(source).channels]
  const problems = channels.flatMap(([name, channel]) => (channel ? [] : `"${name}" is no state field or Schema`))
  if (problems.length > 0) throw new InvalidGraphError({ problems })
  return new Map(channels.map(([name, channel]) => [name, { value: channel!.schema, update: channel!.update }]))
}

/**
 * A copy of a graph in which every input also makes this write, to clear what belongs to one turn however the next one
 * goes. Throws `InvalidUpdateError` if the graph's fields cannot take it.
 */
export const withEachInput = <G extends Any>(graph: G, write: Values): G => {
  const definition = definitionOf(graph)
  const checked = checkUpdate(definition.channels, START, write)
  if (checked instanceof InvalidUpdateError) throw checked
  return fromDefinition({
    ...definition,
    eachInput: checked,
    decodeInput: (input, options) => {
      const update = definition.decodeInput(input, options)
      return typeof update === "string" || options?.withoutDefaults ? update : Object.freeze({ ...update, ...checked })
    }
  })
}

const withTask = <A, E, R>(use: (task: LiveTask) => Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  withScope(({ task }) => use(task))

/** The state that the running node was started on. A Send gives it a payload in the place of one. */
export const snapshotGiven: Effect.Effect<Values | undefined, never, Task> = withScope(
  ({ task }) => Effect.succeed(task.send === undefined ? task.level.frame.state : undefined),
  () => Effect.undefined
)

const refusal = (node: string, field: string, problem: string): InvalidUpdateError =>
  new InvalidUpdateError({ nodes: [node], field, message: `Node "${node}" ${problem}` })

/** Checks a write against the running graph's fields, and encodes it by their Schemas, for a record of `Task.once`. */
export const encodeWrite = (written: unknown): Effect.Effect<EncodedWrite, InvalidUpdateError, Task> =>
  withTask(({ level: { definition }, node }) => {
    const update = checkUpdate(definition.channels, node, written)
    if (update instanceof InvalidUpdateError) return Effect.fail(update)
    const encoded: Record<string, Schema.Json> = {}
    for (const [field, value] of Object.entries(update)) {
      const json = exactCodec(definition.channels.get(field)!.update).encode(value)
      if (Result.isFailure(json))
        return Effect.fail(refusal(node, field, `wrote a "${field}" that cannot be stored: ${messageOf(json.failure)}`))
      encoded[field] = json.success
    }
    return Effect.succeed(encoded)
  })

/** Reads what `encodeWrite` gave. */
export const decodeWrite = (encoded: EncodedWrite): Effect.Effect<Values, InvalidUpdateError, Task> =>
  withTask(({ level: { definition }, node }) => {
    const update: Record<string, unknown> = {}
    for (const [field, json] of Object.entries(encoded)) {
      const channel = definition.channels.get(field)
      const value = channel && exactCodec(channel.update).decode(json)
      if (value === undefined || Result.isFailure(value))
        return Effect.fail(refusal(node, field, `recorded a write to "${field}" that no longer fits the state`))
      update[field] = value.success
    }
    return Effect.succeed(update)
  })

const inOrder = (update: Values): ReadonlyArray<Values> => [...(earlierOf(update) ?? []), update]

const joinAt = ({ definition }: Level, updates: ReadonlyArray<Values>): Values => {
  const joined: Record<string, unknown> = {}
  const earlier: Array<Values> = []
  for (const [field, write] of updates.flatMap(inOrder).flatMap(Object.entries)) {
    if (Object.hasOwn(joined, field) && definition.channels.get(field)!.fold) earlier.push({ [field]: joined[field] })
    joined[field] = write
  }
  return earlier.length === 0 ? joined : { ...joined, [EARLIER]: earlier }
}

/** One update for a node to give, which does what these would do in order. The last write to a last-value field wins. */
export const joinWrites = (updates: ReadonlyArray<Values>): Effect.Effect<Values, never, Task> =>
  withTask(({ level }) => Effect.succeed(joinAt(level, updates)))

/** The running graph's state with this update merged. It fails with the error of a reducer that refuses it. */
export const previewWrite = (update: Values): Effect.Effect<Values, unknown, Task> =>
  withTask(({ level: { definition, frame }, node }) =>
    reduce(definition.channels, frame.state, [{ node, updates: inOrder(update) }])
  )

const parentOf = ({ key, parent }: Level): Level | undefined => (key === SUBGRAPH ? parent?.level : undefined)

/**
 * What the parent would get for these fields if the subgraph ended with `last`. A `Command.parent` drops that, unless
 * it is given as the Command's update.
 */
export const writesForParent = (fields: ReadonlyArray<string>, last: Values): Effect.Effect<Values, unknown, Task> =>
  withTask(({ level }) => {
    const parent = parentOf(level)
    if (parent === undefined) return Effect.succeed({})
    const { definition, frame } = level
    return Effect.map(previewWrite(last), (state) => {
      const updates = fields.flatMap((field) => {
        const outer = parent.definition.channels.get(field)
        if (outer?.fold && definition.channels.get(field)!.fold) {
          const written = [...frame.parentUpdates, ...inOrder(last)].filter((update) => Object.hasOwn(update, field))
          return written.map((update) => ({ [field]: update[field] }))
        }
        const isWritten = frame.parentFields.includes(field) || Object.hasOwn(last, field)
        return outer && isWritten ? [{ [field]: state[field] }] : []
      })
      return joinAt(parent, updates)
    })
  })

/** The part of an update that would replace another value in a last-value field of the running subgraph's parent. */
export const overwritingParent = (update: Values): Effect.Effect<Values, never, Task> =>
  withTask(({ level }) => {
    const parent = parentOf(level)
    if (parent === undefined) return Effect.succeed({})
    const changes = overwriting(parent.definition.channels, parent.frame.state, update)
    return Effect.succeed(Record.map(changes, (value) => (value === undefined ? UNSET : value)))
  })
