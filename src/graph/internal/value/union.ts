/**
 * Unions whose members overlap. Schema takes the first member that fits, in each direction, so a text can come back as
 * a Date, and a long Struct as a short one.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { builtInName, checksOf, invalid, jsonSchemaOf, type Parsed, type Parsers, parsersOf } from "./ast.ts"
import { lossOf, NOT_EXACT } from "./loss.ts"
import { isReference } from "./parts.ts"
import { isLabelled, labelled } from "./untyped.ts"

type AST = SchemaAST.AST

const alternativesOf = (ast: AST): ReadonlyArray<AST> =>
  ast._tag === "Union"
    ? ast.types.flatMap(alternativesOf)
    : ast._tag === "Suspend"
      ? alternativesOf(ast.thunk())
      : [ast]

const jsonFormsOf = (ast: AST): ReadonlyArray<AST> => alternativesOf(SchemaAST.toEncoded(jsonSchemaOf(ast).ast))

/** The one kind of value that a node takes, if it takes only one. */
const kindOf = (ast: AST): string | undefined => {
  if (ast._tag === "Literal") return typeof ast.literal
  if (ast._tag === "TemplateLiteral") return "string"
  // A Struct without fields takes anything.
  if (ast._tag === "Objects")
    return ast.propertySignatures.length + ast.indexSignatures.length > 0 ? "object" : undefined
  if (ast._tag === "Arrays") return "array"
  return /^(String|Number|Boolean|BigInt|Symbol|Null|Undefined|Never)$/.test(ast._tag)
    ? ast._tag.toLowerCase()
    : undefined
}

const haveOtherTags = (a: AST, b: AST): boolean =>
  a._tag === "Objects" &&
  b._tag === "Objects" &&
  a.propertySignatures.some(({ name, type }) => {
    const other = b.propertySignatures.find((property) => property.name === name)?.type
    if (type._tag !== "Literal" || other?._tag !== "Literal") return false
    return type.literal !== other.literal && !SchemaAST.isOptional(type) && !SchemaAST.isOptional(other)
  })

/** One needs a key that the other forbids. */
const forbidsKeyOf = (a: AST, b: AST): boolean =>
  a._tag === "Objects" &&
  b._tag === "Objects" &&
  a.propertySignatures.some(
    ({ name, type }) =>
      type._tag === "Never" &&
      b.propertySignatures.some((other) => other.name === name && !SchemaAST.isOptional(other.type))
  )

const areApart = (a: AST, b: AST): boolean => {
  if (a._tag === "Literal" && b._tag === "Literal") return a.literal !== b.literal
  const [left, right] = [kindOf(a), kindOf(b)]
  return (
    left !== undefined &&
    right !== undefined &&
    (left !== right || haveOtherTags(a, b) || forbidsKeyOf(a, b) || forbidsKeyOf(b, a))
  )
}

const isPrimitive = (ast: AST): boolean => !["object", "array", undefined].includes(kindOf(ast))

const everyPair = (a: ReadonlyArray<AST>, b: ReadonlyArray<AST>, holds: (a: AST, b: AST) => boolean): boolean =>
  a.every((left) => b.every((right) => holds(left, right)))

/** Whether an object can belong to two members of a union of types. */
export const membersOverlap = ({ types }: SchemaAST.Union): boolean => {
  const members = types.flatMap(alternativesOf).filter((type) => !isPrimitive(type))
  return members.some((a, index) => members.slice(0, index).some((b) => !areApart(a, b)))
}

/** False only if no value and no JSON can belong to two members. */
export const isAmbiguous = ({ types }: SchemaAST.Union): boolean => {
  if (types.every((type) => type._tag === "Literal" && !type.encoding && typeof type.literal !== "bigint")) return false
  const members = types.map((type) => ({
    values: alternativesOf(SchemaAST.toType(type)),
    json: jsonFormsOf(type)
  }))
  const valuesAreApart = (a: AST, b: AST) =>
    areApart(a, b) || (isPrimitive(a) && b._tag === "Declaration") || (isPrimitive(b) && a._tag === "Declaration")
  return members.some((a, index) =>
    members
      .slice(0, index)
      .some(
        (b) =>
          !everyPair(a.json, b.json, haveOtherTags) &&
          !(everyPair(a.json, b.json, areApart) && everyPair(a.values, b.values, valuesAreApart))
      )
  )
}

