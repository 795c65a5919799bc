/**
 * The rules of metadata, which the operations and the stores share.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { IfMetadata, MetadataOptions } from "../Service.ts"
import type { Metadata, Service as Store, StoreError } from "../Store.ts"
import { abilityOf } from "./abilities.ts"

export const MOST_KEYS = 16

/** With a graph's name and a thread's id, a key and a value must fit in one entry of a PostgreSQL index. */
const LONGEST_VALUE = 255
const KEY = /^[A-Za-z][\w.-]{0,63}$/

export type Changes = Readonly<Record<string, string | null>>

export const matches = (metadata: Metadata | undefined, where: Metadata = {}): boolean =>
  Record.every(where, (value, key) => metadata?.[key] === value)

/** Absent if it is empty. The keys are sorted, so that every store gives the same. */
export const changed = (metadata: Metadata | undefined, changes?: Changes): Metadata | undefined => {
  const entries = Object.entries({ ...metadata, ...changes })
    .filter((entry): entry is [string, string] => typeof entry[1] === "string")
    .sort(([a], [b]) => (a < b ? -1 : 1))
  return entries.length === 0 ? undefined : Object.fromEntries(entries)
}

const isValue = (value: unknown): boolean =>
  typeof value === "string" && value.length <= LONGEST_VALUE && value.isWellFormed() && !value.includes("\0")

/** The nearest text that can be a value. */
export const asValue = (text: string): string =>
  text
    .replaceAll("\0", "")
    .slice(0, LONGEST_VALUE)
    .replace(/\p{Surrogate}/gu, "")

/** A Map or a class would pass for an empty filter, which every thread matches. */
const isPlain = (given: unknown): given is Record<string, unknown> =>
  Predicate.isObject(given) && [Object.prototype, null].includes(Object.getPrototypeOf(given))

const flawOf = (given: unknown, mayRemove: boolean): string | undefined => {
  if (!isPlain(given)) return "must be a plain object of texts"
  const keys = Object.keys(given)
  if (keys.length > (mayRemove ? 2 * MOST_KEYS : MOST_KEYS))
    return `has too many keys: a thread has at most ${MOST_KEYS}`
  const badKey = keys.find((key) => !KEY.test(key))
  if (badKey !== undefined)
    return `has the key ${JSON.stringify(badKey.slice(0, 80))}, but a key is a letter and up to 63 letters, digits, "_", "." or "-"`
  const bad = keys.find((key) => !isValue(given[key]) && !(mayRemove && Predicate.isNullish(given[key])))
  return bad && `needs for "${bad}" well-formed text without NUL, of at most ${LONGEST_VALUE} characters`
}

const checked = <A>(field: string, flaw: string | undefined, copy: () => A): Effect.Effect<A, InvalidInputError> =>
  flaw === undefined
    ? Effect.succeed(copy())
    : Effect.fail(new InvalidInputError({ field, message: `\`${field}\` ${flaw}` }))

/** Gives a copy, which is absent if it is empty. An `undefined` value is refused, since in a filter it would match all. */
export const checkMetadata = (
  field: string,
  given: unknown = {}
): Effect.Effect<Metadata | undefined, InvalidInputError> =>
  checked(field, flawOf(given, false), () =>
    Record.isEmptyRecord(given as Metadata) ? undefined : { ...(given as Metadata) }
  )

export const checkChanges = (given: unknown): Effect.Effect<Changes, InvalidInputError> =>
  checked("metadata", flawOf(given, true), () => Record.map(given as Changes, (value) => value ?? null))

export const checkLabels = (
  store: Store,
  given: MetadataOptions
): Effect.Effect<MetadataOptions, InvalidInputError | StoreError> =>
  given.metadata === undefined && given.ifMetadata === undefined
    ? Effect.succeed({})
    : Effect.andThen(
        abilityOf(store, "catalog", "Metadata"),
        Effect.all({
          metadata: checkMetadata("metadata", given.metadata),
          ifMetadata: checkMetadata("ifMetadata", given.ifMetadata)
        })
      )

/** Checks the `ifMetadata` of an operation that takes no `metadata`. */
export const checkCondition = (
  store: Store,
  options: IfMetadata | undefined
): Effect.Effect<Metadata | undefined, InvalidInputError | StoreError> =>
  Effect.map(checkLabels(store, { ifMetadata: options?.ifMetadata }), ({ ifMetadata }) => ifMetadata)

/** It does not say what the thread has instead, which may be another user's. */
export const otherMetadata = (id: string): InvalidInputError =>
  new InvalidInputError({
    field: "ifMetadata",
    message: `Thread "${id}" does not have the metadata that the request is meant for. Nothing was done`
  })
