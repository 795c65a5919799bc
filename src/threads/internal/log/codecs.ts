/**
 * The codecs of one graph, made once from its Schemas.
 */
import type { Codec, Definition } from "../../../graph/internal.ts"
import { type FieldCodec, fieldCodec, type JsonCodec, jsonCodec } from "./field.ts"

const memo = <A>(make: (schema: Codec) => A): ((schema: Codec) => A) => {
  const known = new WeakMap<Codec, A>()
  return (schema) => {
    if (!known.has(schema)) known.set(schema, make(schema))
    return known.get(schema)!
  }
}

const fields = memo(fieldCodec)
const values = memo(jsonCodec)

export const stateField = ({ channels }: Definition, key: string): FieldCodec => fields(channels.get(key)!.schema)

/** The write that unsets a field has no JSON form. It stays `undefined` until `printWrite` stores it. */
const valuesOrUnset = memo((schema): JsonCodec => {
  const { decode, encode } = values(schema)
  return { decode, encode: (value) => (value === undefined ? undefined! : encode(value)) }
})

export const updateField = ({ channels }: Definition, key: string): JsonCodec => {
  const { canUnset, update } = channels.get(key)!
  return canUnset ? valuesOrUnset(update) : values(update)
}

export const payloadOf = ({ nodes }: Definition, node: string): JsonCodec => values(nodes.get(node)!.payload)
