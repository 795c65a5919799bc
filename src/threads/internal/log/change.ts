/**
 * A change to a stored value, and how it is applied to that value's JSON.
 */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"

/** What `JSON.parse` gave needs no walk to show that it is JSON. */
const Json = Schema.Unknown as unknown as Schema.Codec<Schema.Json>
const { Int, String: Text } = Schema
const Names = Schema.Array(Text)

export const Change = Schema.Union([
  /** The new list, as runs `[start, count]` of the old one and as added items. */
  Schema.Struct({
    list: Schema.Array(Schema.Union([Schema.Tuple([Int, Int]), Schema.Struct({ add: Schema.Array(Json) })]))
  }),
  Schema.Struct({ set: Json }),
  Schema.Struct({ put: Schema.Array(Schema.Tuple([Text, Json])), drop: Names }),
  Schema.Struct({ unset: Schema.Literal(true) })
])
export const Changes = Schema.Record(Text, Change)

export type Change = typeof Change.Type
export type Changes = typeof Changes.Type

export const applyChange = (old: Schema.Json | undefined, change: Exclude<Change, { unset: true }>): Schema.Json => {
  if ("set" in change) return copy(change.set)
  if ("put" in change) {
    if (!Predicate.isObject(old)) throw new Error("a change to a record has no record to apply to")
    const record = old as Record<string, Schema.Json>
    for (const key of change.drop) delete record[key]
    // A key can be "__proto__".
    for (const [key, value] of change.put)
      Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true })
    return record
  }
  if (!Array.isArray(old)) throw new Error("a change to a list has no list to apply to")
  const before = old as Array<Schema.Json>
  const [first] = change.list
  // Growing in place keeps the replay of a long list linear.
  const grows = first !== undefined && !("add" in first) && first[0] === 0 && first[1] === before.length
  const list = grows ? before : []
  for (const piece of grows ? change.list.slice(1) : change.list) {
    if (!("add" in piece) && piece[0] + piece[1] > before.length)
      throw new Error("a change reaches past the end of its list")
    for (const item of "add" in piece ? piece.add : before.slice(piece[0], piece[0] + piece[1])) list.push(item)
  }
  return list
}

export const copy = (value: Schema.Json): Schema.Json =>
  Array.isArray(value)
    ? [...(value as Schema.JsonArray)]
    : Predicate.isObject(value)
      ? { ...(value as Schema.JsonObject) }
      : value

export const copyOf = (state: Schema.JsonObject, keys: ReadonlyArray<string>): Record<string, Schema.Json> =>
  Object.fromEntries(keys.map((key) => [key, copy(state[key])]))

export const applyChanges = (state: Record<string, Schema.Json>, changes: Changes): Record<string, Schema.Json> => {
  for (const [key, change] of Object.entries(changes)) {
    if ("unset" in change) delete state[key]
    else state[key] = applyChange(state[key], change)
  }
  return state
}
