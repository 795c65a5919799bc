/**
 * Reads a value that was given as one argument of a command.
 */
import type { Json } from "effect/Schema"
import { check } from "./check.ts"
import { parseExactly } from "./exact.ts"
import type { Field } from "./field.ts"

const WORDS = new Map([
  ["yes", true],
  ["no", false]
])

/** A text field takes the argument as it is. Any other takes it as JSON, unless it fits only as text. */
export const valueOfText = (field: Field, text: string): Json => {
  const value = field.kind === "text" ? undefined : (WORDS.get(text.toLowerCase()) ?? parseExactly(text))
  if (value === undefined || (field.kind === "json" && WORDS.has(text.toLowerCase()))) return text
  return check(field, value).length > 0 && check(field, text).length === 0 ? text : value
}
