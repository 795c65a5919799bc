/**
 * Parsers for a state field that remember the JSON of each object in it. Successive states share most of their objects,
 * so only new ones are parsed, and the JSON of the others is the same object, which a diff passes over.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import {
  builtInName,
  checksOf,
  cloneJson,
  exactParsers,
  freezeAndWitness,
  inPlaceOf,
  isReference,
  isUnchanged,
  type Parsed,
  type Parsers,
  type Substitute,
  type Witness,
  witnessesOf
} from "../../../graph/internal.ts"
import { copy } from "./change.ts"
import { sharedPrefix } from "./diff.ts"

type AST = SchemaAST.AST

/** A value with its JSON. They belong together for as long as the witnesses see no change. */
interface Pair {
  readonly value: unknown
  /** A list's JSON is put together from that of its items only when somebody asks for all of it. */
  readonly json?: Schema.Json
  readonly witnesses: ReadonlyArray<Witness>
  /** The same object had other JSON before. */
  readonly replaces?: boolean
}

interface Remembering extends Parsers {
  readonly pairs: WeakMap<object, Pair>
}

/** The value of such a Schema is its own JSON. */
const isJson = (ast: AST): boolean =>
  !ast.encoding &&
  (ast._tag === "Unknown" || ast._tag === "ObjectKeyword" || (builtInName(ast)?.endsWith("Json") ?? false))

const canHoldObjects = (ast: AST): boolean =>
  ast._tag === "Union"
    ? ast.types.some(canHoldObjects)
    : isJson(ast) || /^(Arrays|Objects|Declaration|Suspend|Any)$/.test(ast._tag)

/** Freezing stops at an instance, such as a Map, so only what `isInPlainData` is frozen when it is decoded. */
const remembering = (ast: AST, isInPlainData: boolean, parts: Substitute = substitute): Remembering => {
  const parsers = exactParsers(ast, parts, isInPlainData)
  const pairs = new WeakMap<object, Pair>()
  const decoded = new WeakMap<object, Pair>()
  // What is stored must not change along with a value.
  const isOwnJson = isJson(ast)
  return {
    pairs,
    encode: (value) => {
      if (!isReference(value)) return parsers.encode(value)
      const known = pairs.get(value)
      const hasChanged = known !== undefined && !isUnchanged(known.witnesses)
      if (known?.json !== undefined && !hasChanged) return Result.succeed(known.json)
      return Result.map(parsers.encode(value), (encoded) => {
        const witnesses = witnessesOf(value)
        const json = (isOwnJson || parts === withinItem) && witnesses.length > 0 ? cloneJson(encoded) : encoded
        pairs.set(value, { value, json, witnesses, replaces: hasChanged })
        return json
      })
    },
    decode: (given) => {
      const json = given as Schema.Json
      const known = isReference(json) ? decoded.get(json) : undefined
      if (known && isUnchanged(known.witnesses)) return Result.succeed(known.value)
      return Result.map(parsers.decode(isOwnJson && !isInPlainData ? cloneJson(json) : json), (value) => {
        if (!isReference(value)) return value
        const pair = { value, json, witnesses: isInPlainData ? freezeAndWitness(value) : witnessesOf(value) }
        pairs.set(value, pair)
        if (isReference(json)) decoded.set(json, pair)
        return value
      })
    }
  }
}

const substitute: Substitute = (part, { isInList, isInPlainData, isItem }) =>
  (isItem && canHoldObjects(part)) || isJson(part) || builtInName(part) === "Uint8Array"
    ? inPlaceOf(part, remembering(part, isInPlainData, isItem && isInList ? withinItem : substitute))
    : undefined

/** A list has many items, so each is remembered as a whole. Only JSON that freezing will not reach needs more. */
const withinItem: Substitute = (part, { isInPlainData }) =>
  isJson(part) && !isInPlainData ? inPlaceOf(part, remembering(part, false)) : undefined