/** Labels are stored. They describe a member, so that they outlive a change to the order of the members. */
const describe = (ast: AST): string => {
  const { identifier } = ast.annotations ?? {}
  if (ast._tag === "Declaration") return builtInName(ast) ?? (typeof identifier === "string" ? identifier : "declared")
  if (ast._tag === "Suspend") return describe(ast.thunk())
  if (ast._tag !== "Objects") return kindOf(ast) ?? ast._tag.toLowerCase()
  const required = ast.propertySignatures.filter(({ type }) => !SchemaAST.isOptional(type))
  return `{${required
    .map(({ name }) => String(name))
    .sort()
    .join()}}`
}

const labelsOf = (types: ReadonlyArray<AST>): ReadonlyArray<string> =>
  types.map(describe).map((label, index, all) => {
    const earlier = all.slice(0, index).filter((other) => other === label).length
    return earlier === 0 ? label : `${label} ${earlier + 1}`
  })

/** Without this, each member of a recursive union would work on the same inner value again, at every level. */
export const oncePerCall = <A>(parse: (value: unknown) => A): ((value: unknown) => A) => {
  let results: Map<object, A> | undefined
  return (value) => {
    if (!isReference(value)) return parse(value)
    const outer = results
    const known = (results ??= new Map<object, A>())
    try {
      if (!known.has(value)) known.set(value, parse(value))
      return known.get(value)!
    } finally {
      results = outer
    }
  }
}

/**
 * Encodes with the member that gives the most of a value back, and labels the JSON only if another member would read
 * it differently. `exact` is the union with exact members. `mayChange` says that the Schema alters values by design.
 */
export const unionParsers = (
  union: SchemaAST.Union,
  exact: SchemaAST.Union,
  isLossless: (member: AST) => boolean,
  mayChange: () => boolean
): Parsers => {
  const labels = labelsOf(union.types)
  const members = exact.types.map(parsersOf)
  const plain = parsersOf(exact)
  const check = checksOf(union)
  const forms = union.types.map(jsonFormsOf)
  const sharesJson = forms.some((a, index) => forms.slice(0, index).some((b) => !everyPair(a, b, areApart)))
  // If no other member takes a value, there is nothing to compare, so this one need not read it back.
  const trusted = !sharesJson && isLossless(union.types.at(-1)!) ? members.at(-1) : undefined

  const decode = (json: unknown): Parsed => {
    if (!isLabelled(json)) return plain.decode(json)
    const member = members[labels.indexOf(json["~as"])] as Parsers | undefined
    if (member !== undefined) return Result.flatMap(member.decode(json.value), check)
    // It may be the label of a union inside this one.
    return Result.orElse(plain.decode(json), () => invalid(`The union has no member "${json["~as"]}"`))
  }

  const choose = (value: unknown): Parsed<Schema.Json> => {
    let best: { json: Schema.Json; read: unknown; loss: number; label: string } | undefined
    for (const [index, member] of members.entries()) {
      const json = member.encode(value)
      if (member === trusted && best === undefined && Result.isSuccess(json) && !isLabelled(json.success)) return json
      const read = Result.flatMap(json, member.decode)
      if (Result.isFailure(json) || Result.isFailure(read)) continue
      const loss = lossOf(value, read.success)
      if (best === undefined || loss < best.loss)
        best = { json: json.success, read: read.success, loss, label: labels[index] }
      if (loss === 0) break
    }
    if (best === undefined) return Result.flatMap(plain.encode(value), () => invalid("It could not be read back"))
    if (best.loss === Infinity && !mayChange()) return invalid(NOT_EXACT)
    if (!sharesJson && !isLabelled(best.json)) return Result.succeed(best.json)
    const unlabelled = decode(best.json)
    const isClear = Result.isSuccess(unlabelled) && lossOf(best.read, unlabelled.success) === 0
    return Result.succeed(isClear ? best.json : labelled(best.label, best.json))
  }

  const chooseOnce = oncePerCall(choose)
  return { decode, encode: (value) => Result.flatMap(check(value), () => chooseOnce(value)) }
}
