/**
 * Reads a value that was given as one argument of a command.
 */
import type { Json } from "effect/Schema"
import { check } from "./check.ts"
import type { Field } from "./field.ts"

const WORDS = new Map([
  ["yes", true],
  ["no", false]
])

const parsed = (text: string): Json | undefined => {
  try {
    return JSON.parse(text) as Json
  } catch {
    return WORDS.get(text.toLowerCase())
  }
}

/** A text field takes the argument as it is. Any other takes it as JSON, unless it fits only as text. */
export const valueOfText = (field: Field, text: string): Json => {
  const value = field.kind === "text" ? undefined : parsed(text)
  if (value === undefined || (field.kind === "json" && WORDS.has(text.toLowerCase()))) return text
  return check(field, value).length > 0 && check(field, text).length === 0 ? text : value
}