export interface FieldParsers extends Parsers {
  /**
   * The JSON of the items that a list has gained at its end, if nothing else has changed since `before` was parsed. It
   * is the commonest change of all, and needs neither the JSON of the old items nor a copy of them.
   */
  readonly appended: (before: unknown, after: unknown) => Schema.JsonArray | undefined
  /** Whether the value has been changed in place since it was first parsed. */
  readonly hasEverChanged: (value: unknown) => boolean
  /** Whether the value is known never to have been changed in place. */
  readonly isIntact: (value: unknown) => boolean
}

export const fieldParsers = (ast: AST): FieldParsers => {
  const pairOf = (value: unknown): Pair | undefined => (isReference(value) ? pairs.get(value) : undefined)
  const isList =
    ast._tag === "Arrays" && !ast.encoding && !ast.encodingChecks && ast.elements.length === 0 && ast.rest.length === 1
  const check = checksOf(ast)
  const item = isList ? remembering(ast.rest[0], true, withinItem) : undefined
  const { decode, encode, pairs } = remembering(ast, true, item ? (part) => inPlaceOf(part, item) : substitute)
  // A replay goes on to change the outermost list or record.
  const decodeWhole: Parsers["decode"] = (json) => decode(copy(json as Schema.Json))

  const hasEverChanged = (value: unknown): boolean => {
    const pair = pairOf(value)
    return pair !== undefined && (pair.replaces === true || !isUnchanged(pair.witnesses))
  }

  const appended: FieldParsers["appended"] = (before, list) => {
    const known = pairOf(before)
    if (!item || !known || !Array.isArray(list) || !Object.isFrozen(list)) return undefined
    const old = before as ReadonlyArray<unknown>
    if (old.length === 0 || old.length > list.length) return undefined
    // Not `sharedPrefix`: a loop that meets both frozen and other lists is several times slower on either.
    for (let index = 0; index < old.length; index++) if (!Object.is(old[index], list[index])) return undefined
    if (hasEverChanged(before) || hasEverChanged(list) || Result.isFailure(check(list))) return undefined
    const added: ReadonlyArray<unknown> = list.slice(old.length)
    const encoded = Result.all(added.map((value) => item.encode(value)))
    if (Result.isFailure(encoded)) return undefined
    const witnesses = known.witnesses.concat(added.flatMap((value) => item.pairs.get(value as object)?.witnesses ?? []))
    if (!pairs.has(list)) pairs.set(list, { value: list, witnesses })
    return encoded.success
  }

  /** The list that was last decoded, by its first item's JSON. Its items are not frozen here, which is faster. */
  const lists = new WeakMap<object, { readonly json: Array<Schema.Json>; readonly items: Array<unknown> }>()

  /** Passes over the items that the last list started with too, so long as none of them can change in place. */
  const decodeList = (json: Schema.JsonArray, first: object): Parsed => {
    const last = lists.get(first) ?? { json: [], items: [] }
    lists.delete(first)
    const { items } = last
    const shared = sharedPrefix(last.json, json)
    items.length = last.json.length = shared
    const witnesses: Array<Witness> = []
    for (let index = shared; index < json.length; index++) {
      const value = item!.decode(json[index])
      // The whole list's parser says which item it was.
      if (Result.isFailure(value)) return decodeWhole(json)
      items.push(value.success)
      for (const witness of item!.pairs.get(value.success as object)?.witnesses ?? []) witnesses.push(witness)
      if (witnesses.length === 0) last.json.push(json[index])
    }
    const list = Object.freeze(items.slice())
    if (Result.isFailure(check(list))) return decodeWhole(json)
    items.length = last.json.length
    lists.set(first, last)
    pairs.set(list, { value: list, witnesses })
    return Result.succeed(list)
  }

  return {
    encode,
    appended,
    decode: (json) =>
      item && Array.isArray(json) && isReference(json[0]) ? decodeList(json, json[0]) : decodeWhole(json),
    hasEverChanged,
    isIntact: (value) => (pairOf(value) ? !hasEverChanged(value) : witnessesOf(value).length === 0)
  }
}
