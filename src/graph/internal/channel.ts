/**
 * A state field as the engine sees it, and the checking and merging of writes.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import { InvalidUpdateError } from "../GraphError.ts"
import { defaultOf } from "./defaults.ts"
import { type Erased, foldEager } from "./eager.ts"
import { freeze } from "./freeze.ts"
import { guarded, messageOf } from "./value/exact.ts"
import { isTooDeep } from "./value/parts.ts"

export const FieldTypeId = "~effect-stategraph/State/Field"
export const StateTypeId = "~effect-stategraph/State"

export type Codec = Schema.Codec<unknown, unknown>

/** A state, or an update to one. */
export type Values = Readonly<Record<string, unknown>>

/** What a subgraph that has ended did with a field that it shares with its parent. */
export interface SubgraphWrites<out Value, out Update> {
  /** The parent's value when the subgraph started. */
  readonly parent: Value
  /** The value that the subgraph started from: the parent's, or else the initial one. */
  readonly start: Value
  /** What a Send's payload wrote to `start`. */
  readonly sent: Update | undefined
  /** The writes of the subgraph's nodes, in order. */
  readonly writes: ReadonlyArray<Update>
  /** The subgraph's last value. */
  readonly end: Value
  /** If it ended by `Command.parent`, what the Commands wrote. The parent gets these in place of `writes`. */
  readonly commands: ReadonlyArray<Update> | undefined
}

export type JsonOfWritten = (written: unknown, kept: unknown, keptJson: Schema.Json) => Schema.Json | undefined

export interface Channel {
  readonly schema: Codec
  readonly update: Codec
  readonly initial?: { readonly value: unknown } | undefined
  /** Merges one superstep's writes. Absent for a last-value field. */
  readonly fold?: ((current: unknown, writes: ReadonlyArray<unknown>) => Erased<unknown>) | undefined
  /** Restates a subgraph's writes for its parent. */
  readonly fromSubgraph?: ((subgraph: SubgraphWrites<unknown, unknown>) => ReadonlyArray<unknown>) | undefined
  /** Says why the value may not change like this while tasks that have read it are kept, if it may not. */
  readonly checkEdit?: ((before: unknown, after: unknown) => string | undefined) | undefined
  /** For a list: the JSON of a written item, if it can be had from that of an item that the list has kept. */
  readonly jsonOfWritten?: JsonOfWritten | undefined
  readonly accepts: (write: unknown) => boolean
  /** Gives the default of a field that is a bare Schema with one. */
  readonly makeDefault: (() => unknown) | undefined
  /** The input must give it. */
  readonly required: boolean
  /** It may be absent but cannot hold `undefined`. In a checked update, `undefined` makes it absent. */
  readonly canUnset: boolean
}

export type Channels = ReadonlyMap<string, Channel>

/** As `Schema.is`, but a value that overflows the stack of a recursive Schema is merely not of its type. */
export const guardOf = (schema: Codec): ((value: unknown) => boolean) => {
  const is = Schema.is(schema)
  return (value) => {
    try {
      return is(value)
    } catch (error) {
      if (isTooDeep(value)) return false
      throw error
    }
  }
}

export const makeChannel = (options: Omit<Channel, "accepts" | "makeDefault" | "required" | "canUnset">): Channel => {
  const makeDefault = options.initial === undefined ? defaultOf(options.schema) : undefined
  const accepts = guardOf(options.update)
  const startsAbsent = options.initial === undefined && makeDefault === undefined
  const isOptional = SchemaAST.isOptional(options.schema.ast)
  return {
    schema: options.schema,
    update: options.update,
    initial: freeze(options.initial),
    fold: options.fold,
    fromSubgraph: options.fromSubgraph,
    checkEdit: options.checkEdit,
    jsonOfWritten: options.jsonOfWritten,
    accepts,
    makeDefault,
    required: startsAbsent && !isOptional,
    canUnset: startsAbsent && isOptional && !accepts(undefined)
  }
}

export const makeField = <Field>(channel: Channel): Field => ({ [FieldTypeId]: channel }) as Field

export const channelOf = (field: unknown): Channel | undefined => {
  if (Schema.isSchema(field)) return makeChannel({ schema: field as Codec, update: field as Codec })
  return Predicate.hasProperty(field, FieldTypeId) ? (field[FieldTypeId] as Channel) : undefined
}

/** Says why a value is not of a Schema's type, or nothing if it is. */
export const mismatch = (schema: Codec, value: unknown): string | undefined => {
  const result = guarded(SchemaParser.decodeUnknownResult(Schema.toType(schema)), value)
  return Result.isFailure(result) ? messageOf(result.failure) : undefined
}

