/**
 * What differs between two states. The stored changes will not do, since a full checkpoint repeats everything.
 */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { isDeepStrictEqual as same } from "node:util"
import type { Change } from "./views.ts"

type Value = Schema.Json | undefined

const own = (record: Schema.JsonObject, key: string): Value => (Object.hasOwn(record, key) ? record[key] : undefined)

const notIn = (record: Schema.JsonObject, other: Schema.JsonObject): Value => {
  const entries = Object.entries(record).filter(([key, value]) => !same(value, own(other, key)))
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

const differing = (before: Value, after: Value): readonly [Value, Value] => {
  if (Array.isArray(before) && Array.isArray(after)) {
    const shorter = Math.min(before.length, after.length)
    let [head, tail] = [0, 0]
    while (head < shorter && same(before[head], after[head])) head++
    while (head + tail < shorter && same(before.at(-1 - tail), after.at(-1 - tail))) tail++
    const middle = (list: Schema.JsonArray) =>
      head + tail < list.length ? list.slice(head, list.length - tail) : undefined
    return [middle(before), middle(after)]
  }
  if (Predicate.isObject(before) && Predicate.isObject(after)) {
    const [old, now] = [before as Schema.JsonObject, after as Schema.JsonObject]
    return [notIn(old, now), notIn(now, old)]
  }
  return same(before, after) ? [undefined, undefined] : [before, after]
}

const hasRole = (role: string) => (value: Value) => Predicate.hasProperty(value, "role") && value.role === role

const callingOf = (list: Value, added: Value): Value =>
  Array.isArray(list) && Array.isArray(added) && hasRole("tool")(added[0])
    ? list.slice(0, list.indexOf(added[0])).findLast(hasRole("assistant"))
    : undefined

export const diff = (old: Schema.JsonObject, now: Schema.JsonObject): ReadonlyArray<Change> =>
  [...new Set([now, old].flatMap(Object.keys))].flatMap((field) => {
    const [before, after] = differing(own(old, field), own(now, field))
    return before === undefined && after === undefined
      ? []
      : [{ field, before, after, calling: callingOf(own(now, field), after) }]
  })
