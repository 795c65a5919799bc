/**
 * An answer may be given as a value of its Schema, or as that value's JSON.
 */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaParser from "effect/SchemaParser"
import type { Codec } from "../channel.ts"
import { invalid, type Parsed } from "./ast.ts"
import { exactCodec, guarded } from "./exact.ts"
import { isTooDeep, TOO_DEEP } from "./parts.ts"

/** The JSON to record for an answer. */
export const encodeAnswer = (schema: Codec, given: unknown): Parsed<Schema.Json> => {
  if (isTooDeep(given)) return invalid(TOO_DEEP)
  const { decode, encode, isAmbiguous } = exactCodec(schema)
  const fromJson = decode(given)
  // Under a union of Date and String, "Room 12" is a text and not a date in December.
  if (isAmbiguous() && Schema.is(schema)(given)) return encode(given)
  const decoded = Result.orElse(fromJson, () => guarded(SchemaParser.decodeUnknownResult(schema), given))
  if (Result.isSuccess(decoded)) return encode(decoded.success)
  return Result.orElse(encode(given), () => Result.fail(decoded.failure))
}
