/**
 * Finds the change from one JSON value to another, at any depth. Parts that are the same object are not looked into.
 */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type { Edit, ListPiece, Run } from "./change.ts"
import { diffText } from "./diffText.ts"

/** A change, and roughly the share of the old value that it keeps. */
export type Difference = readonly [Edit, kept: number]

/** Below this depth a changed part is stored whole, because a change nests deeper than its value does. */
const DEEPEST_EDIT = 100

/** How many places of an item that occurs often are tried as the start of a run. */
const PLACES = 128

/** About what it takes to describe a run or an inner change, in characters. Smaller values are stored again. */
const OVERHEAD = 48

/** Whether two values print the same. The order of keys counts, since a node can see it. */
export const sameJson = (a: Schema.Json | undefined, b: Schema.Json | undefined): boolean => {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((x, at) => sameJson(x, b[at]))
  if (!Predicate.isObject(a) || !Predicate.isObject(b)) return false
  const [left, right] = [a as Schema.JsonObject, b as Schema.JsonObject]
  const [keys, others] = [Object.keys(left), Object.keys(right)]
  return keys.length === others.length && keys.every((key, at) => key === others[at] && sameJson(left[key], right[key]))
}

/** What is left of `room` characters once the value is printed. It stops counting at zero. */
const roomAfter = (value: Schema.Json, room: number): number => {
  if (typeof value === "string") return room - value.length - 2
  if (typeof value !== "object" || value === null) return room - 4
  for (const part of Array.isArray(value) ? value : Object.values(value)) {
    if (room <= 0) break
    room = roomAfter(part as Schema.Json, room - 4)
  }
  return room
}

const isSmall = (value: Schema.Json): boolean => roomAfter(value, OVERHEAD) > 0

/** Numbers the items so that equal ones get the same number. Only objects that the other list lacks are printed. */
const numbered = (before: Schema.JsonArray, after: Schema.JsonArray): readonly [Array<number>, Array<number>] => {
  const old = new Set(before)
  const shared = new Set(after.filter((item) => old.has(item)))
  const byValue = new Map<unknown, number>()
  const byText = new Map<unknown, number>()
  const numberOf = (item: Schema.Json): number => {
    const [known, key] = typeof item !== "object" || shared.has(item) ? [byValue, item] : [byText, JSON.stringify(item)]
    if (!known.has(key)) known.set(key, byValue.size + byText.size)
    return known.get(key)!
  }
  return [before.map(numberOf), after.map(numberOf)]
}

/** How many items two lists start with that are the very same. `Object.is` need not look at them, as `===` does. */
export const sharedPrefix = (a: Schema.JsonArray, b: Schema.JsonArray): number => {
  const most = Math.min(a.length, b.length)
  let count = 0
  while (count < most && Object.is(a[count], b[count])) count++
  return count
}

/** For each stretch of `after`, a run of `before`, or the index of an item that `before` lacks. */
const align = (before: Schema.JsonArray, after: Schema.JsonArray): Array<Run | number> => {
  const most = Math.min(before.length, after.length)
  let head = sharedPrefix(before, after)
  while (head < most && sameJson(before[head], after[head])) head++
  let tail = 0
  while (head + tail < most && sameJson(before[before.length - 1 - tail], after[after.length - 1 - tail])) tail++

  const stretches: Array<Run | number> = head > 0 ? [[0, head]] : []
  const end = after.length - tail
  // With nothing left of one list, or one unequal item of each, there is no run to look for.
  const isSettled = head + tail === most || head + tail + 1 === Math.max(before.length, after.length)
  const [old, now] = isSettled ? [[], []] : numbered(before.slice(head, before.length - tail), after.slice(head, end))
  const places = Map.groupBy(old.keys(), (index) => old[index])
  for (let at = 0, next = 0; head + at < end;) {
    let [start, count] = [0, 0]
    const found = places.get(now[at])
    for (const place of found ? [next, next + 1, ...found.slice(0, PLACES)] : []) {
      let length = 0
      while (at + length < now.length && old[place + length] === now[at + length]) length++
      if (length > count) [start, count] = [place, length]
      if (count > PLACES) break
    }
    const pays = count > 3 || (count > 0 && !isSmall(after.slice(head + at, head + at + count)))
    stretches.push(pays ? [head + start, count] : head + at)
    if (pays) next = start + count
    at += pays ? count : 1
  }
  if (tail > 0) stretches.push([before.length - tail, tail])
  return stretches
}

/** A change to a part, if that is likely to be shorter than the part. */
const diffPart = (before: Schema.Json, after: Schema.Json, depth: number): Difference | undefined => {
  if (depth >= DEEPEST_EDIT || isSmall(after)) return undefined
  const difference = diffAt(before, after, depth + 1)
  if (difference === undefined) return undefined
  const { length } = JSON.stringify(difference[0])
  return roomAfter(after, length) <= 0 ? difference : undefined
}

