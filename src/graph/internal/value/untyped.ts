/**
 * JSON for a value whose Schema says nothing about it, or is not at hand. What JSON lacks is labelled with its type.
 */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { isPlain, isReference, MAX_DEPTH, TOO_DEEP } from "./parts.ts"

/** JSON that says how it is to be read. */
export type Labelled = { readonly "~as": string; readonly value: Schema.Json }

export const labelled = (label: string, value: Schema.Json): Labelled => ({ "~as": label, value })

export const isLabelled = (json: unknown): json is Labelled =>
  isReference(json) &&
  typeof (json as Labelled)["~as"] === "string" &&
  "value" in json &&
  Object.keys(json).length === 2

/** These labels are stored, so none may be renamed. */
const simple = new Map(
  Object.entries<Schema.Codec<unknown, unknown>>({
    undefined: Schema.Undefined,
    number: Schema.Number,
    bigint: Schema.BigInt,
    Date: Schema.Date,
    Uint8Array: Schema.Uint8Array,
    URL: Schema.URL,
    RegExp: Schema.RegExp,
    Duration: Schema.Duration,
    BigDecimal: Schema.BigDecimal,
    DateTimeUtc: Schema.DateTimeUtc,
    DateTimeZoned: Schema.DateTimeZoned
  }).map(([label, schema]) => [label, { is: Schema.is(schema), json: Schema.toCodecJson(schema) }])
)

/** A `Schema.Class` knows its instances by a property with this prefix, so that they survive a reload of the code. */
const CLASS_MARK = "~effect/Schema/Class/"

const classMarksOf = (value: object | null): Array<string> =>
  value === null
    ? []
    : [
        ...Object.getOwnPropertyNames(value).filter((name) => name.startsWith(CLASS_MARK)),
        ...classMarksOf(Object.getPrototypeOf(value) as object | null)
      ]

/**
 * What becomes of an instance of any other class. It is refused, or goes as its fields for a Schema to make whole again,
 * or is shown as `JSON.stringify` would show it.
 */
export type Instances = "refuse" | "fields" | "show"

/** It throws an `Error` that says what cannot be encoded. */
export const encodeUntyped = (value: unknown, instances: Instances, depth = 0): Schema.Json => {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
    return value as Schema.Json
  if (depth >= MAX_DEPTH && isReference(value)) throw new Error(TOO_DEEP)
  const inner = (part: unknown): Schema.Json => encodeUntyped(part, instances, depth + 1)
  const fieldsOf = (object: object): Schema.JsonObject =>
    Object.fromEntries(
      Object.entries(object)
        .filter(([, part]) => instances === "refuse" || typeof part !== "function")
        .map(([key, part]) => [key, inner(part)])
    )
  if (Array.isArray(value)) return Array.from(value, inner)
  if (isReference(value) && isPlain(value))
    return isLabelled(value) ? labelled("object", fieldsOf(value)) : fieldsOf(value)
  if (value instanceof Map) return labelled("Map", Array.from(value, inner))
  if (value instanceof Set) return labelled("Set", Array.from(value, inner))
  if (Option.isOption(value)) return labelled("Option", Option.toArray(value).map(inner))
  for (const [label, { is, json }] of simple) if (is(value)) return labelled(label, Schema.encodeSync(json)(value))

  if (isReference(value) && instances !== "refuse" && !ArrayBuffer.isView(value)) {
    const marks = instances === "fields" ? classMarksOf(value) : []
    if (marks.length > 0) {
      const message = value instanceof Error && Object.hasOwn(value, "message") && { message: value.message }
      return labelled("Class", [marks, Object.assign({}, message, fieldsOf(value))])
    }
    if (!Predicate.hasProperty(value, "toJSON")) return fieldsOf(value)
    if (instances === "show") return inner((value.toJSON as () => unknown)())
  }
  const what = isReference(value) ? `an instance of ${value.constructor.name}` : `a ${typeof value}`
  throw new Error(`${what} needs a Schema that describes it`)
}

/** Whatever is not JSON is passed on as it is. */
export const decodeUntyped = (json: unknown): unknown => {
  if (!isReference(json) || !isPlain(json)) return json
  if (Array.isArray(json)) return json.map(decodeUntyped)
  const fieldsOf = (object: unknown) => Record.map(object as Schema.JsonObject, decodeUntyped)
  if (!isLabelled(json)) return fieldsOf(json)
  const { "~as": label, value } = json
  const items = () => (value as Schema.JsonArray).map(decodeUntyped)
  switch (label) {
    case "object":
      return fieldsOf(value)
    case "Map":
      return new Map(items() as Array<[unknown, unknown]>)
    case "Set":
      return new Set(items())
    case "Option":
      return Option.fromIterable(items())
    case "Class": {
      const [marks, fields] = value as [Array<string>, Schema.JsonObject]
      const prototype = Object.fromEntries(marks.map((mark) => [mark, mark]))
      return Object.setPrototypeOf(fieldsOf(fields), prototype) as unknown
    }
    default:
      return simple.has(label) ? Schema.decodeSync(simple.get(label)!.json)(value) : fieldsOf(json)
  }
}
