/**
 * Checks a run's input, and makes a write of it.
 */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as SchemaParser from "effect/SchemaParser"
import { type Channels, mismatch } from "./channel.ts"
import { defaultOf } from "./defaults.ts"
import type { Definition, Struct } from "./definition.ts"
import { freeze } from "./freeze.ts"
import { exactType } from "./value/type.ts"
import { guarded, messageOf } from "./value/exact.ts"
import { isTooDeep } from "./value/parts.ts"

/** `isDeclared` is set for an input Schema that the graph was given, whose fields can have defaults of their own. */
export const inputDecoder = (input: Struct, channels: Channels, isDeclared: boolean): Definition["decodeInput"] => {
  const decode = SchemaParser.decodeUnknownResult(exactType(input))
  const defaults = Object.entries(input.fields).flatMap(([key, schema]) => {
    const makeDefault = isDeclared ? defaultOf(schema) : channels.get(key)!.makeDefault
    return makeDefault ? [[key, makeDefault] as const] : []
  })
  return (given, options) => {
    if (!Predicate.isObject(given)) return "expected an object of state fields"
    const present: Record<string, unknown> = {}
    for (const key of Object.keys(given)) {
      if (!Object.hasOwn(input.fields, key)) return `"${key}" is not an input field`
      if (given[key] !== undefined || channels.get(key)!.accepts(undefined)) present[key] = given[key]
    }
    const missing = defaults.filter(([key]) => present[key] === undefined)
    for (const [key, makeDefault] of missing) present[key] = makeDefault()

    // Decoding copies the declared structure, so freezing the result leaves the caller's own objects alone.
    const decoded = guarded(decode, present)
    if (Result.isFailure(decoded)) {
      const culprit = Object.keys(present).find((key) => isTooDeep(present[key]))
      return `${culprit === undefined ? "" : `"${culprit}": `}${messageOf(decoded.failure)}`
    }
    const update: Record<string, unknown> = decoded.success as Record<string, unknown>
    // An input Schema can be looser than the fields that it feeds.
    for (const [key, channel] of channels) {
      if ((channel.required || Object.hasOwn(update, key)) && !channel.accepts(update[key])) {
        return `"${key}": ${mismatch(channel.update, update[key])}`
      }
    }
    if (options?.withoutDefaults) for (const [key] of missing) delete update[key]
    return freeze(update)
  }
}
