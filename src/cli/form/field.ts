/**
 * Reads a JSON Schema as the field of a form. The page and the command share this folder, so it imports no code.
 */
import type { Json, JsonObject } from "effect/Schema"

export interface Property {
  readonly name: string
  readonly field: Field
  readonly required: boolean
}

/** The parts of a field are functions, since a Schema may contain itself. */
type Kind =
  | { readonly kind: "constant"; readonly value: Json }
  | { readonly kind: "text"; readonly least: number; readonly most: number }
  | { readonly kind: "number"; readonly whole: boolean; readonly bounds: JsonObject; readonly infinite?: boolean }
  | { readonly kind: "choice"; readonly options: ReadonlyArray<Field> }
  | { readonly kind: "struct"; readonly properties: () => ReadonlyArray<Property> }
  | { readonly kind: "record"; readonly value: () => Field }
  | { readonly kind: "list"; readonly item: (index: number) => Field; readonly least: number; readonly most: number }
  /** Any value, or one that no other kind can hold. */
  | { readonly kind: "json" }

export type Field = Kind & {
  readonly title?: string | undefined
  readonly description?: string | undefined
  /** Left empty, it gives `null`. */
  readonly nullable?: boolean | undefined
}

export type FieldOf<K extends Field["kind"]> = Extract<Field, { readonly kind: K }>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)

const objectOr = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})
const listOr = (value: Json | undefined): ReadonlyArray<Json> => (Array.isArray(value) ? value : [])
const numberOr = (value: Json | undefined, otherwise: number): number => (typeof value === "number" ? value : otherwise)
const textOr = (value: Json | undefined): string | undefined => (typeof value === "string" ? value : undefined)

const constant = (value: Json): Field => ({ kind: "constant", value })

/** How JSON holds the numbers that it has no digits for. */
export const NOT_FINITE: ReadonlyArray<Json> = ["NaN", "Infinity", "-Infinity"]

const isNever = (schema: Json): boolean => schema === false || JSON.stringify(objectOr(schema).not) === "{}"

const choiceOf = (members: ReadonlyArray<Field>): Field => {
  const all = members.flatMap((member) => (member.kind === "choice" ? member.options : [member]))
  const isConstantIn = (field: Field, values: ReadonlyArray<Json>) =>
    field.kind === "constant" && values.includes(field.value)
  const nullable = members.some((member) => member.nullable) || all.some((one) => isConstantIn(one, [null]))
  const infinite = all.some(({ kind }) => kind === "number") && all.some((one) => isConstantIn(one, NOT_FINITE))
  const options = all
    .filter((one) => !isConstantIn(one, infinite ? [null, ...NOT_FINITE] : [null]))
    .map((one) => (one.kind === "number" && infinite ? { ...one, infinite } : one))
  if (options.length === 0) return constant(null)
  if (options.length > 1) return { kind: "choice", options, nullable }
  // A lone value that may be left out is still for the person to choose.
  return nullable && options[0].kind === "constant"
    ? { kind: "choice", options, nullable }
    : { ...options[0], nullable }
}

const kindOf = (schema: JsonObject, part: (schema: Json | undefined) => Field, member: typeof part): Field => {
  const { additionalProperties: rest, items, properties, type } = schema
  const members = schema.anyOf ?? schema.oneOf
  if (members !== undefined) return choiceOf(listOr(members).map(member))
  if (schema.const !== undefined) return constant(schema.const)
  if (schema.enum !== undefined) return choiceOf(listOr(schema.enum).map(constant))
  switch (type) {
    case "null":
      return constant(null)
    case "boolean":
      return choiceOf([constant(true), constant(false)])
    case "string":
      return { kind: "text", least: numberOr(schema.minLength, 0), most: numberOr(schema.maxLength, Infinity) }
    case "integer":
    case "number":
      return { kind: "number", whole: type === "integer", bounds: schema }
    case "array": {
      const item = (index: number) => part(listOr(schema.prefixItems)[index] ?? items)
      return { kind: "list", item, least: numberOr(schema.minItems, 0), most: numberOr(schema.maxItems, Infinity) }
    }
    case "object": {
      if (schema.patternProperties !== undefined) return { kind: "json" }
      if (properties === undefined && rest !== false) return { kind: "record", value: () => part(rest) }
      if (isObject(rest)) return { kind: "json" }
      const named = Object.entries(objectOr(properties)).filter(([, one]) => !isNever(one))
      const required = listOr(schema.required)
      return {
        kind: "struct",
        properties: () => named.map(([name, one]) => ({ name, field: part(one), required: required.includes(name) }))
      }
    }
    default:
      return { kind: "json" }
  }
}

export const fieldOf = (root: Json): Field => {
  const definitions = objectOr(objectOr(root).$defs)
  /** `within` has the definitions that are being read, so that a union which is its own member comes to an end. */
  const read = (given: Json | undefined, within: ReadonlyArray<string> = []): Field => {
    const { $ref, allOf, ...own } = objectOr(given)
    if (typeof $ref === "string") {
      const name = decodeURIComponent($ref.slice("#/$defs/".length)).replaceAll("~1", "/").replaceAll("~0", "~")
      if (within.includes(name)) return { kind: "json" }
      return read(Object.assign({}, definitions[name], own), [...within, name])
    }
    const schema: JsonObject = Object.assign({}, ...listOr(allOf), own)
    const field = kindOf(schema, read, (member) => read(member, within))
    return {
      ...field,
      title: textOr(schema.title) ?? field.title,
      description: textOr(schema.description) ?? field.description
    }
  }
  return read(root)
}

/** The properties that tell a struct from the other members of its union. */
export const tagsOf = (field: Field): ReadonlyArray<readonly [string, Json]> =>
  field.kind === "struct"
    ? field
        .properties()
        .flatMap(({ field, name, required }) => (required && field.kind === "constant" ? [[name, field.value]] : []))
    : []

const wordFor = (value: Json): string =>
  typeof value === "boolean" ? (value ? "Yes" : "No") : typeof value === "string" ? value : JSON.stringify(value)

const KINDS = { text: "Text", number: "Number", list: "List", record: "Named values", choice: "Choice", json: "Other" }

/** What an option of a choice is called. */
export const captionOf = (field: Field): string => {
  if (field.title !== undefined) return field.title
  if (field.kind === "constant") return wordFor(field.value)
  if (field.kind !== "struct") return KINDS[field.kind]
  const tags = tagsOf(field).map(([, value]) => wordFor(value))
  return (tags.length > 0 ? tags : field.properties().map(({ name }) => name)).join(", ")
}
