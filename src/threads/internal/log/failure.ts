/**
 * Describes any error for a person who reads the thread later, whether or not it has a Schema.
 */
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { isCheckpoint } from "../../../graph/internal.ts"
import type { ErrorData } from "./format.ts"

/** A field or a cause that is longer is cut, since the head is read with every list. */
const MOST_CHARACTERS = 2000
const MOST_FIELDS = 32
const MOST_CAUSES = 5
const MOST_MESSAGE = 20_000

const cut = (text: string, most = MOST_CHARACTERS): string => (text.length > most ? `${text.slice(0, most)}…` : text)

const textOf = (value: unknown): string => (Predicate.isString(value) ? value : Formatter.format(value))

/** An error's `message` can be anything, since the fields of a `Data.TaggedError` replace it. */
export const messageOf = (value: unknown): string => {
  const message = value instanceof Error ? (value.message ?? "") : value
  const text = textOf(Predicate.isObject(message) ? fieldOf({ message }, "message") : message)
  return cut(text, MOST_MESSAGE)
}

export const tagOf = (error: unknown): string =>
  Predicate.hasProperty(error, "_tag") ? String(error._tag) : error instanceof Error ? textOf(error.name) : "Error"

const headline = (error: Error): string => `${tagOf(error)}: ${messageOf(error)}`

/** The errors of many HTTP clients hold their request, with its headers. */
const CREDENTIAL = /authorization|cookie|api[-_]?key|password|secret|token$/i

const readable = (key: string, value: unknown): unknown => {
  if (CREDENTIAL.test(key)) return "<redacted>"
  if (value instanceof Error) return headline(value)
  if (value instanceof Map) return Object.fromEntries(value)
  if (value instanceof Set) return [...value]
  const isInexact = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))
  return isInexact ? String(value) : value
}

const toReadable = Option.liftThrowable(
  (owner: object, key: string): Schema.Json | undefined =>
    JSON.parse(JSON.stringify({ [key]: Reflect.get(owner, key) }, readable))[key]
)

/** A value that contains itself is as a rule a socket or a client, whose insides may hold credentials as plain text. */
const fieldOf = (owner: object, key: string): Schema.Json | undefined => {
  const json = Option.getOrElse(toReadable(owner, key), () => "<not JSON>")
  const text = typeof json === "string" ? json : JSON.stringify(json ?? null)
  return text.length > MOST_CHARACTERS ? cut(text) : json
}

const causesOf = (error: unknown): ReadonlyArray<string> => {
  const causes: Array<string> = []
  for (let at = error; Predicate.hasProperty(at, "cause") && causes.length < MOST_CAUSES; at = at.cause) {
    if (at.cause !== undefined)
      causes.push(at.cause instanceof Error ? headline(at.cause) : textOf(fieldOf(at, "cause")))
  }
  return causes
}

export const detailsOf = (error: unknown): Pick<ErrorData, "fields" | "cause"> => {
  // An error that holds a checkpoint repeats what the thread has.
  if (!Predicate.isObject(error) || isCheckpoint(error.checkpoint)) return {}
  const own = Object.keys(error)
    .filter((key) => !["_tag", "message", "name", "stack", "cause"].includes(key) && !key.startsWith("~"))
    .slice(0, MOST_FIELDS)
    .map((key) => [key, fieldOf(error, key)] as const)
  const fields = Record.filter(Object.fromEntries(own), Predicate.isNotUndefined)
  const causes = causesOf(error)
  return {
    fields: Record.isEmptyRecord(fields) ? undefined : fields,
    cause: causes.length === 0 ? undefined : cut(causes.join("\nCaused by "))
  }
}
