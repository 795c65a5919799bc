/**
 * Says in plain words why a value does not fit a field. It also finds unknown keys, which a Schema would drop in silence.
 * The node's own Schema has the last word, since a JSON Schema does not hold all of its checks.
 */
import type { Json } from "effect/Schema"
import { count } from "../page/words.ts"
import { captionOf, type Field, type FieldOf, isObject, NOT_FINITE, tagsOf } from "./field.ts"

export type Path = ReadonlyArray<string | number>

export interface Problem {
  readonly path: Path
  readonly message: string
}

const BOUNDS: ReadonlyArray<readonly [string, string, (value: number, bound: number) => boolean]> = [
  ["minimum", "at least", (value, bound) => value >= bound],
  ["exclusiveMinimum", "more than", (value, bound) => value > bound],
  ["maximum", "at most", (value, bound) => value <= bound],
  ["exclusiveMaximum", "less than", (value, bound) => value < bound]
]

/** A number's bounds in words, such as "at least 1". Those that every `Schema.Int` has are left out. */
export const boundsOf = ({ bounds }: FieldOf<"number">): ReadonlyArray<string> =>
  BOUNDS.flatMap(([keyword, words]) => {
    const bound = bounds[keyword]
    return typeof bound === "number" && Math.abs(bound) !== Number.MAX_SAFE_INTEGER ? `${words} ${bound}` : []
  })

/** The problems within one part of a value, with paths that start there. */
export const under = (problems: ReadonlyArray<Problem>, key: string | number): ReadonlyArray<Problem> =>
  problems.flatMap(({ message, path }) => (path[0] === key ? { message, path: path.slice(1) } : []))

const EXPECTED = {
  text: "Give a text",
  number: "Give a number",
  list: "Give a list",
  struct: "Give an object",
  record: "Give an object"
}

/** Says whether a value is of the field's kind, whatever is wrong inside it. */
const isOfKind = (field: Field, value: Json): boolean => {
  switch (field.kind) {
    case "constant":
      return value === field.value
    case "text":
      return typeof value === "string"
    case "number":
      return typeof value === "number" || (field.infinite === true && NOT_FINITE.includes(value))
    case "list":
      return Array.isArray(value)
    case "struct":
    case "record":
      return isObject(value)
    default:
      return true
  }
}

/** The index of the option that a value fits, or else of the one that it was meant for, or else -1. */
export const optionFor = ({ options }: FieldOf<"choice">, value: Json): number => {
  const meant = options.filter(
    (option) => isOfKind(option, value) && tagsOf(option).every(([name, tag]) => isObject(value) && value[name] === tag)
  )
  const fitting = meant.length > 1 ? meant.find((option) => check(option, value).length === 0) : undefined
  return options.indexOf(fitting ?? meant[0])
}

export const check = (field: Field, value: Json, path: Path = []): ReadonlyArray<Problem> => {
  const problem = (message: string, at = path) => [{ path: at, message }]
  if (field.kind === "json" || (value === null && field.nullable)) return []
  if (field.kind === "constant") return value === field.value ? [] : problem(`Give ${JSON.stringify(field.value)}`)
  if (field.kind === "choice") {
    const option = field.options[optionFor(field, value)]
    return option ? check(option, value, path) : problem(`Choose one of: ${field.options.map(captionOf).join("; ")}`)
  }
  if (!isOfKind(field, value)) return problem(EXPECTED[field.kind])

  if (field.kind === "text" && typeof value === "string") {
    if (value.length < field.least) return problem(`Give at least ${count(field.least, "character")}`)
    if (Array.from(value).length > field.most) return problem(`Give at most ${count(field.most, "character")}`)
  }
  if (field.kind === "number" && typeof value === "number") {
    if (field.whole && !Number.isInteger(value)) return problem("Give a whole number")
    for (const [keyword, words, holds] of BOUNDS) {
      const bound = field.bounds[keyword]
      if (typeof bound === "number" && !holds(value, bound)) return problem(`Give ${words} ${bound}`)
    }
  }
  if (field.kind === "list" && Array.isArray(value)) {
    if (value.length < field.least) return problem(`Give at least ${count(field.least, "item")}`)
    if (value.length > field.most) return problem(`Give at most ${count(field.most, "item")}`)
    return value.flatMap((item: Json, index) => check(field.item(index), item, [...path, index]))
  }
  if (field.kind === "record" && isObject(value))
    return Object.entries(value).flatMap(([name, item]) => check(field.value(), item, [...path, name]))
  if (field.kind === "struct" && isObject(value)) {
    const properties = field.properties()
    const names = properties.map(({ name }) => name)
    return [
      ...Object.keys(value)
        .filter((name) => !names.includes(name))
        .flatMap((name) => problem(`There is no such field. There are: ${names.join(", ")}`, [...path, name])),
      ...properties.flatMap(({ field, name, required }) => {
        if (Object.hasOwn(value, name)) return check(field, value[name], [...path, name])
        return required ? problem("This is missing", [...path, name]) : []
      })
    ]
  }
  return []
}

export const sentenceOf = (problems: ReadonlyArray<Problem>): string =>
  problems.map(({ message, path }) => (path.length === 0 ? message : `${path.join(".")}: ${message}`)).join(". ")