const isUpdate = (written: unknown): written is Values =>
  Predicate.isObject(written) &&
  !(Symbol.iterator in written || Effect.isEffect(written) || Predicate.isPromise(written))

/** The library's own write that makes a field absent. Users have none: their `undefined` is no write to such a field. */
export const UNSET: unique symbol = Symbol("unset")

/** Checks what a node wrote, and gives it frozen. `undefined` is no write, unless the field can hold it. */
export const checkUpdate = (channels: Channels, node: string, written: unknown): Values | InvalidUpdateError => {
  const refuse = (problem: string, field?: string) =>
    new InvalidUpdateError({ nodes: [node], field, message: `Node "${node}" ${problem}` })
  const update: Record<string, unknown> = {}
  if (written === undefined) return Object.freeze(update)
  if (!isUpdate(written)) return refuse("must succeed with an object of state fields, a Command or nothing")
  for (const key of Object.keys(written)) {
    const channel = channels.get(key)
    const value = written[key]
    if (channel === undefined) return refuse(`wrote "${key}", which is not a state field`, key)
    if (value === UNSET) update[key] = undefined
    else if (channel.accepts(value)) update[key] = freeze(value)
    else if (value !== undefined) return refuse(`wrote a bad "${key}": ${mismatch(channel.update, value)}`, key)
  }
  return Object.freeze(update)
}

/** On a node's update: the updates to merge before it. It is a symbol, so it survives a spread and names no field. */
export const EARLIER: unique symbol = Symbol("earlier")

export const earlierOf = (written: unknown): ReadonlyArray<Values> | undefined =>
  (written as { readonly [EARLIER]?: ReadonlyArray<Values> } | undefined)?.[EARLIER]

/** Checks a node's update and those that come before it. */
export const checkUpdates = (
  channels: Channels,
  node: string,
  written: unknown
): ReadonlyArray<Values> | InvalidUpdateError => {
  const update = checkUpdate(channels, node, written)
  if (update instanceof InvalidUpdateError) return update
  const earlier = earlierOf(written)?.map((one) => checkUpdate(channels, node, one))
  if (earlier === undefined) return [update]
  return earlier.find((one) => one instanceof InvalidUpdateError) ?? [...(earlier as Array<Values>), update]
}

/** Checked updates, with the node that made them. */
export interface NodeWrites {
  readonly node: string
  readonly updates?: ReadonlyArray<Values> | undefined
}

/** False for an empty update too, which leaves the state the same object. */
const onlyReplaces = (channels: Channels, update: Values): boolean => {
  let replaces = false
  for (const key in update) {
    if (channels.get(key)!.fold !== undefined || update[key] === undefined) return false
    replaces = true
  }
  return replaces
}

/** Merges the writers' updates into a state, in the order given, with one fold for each field. */
export const reduce = (channels: Channels, state: Values, writers: ReadonlyArray<NodeWrites>): Erased<Values> => {
  // The commonest superstep needs no grouping.
  const only = writers.length === 1 && writers[0].updates?.length === 1 ? writers[0].updates[0] : undefined
  if (only !== undefined && onlyReplaces(channels, only))
    return Effect.succeed(Object.freeze(Object.assign({}, state, only)))

  const keys: Array<string> = []
  const writes: Array<Array<unknown>> = []
  for (const { updates } of writers) {
    if (updates === undefined) continue
    for (const update of updates) {
      for (const key in update) {
        const index = keys.indexOf(key)
        if (index >= 0) writes[index].push(update[key])
        else {
          keys.push(key)
          writes.push([update[key]])
        }
      }
    }
  }
  if (keys.length === 0) return Effect.succeed(state)

  const next = { ...state }
  const merged = foldEager(keys, next, (_, key, index) => {
    const { canUnset, fold } = channels.get(key)!
    if (fold === undefined && writes[index].length > 1) return Effect.fail(conflict(key, writers))
    return Effect.mapEager(fold?.(state[key], writes[index]) ?? Effect.succeed(writes[index][0]), (value) => {
      if (canUnset && value === undefined) delete next[key]
      else next[key] = value
      return next
    })
  })
  return Effect.mapEager(merged, (values) => Object.freeze(values))
}

const conflict = (field: string, writers: ReadonlyArray<NodeWrites>): InvalidUpdateError => {
  const culprits = writers.filter(({ updates }) => updates?.some((update) => Object.hasOwn(update, field)))
  const nodes = [...new Set(culprits.map(({ node }) => node))]
  return new InvalidUpdateError({
    nodes,
    field,
    message:
      `${culprits.length} tasks (${nodes.join(", ")}) wrote the last-value field "${field}" in one superstep. ` +
      "To merge parallel writes, declare it with State.append or State.reduce"
  })
}
