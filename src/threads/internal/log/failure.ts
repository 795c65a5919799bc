/**
 * Describes any error for a person who reads the thread later, whether or not it has a Schema.
 */
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { isCheckpoint } from "../../../graph/internal.ts"
import type { ErrorData } from "./format.ts"
import { toJson } from "./json.ts"

/** A field or a cause that is longer is cut, since the head is read with every list. */
const MOST_CHARACTERS = 2000
const MOST_FIELDS = 32
const MOST_CAUSES = 5

const cut = (text: string): string => (text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text)

export const messageOf = (value: unknown): string =>
  value instanceof Error ? value.message : Predicate.isString(value) ? value : Formatter.format(value)

export const tagOf = (error: unknown): string =>
  Predicate.hasProperty(error, "_tag") ? String(error._tag) : error instanceof Error ? error.name : "Error"

const causeOf = (error: unknown): unknown => (Predicate.hasProperty(error, "cause") ? error.cause : undefined)

const fieldOf = (value: unknown) => {
  const json = Option.getOrElse(toJson(value), () => Formatter.format(value))
  const text = typeof json === "string" ? json : JSON.stringify(json)
  return text.length > MOST_CHARACTERS ? cut(text) : json
}

export const detailsOf = (error: unknown): Pick<ErrorData, "fields" | "cause"> => {
  // An error that holds a checkpoint repeats what the thread has.
  if (!Predicate.isObject(error) || isCheckpoint(error.checkpoint)) return {}
  const own = Object.entries(error).filter(
    ([key, value]) =>
      value !== undefined && !["_tag", "message", "name", "stack", "cause"].includes(key) && !key.startsWith("~")
  )
  const causes: Array<string> = []
  for (let cause = causeOf(error); cause !== undefined && causes.length < MOST_CAUSES; cause = causeOf(cause))
    causes.push(cause instanceof Error ? `${tagOf(cause)}: ${cause.message}` : messageOf(cause))
  return {
    fields: own.length === 0 ? undefined : Record.map(Object.fromEntries(own.slice(0, MOST_FIELDS)), fieldOf),
    cause: causes.length === 0 ? undefined : cut(causes.join("\nCaused by "))
  }
}
