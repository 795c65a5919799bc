/**
 * Checking a value by decoding it copies it, and a union would copy it by the first member that fits.
 */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import type { Codec } from "../channel.ts"
import { inPlaceOf, mapParts, type Parsed } from "./ast.ts"
import { lossOf } from "./loss.ts"
import { membersOverlap, oncePerCall } from "./union.ts"

const copierOf = (ast: SchemaAST.AST) => SchemaParser.decodeUnknownResult(Schema.make<Codec>(ast))

/** As `Schema.toType`, but a union takes the member that keeps the most of a value. */
export const exactType = (schema: Codec): Codec => {
  const known = new Map<SchemaAST.AST, SchemaAST.AST>()
  const exact = (ast: SchemaAST.AST): SchemaAST.AST => {
    const mapped = mapParts(ast, visit)
    if (ast._tag !== "Union" || !membersOverlap(ast)) return mapped
    const check = copierOf(ast)
    const members = (mapped as SchemaAST.Union).types.map(copierOf)
    const decode = oncePerCall((value): Parsed =>
      Result.map(check(value), (first) => {
        let best = { copy: first, loss: lossOf(value, first) }
        for (const member of members) {
          if (best.loss === 0) break
          const copy = member(value)
          const loss = Result.isSuccess(copy) ? lossOf(value, copy.success) : Infinity
          if (loss < best.loss) best = { copy: Result.getOrThrow(copy), loss }
        }
        return best.copy
      })
    )
    return inPlaceOf(ast, { decode, encode: (value) => decode(value) as Parsed<Schema.Json> })
  }
  const visit = (ast: SchemaAST.AST): SchemaAST.AST => {
    if (!known.has(ast)) known.set(ast, exact(ast))
    return known.get(ast)!
  }
  return Schema.make<Codec>(visit(Schema.toType(schema).ast))
}
