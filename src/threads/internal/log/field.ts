/**
 * Encodes one state field as a change to its earlier value, and decodes it. State is frozen, so what is identical is
 * unchanged. The functions throw the Schema's error.
 */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import { type Codec, freeze, type Values } from "../../../graph/internal.ts"
import type { Change } from "./change.ts"

export interface JsonCodec {
  readonly encode: (value: unknown) => Schema.Json
  readonly decode: (json: Schema.Json) => unknown
}

export interface FieldCodec extends JsonCodec {
  /** Gives the change, and the share of the old value that it keeps. */
  readonly diff: (before: unknown, after: unknown) => readonly [Change, kept: number]
}

export const jsonCodec = (schema: Codec): JsonCodec => {
  const json = Schema.toCodecJson(schema)
  const decode = Schema.decodeUnknownSync(json)
  return { encode: Schema.encodeUnknownSync(json), decode: (value) => freeze(decode(value)) }
}

/** Successive checkpoints share their JSON objects, and so get to share what those decode to. */
const sharing = ({ decode }: JsonCodec): JsonCodec["decode"] => {
  const known = new WeakMap<object, unknown>()
  return (json) => {
    if (typeof json !== "object" || json === null) return decode(json)
    if (!known.has(json)) known.set(json, decode(json))
    return known.get(json)
  }
}

type Piece = [number, number] | { add: Array<Schema.Json> }

const diffList = (
  item: JsonCodec,
  before: ReadonlyArray<unknown>,
  after: ReadonlyArray<unknown>
): readonly [Change, number] => {
  let prefix = 0
  while (prefix < before.length && prefix < after.length && before[prefix] === after[prefix]) prefix++
  const list: Array<Piece> = prefix > 0 ? [[0, prefix]] : []
  const places = new Map<unknown, number>()
  for (let index = before.length - 1; index >= prefix; index--) places.set(before[index], index)
  let kept = prefix
  for (let index = prefix; index < after.length; index++) {
    const piece = list.at(-1)
    const value = after[index]
    const goesOn = Array.isArray(piece) && piece[0] + piece[1] < before.length && before[piece[0] + piece[1]] === value
    const place = goesOn ? undefined : places.get(value)
    if (goesOn) piece[1]++
    else if (place !== undefined) list.push([place, 1])
    else if (piece === undefined || Array.isArray(piece)) list.push({ add: [item.encode(value)] })
    else piece.add.push(item.encode(value))
    if (goesOn || place !== undefined) kept++
  }
  return [{ list }, before.length === 0 ? 0 : kept / before.length]
}

const diffRecord = (item: JsonCodec, before: Values, after: Values): readonly [Change, number] | undefined => {
  const old = Object.keys(before)
  const staying = old.filter((key) => Object.hasOwn(after, key))
  const keys = Object.keys(after)
  const changed = keys.filter((key) => !Object.hasOwn(before, key) || before[key] !== after[key])
  // Patching must give the same order of keys, since a node can see it.
  const patched = Object.keys(Object.fromEntries([...staying, ...changed].map((key) => [key, 0])))
  if (patched.some((key, index) => key !== keys[index])) return undefined
  const change = {
    put: changed.map((key) => [key, item.encode(after[key])] as const),
    drop: old.filter((key) => !Object.hasOwn(after, key))
  }
  return [change, old.length === 0 ? 0 : (keys.length - changed.length) / old.length]
}

/** The Schema of the items of a plain list or record. A check or a transformation needs the whole value. */
const itemOf = (ast: SchemaAST.AST): SchemaAST.AST | undefined => {
  if (ast.checks !== undefined || ast.encoding !== undefined) return undefined
  if (ast._tag === "Arrays") return ast.elements.length === 0 && ast.rest.length === 1 ? ast.rest[0] : undefined
  if (ast._tag !== "Objects" || ast.propertySignatures.length > 0 || ast.indexSignatures.length !== 1) return undefined
  const { parameter, type } = ast.indexSignatures[0]
  return parameter._tag === "String" && !parameter.checks && !parameter.encoding && !type.context ? type : undefined
}

export const fieldCodec = (schema: Codec): FieldCodec => {
  const whole = jsonCodec(schema)
  const { encode } = whole
  const set = (value: unknown): Change => ({ set: encode(value) })
  const ast = itemOf(schema.ast)
  if (ast === undefined) return { encode, diff: (_, after) => [set(after), 0], decode: sharing(whole) }

  const item = jsonCodec(Schema.make<Codec>(ast))
  const decodeItem = sharing(item)
  if (schema.ast._tag === "Arrays") {
    return {
      encode,
      diff: (before, after) =>
        Array.isArray(before) && Array.isArray(after) ? diffList(item, before, after) : [set(after), 0],
      decode: (json) => (Array.isArray(json) ? Object.freeze(json.map(decodeItem)) : whole.decode(json))
    }
  }
  return {
    encode,
    diff: (before, after) =>
      (Predicate.isObject(before) && Predicate.isObject(after) && diffRecord(item, before, after)) || [set(after), 0],
    decode: (json) =>
      Predicate.isObject(json)
        ? Object.freeze(
            Object.fromEntries(
              Object.entries(json as Schema.JsonObject).map(([key, value]) => [key, decodeItem(value)])
            )
          )
        : whole.decode(json)
  }
}
