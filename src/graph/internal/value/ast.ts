/**
 * Replacing parts of a Schema with codecs of our own.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import type { Codec } from "../channel.ts"

export type Parsed<A = unknown> = Result.Result<A, SchemaIssue.Issue>

/** Both directions between a value and its JSON. */
export interface Parsers {
  readonly encode: (value: unknown) => Parsed<Schema.Json>
  readonly decode: (json: unknown) => Parsed
}

export const invalid = (message: string): Parsed<never> => Result.fail(new SchemaIssue.InvalidValue({ message }))

export const jsonSchemaOf = (ast: SchemaAST.AST): Schema.Codec<unknown, Schema.Json> =>
  Schema.toCodecJson(Schema.make<Codec>(ast))

/** What `Schema.toCodecJson` does. */
export const parsersOf = (ast: SchemaAST.AST): Parsers => {
  const json = jsonSchemaOf(ast)
  return { encode: SchemaParser.encodeUnknownResult(json), decode: SchemaParser.decodeUnknownResult(json) }
}

/** A Schema that leaves everything to the parsers. */
export const schemaOf = ({ decode, encode }: Parsers): Schema.Codec<unknown, Schema.Json> =>
  Schema.Any.pipe(
    Schema.decodeTo(Schema.Any, {
      decode: SchemaGetter.transformEffect((json) => Effect.fromResult(decode(json))),
      encode: SchemaGetter.transformEffect((value) => Effect.fromResult(encode(value)))
    })
  )

/** A node that takes the place of `ast`. */
export const inPlaceOf = (ast: SchemaAST.AST, parsers: Parsers): SchemaAST.AST =>
  SchemaAST.isOptional(ast) ? Schema.optionalKey(schemaOf(parsers)).ast : schemaOf(parsers).ast

/** Runs the checks that a node has of its own, without those of its parts. */
export const checksOf = ({ checks }: SchemaAST.AST): ((value: unknown) => Parsed) =>
  checks === undefined ? Result.succeed : SchemaParser.decodeUnknownResult(Schema.Any.check(...checks))

/** The name of one of Effect's own declared types, such as "Date". */
export const builtInName = (ast: SchemaAST.AST): string | undefined => {
  const { id } = (ast.annotations?.representation ?? {}) as { readonly id?: string }
  return ast._tag === "Declaration" && id?.startsWith("effect/schema/") ? id.slice("effect/schema/".length) : undefined
}

export const changed = <A extends SchemaAST.AST>(ast: A, parts: Partial<A>): A =>
  Object.assign(Object.create(Object.getPrototypeOf(ast) as object) as A, ast, parts)

/** `isItem` is set for the items of a collection. */
type MapPart = (part: SchemaAST.AST, isItem: boolean) => SchemaAST.AST

/** Maps the parts of a node that decide its JSON. Of a transformation, that is only what it encodes to. */
export const mapParts = (ast: SchemaAST.AST, map: MapPart): SchemaAST.AST => {
  let isSame = true
  const part = (old: SchemaAST.AST, isItem = false): SchemaAST.AST => {
    const made = map(old, isItem)
    isSame &&= made === old
    return made
  }
  const mapped = (): SchemaAST.AST => {
    if (ast.encoding) {
      const { to, transformation } = ast.encoding.at(-1)!
      const encoding = ast.encoding.with(-1, new SchemaAST.Link(part(to), transformation))
      return changed(ast, { encoding: encoding as unknown as SchemaAST.Encoding })
    }
    // Such a check expects the parts as their own Schemas encode them.
    if ("encodingChecks" in ast && ast.encodingChecks) return ast
    switch (ast._tag) {
      case "Arrays":
        return changed(ast, { elements: ast.elements.map((x) => part(x)), rest: ast.rest.map((x) => part(x, true)) })
      case "Objects":
        return changed(ast, {
          propertySignatures: ast.propertySignatures.map((x) => new SchemaAST.PropertySignature(x.name, part(x.type))),
          indexSignatures: ast.indexSignatures.map((x) => new SchemaAST.IndexSignature(x.parameter, part(x.type, true)))
        })
      case "Union":
        return changed(ast, { types: ast.types.map((x) => part(x)) })
      case "Declaration":
        return builtInName(ast) ? changed(ast, { typeParameters: ast.typeParameters.map((x) => part(x, true)) }) : ast
      case "Suspend":
        isSame = false
        return new SchemaAST.Suspend(() => map(ast.thunk(), false), ast.annotations, undefined, undefined, ast.context)
      default:
        return ast
    }
  }
  const result = mapped()
  return isSame ? ast : result
}
