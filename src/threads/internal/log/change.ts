/**
 * A change to a stored value, and how it is applied to that value's JSON. docs/storage.md describes each kind.
 */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"

/** A stretch of the old list or text. */
export type Run = readonly [start: number, count: number]

export type ListPiece =
  | Run
  | { readonly add: ReadonlyArray<Schema.Json> }
  | { readonly at: number; readonly change: Edit }

export type TextPiece = Run | string

export interface RecordEdit {
  readonly put: ReadonlyArray<readonly [string, Schema.Json]>
  readonly drop: ReadonlyArray<string>
  readonly edit?: ReadonlyArray<readonly [string, Edit]>
  /** The new order of the keys, as runs of the order that the other parts leave. */
  readonly order?: ReadonlyArray<Run>
}

/** A change that leaves a value. */
export type Edit =
  | { readonly set: Schema.Json }
  | { readonly list: ReadonlyArray<ListPiece> }
  | RecordEdit
  | { readonly text: ReadonlyArray<TextPiece> }
  /** As `text`, for the bytes that a Base64 string holds. New pieces are Base64 too. */
  | { readonly bytes: ReadonlyArray<TextPiece> }

export type Change = Edit | { readonly unset: true }
export type Changes = Readonly<Record<string, Change>>

/** What `JSON.parse` gave needs no walk to show that it is JSON. */
const Json = Schema.Unknown as unknown as Schema.Codec<Schema.Json>
const { Int, optionalKey, String: Text } = Schema
const Run = Schema.Tuple([Int, Int])
const TextPieces = Schema.Array(Schema.Union([Run, Text]))
const Inner = Schema.suspend((): Schema.Codec<Edit> => Edit)

const Edit = Schema.Union([
  Schema.Struct({
    list: Schema.Array(
      Schema.Union([Run, Schema.Struct({ add: Schema.Array(Json) }), Schema.Struct({ at: Int, change: Inner })])
    )
  }),
  Schema.Struct({ set: Json }),
  Schema.Struct({
    put: Schema.Array(Schema.Tuple([Text, Json])),
    drop: Schema.Array(Text),
    edit: optionalKey(Schema.Array(Schema.Tuple([Text, Inner]))),
    order: optionalKey(Schema.Array(Run))
  }),
  Schema.Struct({ text: TextPieces }),
  Schema.Struct({ bytes: TextPieces })
])

export const Change: Schema.Codec<Change> = Schema.Union([
  ...Edit.members,
  Schema.Struct({ unset: Schema.Literal(true) })
])
export const Changes: Schema.Codec<Changes> = Schema.Record(Text, Change)

/**
 * The inner lists and records that earlier changes copied, and that nobody else has seen since. A replay that shows no
 * step on its way passes one set to all its changes, so that each is copied once and not at every step.
 */
export type Owned = Set<object>

const sliceOf = <A extends string | ReadonlyArray<unknown>>(old: A, [start, count]: Run): A => {
  if (start < 0 || count < 0 || start + count > old.length) throw new Error("a change reaches past the end of its list")
  return (count === old.length ? old : old.slice(start, start + count)) as A
}

const applyInner = (old: Schema.Json | undefined, change: Edit, owned: Owned | undefined): Schema.Json => {
  if (typeof old !== "object" || old === null) return applyChange(old, change)
  const changed = applyChange(owned?.has(old) ? old : copy(old), change, owned)
  owned?.delete(old)
  if (typeof changed === "object" && changed !== null) owned?.add(changed)
  return changed
}

const applyToText = (old: string, pieces: ReadonlyArray<TextPiece>, read: (added: string) => string): string =>
  pieces.reduce<string>((text, piece) => text + (typeof piece === "string" ? read(piece) : sliceOf(old, piece)), "")

const applyToRecord = (record: Record<string, Schema.Json>, change: RecordEdit, owned?: Owned): Schema.Json => {
  // A key can be "__proto__".
  const put = (key: string, value: Schema.Json) =>
    Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true })
  for (const key of change.drop) delete record[key]
  for (const [key, value] of change.put) put(key, value)
  for (const [key, edit] of change.edit ?? [])
    put(key, applyInner(Object.hasOwn(record, key) ? record[key] : undefined, edit, owned))
  if (change.order === undefined) return record
  const entries = Object.entries(record)
  return Object.fromEntries(change.order.flatMap((run) => sliceOf(entries, run)))
}

const repeatsItems = (pieces: ReadonlyArray<ListPiece>): boolean =>
  pieces
    .filter((piece) => "length" in piece)
    .sort(([a], [b]) => a - b)
    .some(([start], index, runs) => index > 0 && start < runs[index - 1][0] + runs[index - 1][1])

const applyToList = (before: Array<Schema.Json>, pieces: ReadonlyArray<ListPiece>, owned?: Owned): Schema.Json => {
  // An item that is now in two places must be copied before either changes.
  if (owned && repeatsItems(pieces)) owned.clear()
  const [first] = pieces
  const kept = first !== undefined && "length" in first && first[0] === 0 && first[1] <= before.length ? first[1] : 0
  const rest = (kept > 0 ? pieces.slice(1) : pieces).map((piece) => {
    if ("add" in piece) return piece.add
    if ("change" in piece) return [applyInner(before[piece.at], piece.change, owned)]
    return sliceOf(before, piece).slice()
  })
  // Leaving the start in place keeps the replay of a long list linear.
  before.length = kept
  for (const items of rest) for (const item of items) before.push(item)
  return before
}

/** It may change the outermost list or record of `old` in place. It copies what is deeper, and never changes `change`. */
export const applyChange = (old: Schema.Json | undefined, change: Edit, owned?: Owned): Schema.Json => {
  if ("set" in change) return copy(change.set)
  if ("put" in change) {
    if (!Predicate.isObject(old)) throw new Error("a change to a record has no record to apply to")
    return applyToRecord(old as Record<string, Schema.Json>, change, owned)
  }
  if ("list" in change) {
    if (!Array.isArray(old)) throw new Error("a change to a list has no list to apply to")
    return applyToList(old as Array<Schema.Json>, change.list, owned)
  }
  if (typeof old !== "string") throw new Error("a change to a text has no text to apply to")
  return "text" in change ? applyToText(old, change.text, String) : btoa(applyToText(atob(old), change.bytes, atob))
}

/** A copy of the outermost list or record, which `applyChange` may then change. */
export const copy = (value: Schema.Json): Schema.Json =>
  Array.isArray(value)
    ? [...(value as Schema.JsonArray)]
    : Predicate.isObject(value)
      ? { ...(value as Record<string, Schema.Json>) }
      : value

export const copyOf = (state: Schema.JsonObject, keys: ReadonlyArray<string>): Record<string, Schema.Json> =>
  Object.fromEntries(keys.map((key) => [key, copy(state[key])]))

export const applyChanges = (
  state: Record<string, Schema.Json>,
  changes: Changes,
  owned?: Owned
): Record<string, Schema.Json> => {
  for (const [key, change] of Object.entries(changes)) {
    if ("unset" in change) delete state[key]
    else state[key] = applyChange(state[key], change, owned)
  }
  return state
}
