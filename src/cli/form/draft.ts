/**
 * What a person has typed into a form, and the value that it stands for. Reading a draft either uses all that the form
 * shows, or says why it cannot.
 */
import type { Json } from "effect/Schema"
import { check, optionFor, type Path, type Problem } from "./check.ts"
import { isExact, parseExactly } from "./exact.ts"
import { type Field, type FieldOf, isObject } from "./field.ts"

/** An untouched field is `{}`. */
export interface Draft {
  /** The value that the field was filled with. An edit leaves it out, so what nobody touched stays exactly as it was. */
  readonly given?: Json
  readonly text?: string | undefined
  /** The index of a choice's option. */
  readonly chosen?: number | undefined
  /** A struct's by name, and a choice's by the index of the option. */
  readonly parts?: ReadonlyMap<string | number, Draft> | undefined
  /** A list's, or a record's. */
  readonly items?: ReadonlyArray<Draft> | undefined
  /** Whether a field that may be left out, and has no empty form, is given. What it holds counts only then. */
  readonly included?: boolean | undefined
  /** That of a record's item. */
  readonly name?: string | undefined
}

export type Reading = { readonly value: Json } | { readonly problems: ReadonlyArray<Problem> }

export const partOf = (draft: Draft, key: string | number): Draft => draft.parts?.get(key) ?? {}

export const edited = ({ given: _given, ...draft }: Draft, change: Draft): Draft => ({ ...draft, ...change })

export const withPart = (draft: Draft, key: string | number, part: Draft): Draft =>
  edited(draft, { parts: new Map(draft.parts).set(key, part) })

export const withoutPart = (draft: Draft, key: string): Draft =>
  edited(draft, { parts: new Map([...(draft.parts ?? [])].filter(([name]) => name !== key)) })

/** A list starts with as many items as it must have. */
export const itemsOf = (field: FieldOf<"list" | "record">, draft: Draft): ReadonlyArray<Draft> =>
  draft.items ?? Array.from({ length: field.kind === "list" ? field.least : 0 }, () => ({}))

const contentOf = (field: Field, value: Json): Draft => {
  if (value === null && field.kind !== "json") return {}
  if (field.kind === "choice") {
    const chosen = optionFor(field, value)
    return chosen < 0 ? {} : { chosen, parts: new Map([[chosen, draftOf(field.options[chosen], value)]]) }
  }
  if (field.kind === "struct" && isObject(value)) {
    const present = field.properties().filter(({ name }) => Object.hasOwn(value, name))
    return { parts: new Map(present.map(({ field, name }) => [name, draftOf(field, value[name])])) }
  }
  if (field.kind === "record" && isObject(value))
    return { items: Object.entries(value).map(([name, item]) => ({ ...draftOf(field.value(), item), name })) }
  if (field.kind === "list" && Array.isArray(value))
    return { items: value.map((item: Json, index) => draftOf(field.item(index), item)) }
  return { text: typeof value === "string" && field.kind !== "json" ? value : JSON.stringify(value, null, 2) }
}

/** Says whether leaving the field's controls empty can mean that it is left out. */
export const hasEmptyForm = (field: Field): boolean =>
  field.kind === "list" ? field.least === 0 : field.kind !== "struct" && field.kind !== "constant"

/** A form that is filled with `value`. */
export const draftOf = (field: Field, value: Json): Draft => ({
  ...contentOf(field, value),
  ...(value !== null && !hasEmptyForm(field) && { included: true }),
  ...(check(field, value).length === 0 && { given: value })
})

export const isBlank = (draft: Draft): boolean =>
  draft.given === undefined &&
  !(
    draft.included ??
    (draft.text ||
      draft.chosen !== undefined ||
      draft.items !== undefined ||
      [...(draft.parts?.values() ?? [])].some((part) => !isBlank(part)))
  )

/** What was typed for an option is kept, but counts only while that option is chosen. */
const isEmpty = (field: Field, draft: Draft): boolean =>
  field.kind === "choice" ? draft.given === undefined && draft.chosen === undefined : isBlank(draft)

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i

/** The paths of its problems start with `at`. */
export const read = (root: Field, rootDraft: Draft, at: Path = []): Reading => {
  const problems: Array<Problem> = []

  const valueOf = (field: Field, draft: Draft, path: Path): Json => {
    const refuse = (message: string): null => (problems.push({ path, message }), null)
    const checked = (value: Json): Json => (problems.push(...check(field, value, path)), value)
    if (draft.given !== undefined) return draft.given
    if (field.nullable && isEmpty(field, draft)) return null
    const { chosen, text = "" } = draft
    switch (field.kind) {
      case "constant":
        return field.value
      case "text":
        return checked(text)
      case "number": {
        if (!DECIMAL.test(text.trim())) return refuse(`Give a number, such as ${field.whole ? "1250" : "1250.5"}`)
        return isExact(text) ? checked(Number(text)) : refuse("This number cannot be stored exactly")
      }
      case "json": {
        const value = parseExactly(text)
        if (value !== undefined) return value
        // Text that starts as JSON does is more likely a slip than a sentence.
        return /^\s*["[{]/.test(text) ? refuse("This is not valid JSON, or has a number that is too long") : text
      }
      case "choice":
        return chosen === undefined ? refuse("Choose one") : valueOf(field.options[chosen], partOf(draft, chosen), path)
      case "struct":
        return Object.fromEntries(
          field
            .properties()
            .filter(({ field, name, required }) => required || !isEmpty(field, partOf(draft, name)))
            .map(({ field, name }) => [name, valueOf(field, partOf(draft, name), [...path, name])])
        )
      case "list": {
        const before = problems.length
        const items = itemsOf(field, draft).map((item, index) => valueOf(field.item(index), item, [...path, index]))
        return problems.length === before ? checked(items) : items
      }
      case "record": {
        const items = itemsOf(field, draft)
        const names = items.map(({ name = "" }) => name)
        const twice = names.find((name, index) => names.indexOf(name) < index)
        if (twice !== undefined) return refuse(`The name "${twice}" is used twice`)
        return Object.fromEntries(
          names.map((name, index) => [name, valueOf(field.value(), items[index], [...path, name])])
        )
      }
    }
  }

  const value = valueOf(root, rootDraft, at)
  return problems.length === 0 ? { value } : { problems }
}
