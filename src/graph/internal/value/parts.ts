/**
 * What a value is made of, and how deep it may be to be stored.
 */
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"

export const isReference = (value: unknown): value is object => typeof value === "object" && value !== null

/** An array, or an object of no class. */
export const isPlain = (value: object): boolean => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === Array.prototype || prototype === null
}

/** The values directly inside a value. */
export const partsOf = (value: object): ReadonlyArray<unknown> => {
  if (Array.isArray(value)) return value
  if (value instanceof Map) return [...value.keys(), ...value.values()]
  if (value instanceof Set) return [...value]
  return ArrayBuffer.isView(value) ? [] : Object.values(value)
}

/** Schemas and `JSON.stringify` recurse, and this leaves both of them room on the stack. */
export const MAX_DEPTH = 256

export const TOO_DEEP = `it is nested more than ${MAX_DEPTH} levels deep, or contains itself`

/** `depth` is the number of levels that lie around the value. */
export const isTooDeep = (value: unknown, depth = 0): boolean =>
  isReference(value) && (depth >= MAX_DEPTH || partsOf(value).some((part) => isTooDeep(part, depth + 1)))

export const cloneJson = (json: Schema.Json): Schema.Json => {
  if (Array.isArray(json)) return json.map(cloneJson)
  return isReference(json) ? Record.map(json as Schema.JsonObject, cloneJson) : json
}