/** How many of the old items that are in no run are tried as the origin of a new one. */
const ORIGINS = 4

const diffList = (before: Schema.JsonArray, after: Schema.JsonArray, depth: number): Difference | undefined => {
  const stretches = align(before, after)
  const runs = stretches.filter((stretch) => typeof stretch !== "number").sort(([a], [b]) => a - b)
  // An old item is changed at most once and is in no run, so a replay may change it in place.
  const unused: Array<number> = []
  let reached = 0
  for (const [start, count] of [...runs, [before.length, 0]]) {
    while (reached < start) unused.push(reached++)
    reached = Math.max(reached, start + count)
  }
  let kept = before.length - unused.length
  unused.reverse()

  const list: Array<ListPiece> = []
  let added: Array<Schema.Json> | undefined
  let next = 0
  for (const stretch of stretches) {
    if (typeof stretch !== "number") {
      list.push(stretch)
      added = undefined
      next = stretch[0] + stretch[1]
      continue
    }
    // The items that a sliding window dropped come before the one that changed.
    if (unused.includes(next, -Math.min(unused.length, PLACES))) while (unused.at(-1)! < next) unused.pop()
    let best: { at: number; change: Edit; share: number } | undefined
    for (const at of unused.slice(-ORIGINS).reverse()) {
      const [change, share] = diffPart(before[at], after[stretch], depth) ?? []
      if (change && share! > (best?.share ?? 0)) best = { at, change, share: share! }
      if (best && best.share > 0.9) break
    }
    if (best) {
      list.push({ at: best.at, change: best.change })
      unused.splice(unused.lastIndexOf(best.at), 1)
      added = undefined
      kept += best.share
    } else if (added) added.push(after[stretch])
    else list.push({ add: (added = [after[stretch]]) })
  }
  return kept > 0 ? [{ list }, kept / before.length] : undefined
}

const orderOf = (patched: ReadonlyArray<string>, keys: ReadonlyArray<string>): Array<Run> => {
  const places = new Map(patched.map((key, index) => [key, index]))
  const runs: Array<[number, number]> = []
  for (const key of keys) {
    const run = runs.at(-1)
    if (run && patched[run[0] + run[1]] === key) run[1]++
    else runs.push([places.get(key)!, 1])
  }
  return runs
}

/** About how many characters a value takes, counting no further than a typical large item. */
const weightOf = (value: Schema.Json): number => 4096 - Math.max(0, roomAfter(value, 4096))

const diffRecord = (before: Schema.JsonObject, after: Schema.JsonObject, depth: number): Difference | undefined => {
  const old = Object.keys(before)
  const keys = Object.keys(after)
  const put: Array<readonly [string, Schema.Json]> = []
  const edit: Array<readonly [string, Edit]> = []
  // The values of a long record are alike. Those of a Struct are not, so they are weighed.
  const weigh = (key: string) => (old.length > 16 ? 1 : weightOf(before[key]))
  let kept = 0
  for (const key of keys) {
    const has = Object.hasOwn(before, key)
    if (has && sameJson(before[key], after[key])) kept += weigh(key)
    else {
      const part = has ? diffPart(before[key], after[key], depth) : undefined
      if (part) edit.push([key, part[0]])
      else put.push([key, after[key]])
      if (part) kept += part[1] * weigh(key)
    }
  }
  if (kept === 0) return undefined
  const drop = old.filter((key) => !Object.hasOwn(after, key))
  const staying = old.filter((key) => Object.hasOwn(after, key))
  const appended = staying.every((key, index) => key === keys[index])
  // An object lists its integer keys first, wherever they were put.
  const patched = appended
    ? keys
    : Object.keys(Object.fromEntries([...staying, ...put.map(([key]) => key)].map((key) => [key, 0])))
  const order = appended ? [] : orderOf(patched, keys)
  const change = { put, drop, ...(edit.length > 0 && { edit }), ...(order.length > 1 && { order }) }
  return [change, kept / old.reduce((sum, key) => sum + weigh(key), 0)]
}

const diffAt = (before: Schema.Json | undefined, after: Schema.Json, depth: number): Difference | undefined => {
  if (typeof before === "string" && typeof after === "string") return diffText(before, after)
  if (Array.isArray(before) && Array.isArray(after)) return diffList(before, after, depth)
  if (!Predicate.isObject(before) || !Predicate.isObject(after)) return undefined
  return diffRecord(before as Schema.JsonObject, after as Schema.JsonObject, depth)
}

export const difference = (before: Schema.Json | undefined, after: Schema.Json): Difference =>
  diffAt(before, after, 0) ?? [{ set: after }, 0]

/** The change that makes `after` of `before`. It shares parts with `after`, and changes neither. */
export const diffJson = (before: Schema.Json | undefined, after: Schema.Json): Edit => difference(before, after)[0]
