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

export const updateField = ({ channels }: Definition, key: string): JsonCodec => values(channels.get(key)!.update)

export const payloadOf = ({ nodes }: Definition, node: string): JsonCodec => values(nodes.get(node)!.payload)
