/**
 * The limits of what memory takes, which are the same for every store.
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Comparison, Condition, Scalar } from "./store.ts"

/** A namespace, a collection's name and a key must fit in one entry of a PostgreSQL index. */
const LONGEST_NAME = 255
/** The terms of a text must fit in a `tsvector`, which holds a megabyte. */
export const LONGEST_TEXT = 65_536
export const LONGEST_QUERY = 8192
export const MOST_RESULTS = 1000
const MOST_FIELDS = 16
const MOST_CHOICES = 100
const FIELD = /^[A-Za-z_]\w{0,63}$/

type Checked<A> = Effect.Effect<A, InvalidInputError>

export const invalid = (field: string, flaw: string): Checked<never> =>
  Effect.fail(new InvalidInputError({ field, message: `\`${field}\` ${flaw}` }))

const isShortText = (given: unknown): given is string =>
  typeof given === "string" && given.length <= LONGEST_NAME && given.isWellFormed() && !given.includes("\0")

export const checkName = (field: string, given: unknown): Checked<string> =>
  isShortText(given) && given !== ""
    ? Effect.succeed(given)
    : invalid(field, `must be 1 to ${LONGEST_NAME} characters of well-formed text without NUL`)

export const checkLength = (field: string, given: unknown, longest: number): Checked<string> => {
  if (typeof given !== "string") return invalid(field, "must be a string")
  return given.length > longest
    ? invalid(field, `has ${given.length} characters, and the limit is ${longest}`)
    : Effect.succeed(given)
}

/** A text is only searched by, so what a database or a provider would refuse in it can be replaced. */
export const checkText = (field: string, given: unknown, longest: number): Checked<string> =>
  Effect.map(checkLength(field, given, longest), (text) => text.toWellFormed().replaceAll("\0", " ").trim())

export const checkLimit = (limit: number): Checked<number> =>
  Number.isInteger(limit) && limit >= 1 && limit <= MOST_RESULTS
    ? Effect.succeed(limit)
    : invalid("limit", `must be a whole number from 1 to ${MOST_RESULTS}`)

/** In milliseconds, which may be infinite. */
export const checkTtl = (ttl: Duration.Input | undefined): Checked<number | undefined> => {
  if (ttl === undefined) return Effect.undefined
  const millis = Option.match(Duration.fromInput(ttl), { onNone: () => 0, onSome: Duration.toMillis })
  return millis > 0 ? Effect.succeed(millis) : invalid("ttl", "must be a duration above zero")
}

const isScalar = (given: unknown): given is Scalar =>
  isShortText(given) || typeof given === "boolean" || Number.isFinite(given)

const SCALAR = `a boolean, a finite number, or up to ${LONGEST_NAME} characters of well-formed text without NUL`

/** A Map or a Date would pass for an empty filter, which every item meets. */
const isPlain = (given: unknown): given is Record<string, unknown> =>
  Predicate.isObject(given) && [Object.prototype, null].includes(Object.getPrototypeOf(given))

const entriesOf = (option: string, given: unknown): Checked<ReadonlyArray<readonly [string, unknown]>> => {
  if (!isPlain(given)) return invalid(option, "must be a plain object")
  const entries = Object.entries(given)
  if (entries.length > MOST_FIELDS) return invalid(option, `has more than ${MOST_FIELDS} fields`)
  const bad = entries.find(([name]) => !FIELD.test(name))
  return bad
    ? invalid(
        option,
        `has ${JSON.stringify(bad[0].slice(0, 80))}, but a field's name is up to 64 letters, digits or "_"`
      )
    : Effect.succeed(entries)
}

export const checkFields = (given: unknown): Checked<Readonly<Record<string, Scalar>>> =>
  Effect.flatMap(entriesOf("fields", given), (entries) => {
    const bad = entries.find(([, value]) => value !== undefined && !isScalar(value))
    return bad
      ? invalid("fields", `needs for "${bad[0]}" ${SCALAR}`)
      : Effect.succeed(Object.fromEntries(entries.filter((entry): entry is [string, Scalar] => isScalar(entry[1]))))
  })

const isBound = (entry: [string, unknown]): entry is [Comparison, number] =>
  ["gt", "gte", "lt", "lte"].includes(entry[0]) && Number.isFinite(entry[1])

const conditionsOf = ([field, given]: readonly [string, unknown]): Checked<ReadonlyArray<Condition>> => {
  if (isPlain(given)) {
    const bounds = Object.entries(given)
    return bounds.length > 0 && bounds.every(isBound)
      ? Effect.succeed(bounds.map(([op, bound]) => ({ field, op, bound })))
      : invalid("where", `needs in the range of "${field}" finite numbers under gt, gte, lt or lte`)
  }
  const values: ReadonlyArray<unknown> = Array.isArray(given) ? Array.from(given) : [given]
  return values.length <= MOST_CHOICES && values.every(isScalar)
    ? Effect.succeed([{ field, op: "in", values }])
    : invalid("where", `needs for "${field}" a range, or up to ${MOST_CHOICES} values, each ${SCALAR}`)
}

/** An `undefined` value is refused, since leaving it out would match every item. */
export const checkWhere = (given: unknown = {}): Checked<ReadonlyArray<Condition>> =>
  entriesOf("where", given).pipe(
    Effect.flatMap((entries) => Effect.forEach(entries, conditionsOf)),
    Effect.map((conditions) => conditions.flat())
  )
