/**
 * The values that a run gets without being given them: initial values, and the defaults of Schemas.
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import type { Channels, Codec, Values } from "./channel.ts"
import { freeze } from "./freeze.ts"
import { unshared } from "./value/mutable.ts"

/** Gives a function for the value that a Struct would fill in for a missing key, when decoding or constructing. */
export const defaultOf = (schema: Codec): (() => unknown) | undefined => {
  const { context, encoding } = schema.ast
  if (encoding === undefined && context?.constructorDefault === undefined) return undefined
  const holder = Schema.Struct({ value: schema })
  const ways: Array<() => { readonly value?: unknown }> = [() => holder.make({} as never)]
  if (SchemaAST.isOptional(SchemaAST.toEncoded(schema.ast))) ways.unshift(() => Schema.decodeUnknownSync(holder)({}))
  const fill = ways.find((way) => Option.exists(Option.liftThrowable(way)(), ({ value }) => value !== undefined))
  return fill && (() => freeze(unshared(fill().value)))
}

/** The state before the input. Each reading of a field that could be changed in place gives a new copy. */
export const initialOf = (channels: Channels): Values => {
  const state = {}
  for (const [key, { initial, makeDefault }] of channels) {
    if (initial === undefined && makeDefault === undefined) continue
    const value = initial?.value
    const get = makeDefault ?? (unshared(value) === value ? undefined : () => unshared(value))
    Object.defineProperty(state, key, { enumerable: true, ...(get ? { get } : { value }) })
  }
  return Object.freeze(state)
}
