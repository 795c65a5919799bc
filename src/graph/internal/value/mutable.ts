/**
 * The values that freezing does not protect, such as a Map, a Date or bytes: copying them, and noticing their changes.
 */
import * as Schema from "effect/Schema"
import { isPlain, isReference, MAX_DEPTH, partsOf } from "./parts.ts"

const copyParts = (value: object, copy: (part: unknown) => unknown, isGuarded: boolean): object => {
  if (value instanceof Date) return value.constructor === Date ? new Date(value) : value
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value)
  // Keys and members are looked up by identity, so they stay.
  if (value.constructor === Set) return new Set(value as Set<unknown>)
  if (value.constructor === Map) return new Map([...(value as Map<unknown, unknown>)].map(([k, v]) => [k, copy(v)]))
  const isClass = Schema.isSchema(value.constructor) && !(value instanceof Error)
  if (!isClass && !isPlain(value)) return value

  const parts = partsOf(value)
  const copies = parts.map(copy)
  if (isGuarded && copies.every((part, index) => Object.is(part, parts[index]))) return value
  const made = Array.isArray(value)
    ? copies
    : Object.fromEntries(Object.keys(value).map((key, at) => [key, copies[at]]))
  if (!isClass) return isGuarded ? Object.freeze(made) : made
  const Class = value.constructor as new (fields: object, options: Schema.MakeOptions) => object
  return Object.assign(new Class(value, { disableChecks: true }), made)
}

/**
 * A value that shares no Map, Set, Date, bytes, `Schema.Class` instance or unfrozen object with this one. If there is
 * none, it is the value itself. Instances of other classes stay shared, since only they know how to be copied.
 */
export const unshared = <A>(value: A): A => {
  if (!isReference(value)) return value
  const copies = new Map<object, object>()
  const copy = (part: unknown, depth: number): unknown => {
    if (!isReference(part) || depth > MAX_DEPTH) return part
    if (!copies.has(part)) {
      // This ends a cycle.
      copies.set(part, part)
      copies.set(
        part,
        copyParts(part, (inner) => copy(inner, depth + 1), Object.isFrozen(part))
      )
    }
    return copies.get(part)
  }
  return copy(value, 0) as A
}

/** Says whether one mutable object is still as it was. */
export type Witness = () => boolean

const sameItems = (a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean => {
  if (a.length !== b.length) return false
  for (let index = 0; index < a.length; index++) if (!Object.is(a[index], b[index])) return false
  return true
}

const sameBytes = (a: Uint8Array, b: Uint8Array): boolean => {
  if (a.length !== b.length) return false
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false
  return true
}

const witnessOf = (value: object): Witness => {
  if (value instanceof Date) {
    const time = value.getTime()
    return () => value.getTime() === time
  }
  if (ArrayBuffer.isView(value)) {
    const view = () => new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    const bytes = view().slice()
    return () => sameBytes(view(), bytes)
  }
  const contents = (): ReadonlyArray<unknown> => {
    if (value instanceof URL || value instanceof URLSearchParams) return [value.toString()]
    return Array.isArray(value) ? value : [...Object.keys(value), ...partsOf(value)]
  }
  const seen = [...contents()]
  return () => sameItems(contents(), seen)
}

/** The values that were asked about and found frozen throughout. They stay so. */
const immutable = new WeakSet<object>()

const NO_WITNESSES: ReadonlyArray<Witness> = []

/** A walk keeps track of where it has been only once it is long enough to be going in circles. */
const SHORT_WALK = 64

/** One witness for each object in the value that can change in place. */
export const witnessesOf = (value: unknown): ReadonlyArray<Witness> => {
  if (!isReference(value)) return NO_WITNESSES
  const witnesses: Array<Witness> = []
  const open = [value]
  let seen: Set<object> | undefined
  for (let next = open.pop(), count = 0; next !== undefined; next = open.pop()) {
    if (immutable.has(next) || seen?.has(next)) continue
    if (++count > SHORT_WALK) (seen ??= new Set()).add(next)
    if (!isPlain(next) || !Object.isFrozen(next)) witnesses.push(witnessOf(next))
    for (const part of partsOf(next)) if (isReference(part)) open.push(part)
  }
  if (witnesses.length > 0) return witnesses
  immutable.add(value)
  return NO_WITNESSES
}

/** As `witnessesOf(freeze(value))`, in one walk, because loading a thread does this to every item. */
export const freezeAndWitness = (value: object): ReadonlyArray<Witness> => {
  const witnesses: Array<Witness> = []
  const open = [value]
  for (let next = open.pop(); next !== undefined; next = open.pop()) {
    if (!isPlain(next) || Object.isFrozen(next)) {
      if (!immutable.has(next)) for (const witness of witnessesOf(next)) witnesses.push(witness)
      continue
    }
    for (const part of Array.isArray(next) ? next : Object.values(next)) if (isReference(part)) open.push(part)
    Object.freeze(next)
  }
  if (witnesses.length > 0) return witnesses
  immutable.add(value)
  return NO_WITNESSES
}

export const isUnchanged = (witnesses: ReadonlyArray<Witness>): boolean => witnesses.every((witness) => witness())
