/**
 * The JSON by which a repeated answer is recognised. Its hash is stored, so this form must stay as it is.
 */
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import { isTooDeep } from "../../../graph/internal.ts"

const replace = (_: string, value: unknown): unknown => {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value)
  if (value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) throw new Error("It is not JSON")
  return value
}

const print = Option.liftThrowable((value: unknown): Schema.Json => JSON.parse(JSON.stringify(value ?? null, replace)))

/** Dates, bigints and numbers get the form that Schema's JSON codecs read. What JSON would lose gives `None`. */
export const toJson = (value: unknown): Option.Option<Schema.Json> => (isTooDeep(value) ? Option.none() : print(value))
