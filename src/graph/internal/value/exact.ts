/**
 * The one codec for every value that is stored or sent: what it encodes comes back as it was, or is refused. It gives
 * the JSON of `Schema.toCodecJson` wherever that is enough, and a Schema that cannot go wrong runs with no extra work.
 */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"
import type { Codec } from "../channel.ts"
import {
  builtInName,
  changed,
  checksOf,
  inPlaceOf,
  invalid,
  mapParts,
  type Parsed,
  type Parsers,
  parsersOf
} from "./ast.ts"
import { lossOf, NOT_EXACT } from "./loss.ts"
import { isTooDeep, TOO_DEEP } from "./parts.ts"
import { isAmbiguous, unionParsers } from "./union.ts"
import { decodeUntyped, encodeUntyped } from "./untyped.ts"

type AST = SchemaAST.AST

export interface ExactParsers extends Parsers {
  /** Whether JSON can mean another value than itself and be a value too. It is known once something was parsed. */
  readonly isAmbiguous: () => boolean
}

/** May give a part of a Schema a codec of its own, which must then be exact itself. */
export type Substitute = (
  part: AST,
  place: { readonly isItem: boolean; readonly isInList: boolean; readonly isInPlainData: boolean }
) => AST | undefined

const attempt = <A>(parse: (value: unknown) => Parsed<A>, value: unknown): Parsed<A> => {
  try {
    return parse(value)
  } catch (error) {
    return invalid(error instanceof Error ? error.message : String(error))
  }
}

const untypedParsers = (ast: AST): Parsers => {
  const check = checksOf(ast)
  const encode = (value: unknown) => Result.succeed(encodeUntyped(value, "refuse"))
  const decode = (json: unknown) => check(decodeUntyped(json))
  return {
    encode: (value) => Result.flatMap(check(value), () => attempt(encode, value)),
    decode: (json) => attempt(decode, json)
  }
}

/** `toCodecJson` lets these pass whatever they hold, and `JSON.stringify` then changes it. */
const takesAnything = (ast: AST): boolean =>
  ast._tag === "Any" || (ast._tag === "Objects" && ast.propertySignatures.length + ast.indexSignatures.length === 0)

/** `Schema.Defect` keeps only a description of what it is given, by design. */
const isDefect = (ast: AST): boolean =>
  ast._tag === "Unknown" && ast.encoding?.length === 1 && builtInName(ast.encoding[0].to) === "Json"

const isClass = (ast: AST): boolean =>
  ast._tag === "Declaration" && ast.encoding?.length === 1 && ast.encoding[0].to === ast.typeParameters[0]

/** Every message of `effect/ai` has several of these. */
const onlyHasDefault = (ast: AST): boolean => {
  const [{ to, transformation }, ...more] = ast.encoding!
  if (more.length > 0 || !SchemaAST.isOptional(to) || !("encode" in transformation)) return false
  const body = changed(ast, { encoding: undefined })
  const passes = transformation.encode === SchemaGetter.passthrough()
  return ast._tag === "Literal" || (passes && SchemaAST.toType(body) === body)
}

/** Whether a node runs code that nobody has shown to give back what it got. */
const mayLose = (ast: AST): boolean => {
  if (ast.encoding) return !isClass(ast) && !onlyHasDefault(ast)
  return (ast._tag === "Declaration" && !builtInName(ast)) || ("encodingChecks" in ast && !!ast.encodingChecks)
}

const needsUnionParsers = (ast: AST): ast is SchemaAST.Union =>
  !ast.encoding && ast._tag === "Union" && !ast.encodingChecks && isAmbiguous(ast)

/** Whether a Schema, once it is made exact, refuses what it would lose. A recursion is not looked into. */
const isLossless = (ast: AST): boolean => {
  if (needsUnionParsers(ast)) return true
  let holds = ast._tag !== "Suspend" && !mayLose(ast)
  mapParts(ast, (part) => {
    holds &&= isLossless(part)
    return part
  })
  return holds
}

/** It does not limit the depth, so it suits a part of a larger value. */
export const exactParsers = (root: AST, substitute?: Substitute, isInPlainData = true): ExactParsers => {
  // A recursive Schema unfolds as values reach it, so these are read after parsing.
  const found = { ambiguity: false, loss: false, defect: false }
  const known = new Map<AST, AST>()

  const exact = (ast: AST, map: (part: AST, isItem: boolean) => AST): AST => {
    found.defect ||= isDefect(ast)
    found.loss ||= mayLose(ast)
    if (!ast.encoding && takesAnything(ast)) {
      found.ambiguity = true
      return inPlaceOf(ast, untypedParsers(ast))
    }
    const { loss } = found
    const mapped = mapParts(ast, map)
    if (!needsUnionParsers(ast)) return mapped
    found.ambiguity = true
    // The union reads back what it encodes, so nothing around it need do so for its sake.
    found.loss = loss
    return inPlaceOf(
      ast,
      unionParsers(ast, mapped as SchemaAST.Union, isLossless, () => found.defect)
    )
  }

  /** A recursion meets the same nodes again. Nothing in it is substituted, since that would never end. */
  const recursive = (ast: AST): AST => {
    if (ast._tag !== "Suspend") return exact(ast, recursive)
    if (!known.has(ast)) known.set(ast, exact(ast, recursive))
    return known.get(ast)!
  }

  const visit = (ast: AST, isPlain: boolean): AST => {
    if (substitute === undefined || ast._tag === "Suspend") return recursive(ast)
    const isInPlainData = isPlain && ast._tag !== "Declaration"
    return exact(
      ast,
      (part, isItem) =>
        substitute(part, { isItem, isInList: ast._tag === "Arrays", isInPlainData }) ?? visit(part, isInPlainData)
    )
  }

  const { decode, encode } = parsersOf(visit(root, isInPlainData))
  return {
    decode,
    encode: (value) => {
      const json = encode(value)
      if (!found.loss || found.defect || Result.isFailure(json)) return json
      return Result.flatMap(decode(json.success), (read) =>
        lossOf(value, read) < Infinity ? json : invalid(NOT_EXACT)
      )
    },
    isAmbiguous: () => found.ambiguity
  }
}

/** Runs a parser on a value from outside, so that whatever goes wrong is a failure, and too much depth is named. */
export const guarded = <A>(parse: (value: unknown) => Parsed<A>, value: unknown): Parsed<A> => {
  const parsed = attempt(parse, value)
  return Result.isFailure(parsed) && isTooDeep(value) ? invalid(TOO_DEEP) : parsed
}

export const withinDepth = (json: Schema.Json): Parsed<Schema.Json> =>
  isTooDeep(json) ? invalid(TOO_DEEP) : Result.succeed(json)

export const orThrow = <A>(parsed: Parsed<A>): A => {
  if (Result.isFailure(parsed)) throw new Schema.SchemaError(parsed.failure)
  return parsed.success
}

export const messageOf = (issue: Result.Result.Failure<Parsed>): string => new Schema.SchemaError(issue).message

const codecs = new WeakMap<Codec, ExactParsers>()

/** The parsers of a whole value. They throw nothing, and a Schema is analysed once. */
export const exactCodec = (schema: Codec): ExactParsers => {
  if (!codecs.has(schema)) {
    const { decode, encode, isAmbiguous } = exactParsers(schema.ast)
    codecs.set(schema, {
      encode: (value) => Result.flatMap(guarded(encode, value), withinDepth),
      decode: (json) => guarded(decode, json),
      isAmbiguous
    })
  }
  return codecs.get(schema)!
}
