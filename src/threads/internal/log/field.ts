/**
 * Encodes one state field as a change to its earlier value, and decodes it. The functions throw the Schema's error.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import {
  type Codec,
  exactCodec,
  freeze,
  guarded,
  isTooDeep,
  orThrow,
  TOO_DEEP,
  withinDepth
} from "../../../graph/internal.ts"
import type { Edit } from "./change.ts"
import { type Difference, difference, sameJson } from "./diff.ts"
import { fieldParsers } from "./remembered.ts"

export interface JsonCodec {
  readonly encode: (value: unknown) => Schema.Json
  readonly decode: (json: Schema.Json) => unknown
}

export interface FieldCodec extends JsonCodec {
  /**
   * Gives the change, and the share of the old value that it keeps. `beforeJson` is what is stored for `before`.
   * Without it, a value that has been changed in place is stored whole, since nobody knows which form of it is stored.
   */
  readonly diff: (before: unknown, after: unknown, beforeJson?: Schema.Json) => Difference
  /** For a value that is the same object as before: whether something in it, such as a Map, was changed in place. */
  readonly wasChangedInPlace: (value: unknown, beforeJson?: Schema.Json) => boolean
}

export const jsonCodec = (schema: Codec): JsonCodec => {
  const { decode, encode } = exactCodec(schema)
  return { encode: (value) => orThrow(encode(value)), decode: (json) => freeze(orThrow(decode(json))) }
}

/** What a change keeps was checked when it was new. */
const addsTooDeep = (change: Edit, depth: number): boolean => {
  if ("set" in change) return isTooDeep(change.set, depth)
  if ("list" in change) {
    return change.list.some((piece) =>
      "add" in piece ? isTooDeep(piece.add, depth) : "change" in piece && addsTooDeep(piece.change, depth + 1)
    )
  }
  if (!("put" in change)) return false
  const { edit = [], put } = change
  return put.some(([, x]) => isTooDeep(x, depth + 1)) || edit.some(([, inner]) => addsTooDeep(inner, depth + 1))
}

export const fieldCodec = (schema: Codec): FieldCodec => {
  const parsers = fieldParsers(schema.ast)
  const jsonOf = (value: unknown) => guarded(parsers.encode, value)
  const storedAs = (value: unknown, json: Schema.Json | undefined): Schema.Json | undefined =>
    json !== undefined || parsers.hasEverChanged(value) ? json : orThrow(jsonOf(value))
  const changeOf = (before: unknown, after: unknown, beforeJson: Schema.Json | undefined): Difference => {
    const add = Array.isArray(after) && orThrow(guarded(() => Result.succeed(parsers.appended(before, after)), after))
    if (add) return [{ list: [[0, (before as Array<unknown>).length], ...(add.length > 0 ? [{ add }] : [])] }, 1]
    const old = storedAs(before, beforeJson)
    const json = orThrow(jsonOf(after))
    return orThrow(guarded(() => Result.succeed(difference(old, json)), json))
  }
  return {
    encode: (value) => orThrow(Result.flatMap(jsonOf(value), withinDepth)),
    decode: (json) => orThrow(guarded(parsers.decode, json)),
    diff: (before, after, beforeJson) => {
      const found = changeOf(before, after, beforeJson)
      if (addsTooDeep(found[0], 0)) throw new Error(TOO_DEEP)
      return found
    },
    wasChangedInPlace: (value, beforeJson) => {
      if (parsers.isIntact(value)) return false
      if (beforeJson === undefined) return parsers.hasEverChanged(value)
      return !sameJson(beforeJson, orThrow(jsonOf(value)))
    }
  }
}
