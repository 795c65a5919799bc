/**
 * Compares what was written with what would be read back.
 */
import * as Equal from "effect/Equal"
import * as Predicate from "effect/Predicate"
import { isPlain, isReference } from "./parts.ts"

export const NOT_EXACT = "Its Schema would read it back as another value"

const lossOfItems = (written: ReadonlyArray<unknown>, read: ReadonlyArray<unknown>): number =>
  written.length === read.length ? read.reduce<number>((sum, item, at) => sum + lossOf(written[at], item), 0) : Infinity

const lossOfKeys = (written: Record<string, unknown>, read: Record<string, unknown>): number => {
  let loss = 0
  for (const key of Object.keys(read)) loss += key in written ? lossOf(written[key], read[key]) : 1
  for (const key of Object.keys(written)) if (!Object.hasOwn(read, key)) loss++
  return loss
}

/**
 * Zero if the two are the same, and `Infinity` if some value in them differs. Between those it counts what a Schema
 * does by design: the keys that it drops or fills in, and the instances that come back as the class that it declares.
 */
export const lossOf = (written: unknown, read: unknown): number => {
  if (written === read || Object.is(written, read)) return 0
  if (!isReference(written) || !isReference(read)) return Infinity
  if (Array.isArray(read)) return Array.isArray(written) ? lossOfItems(written, read) : Infinity
  const isSameClass = Object.getPrototypeOf(written) === Object.getPrototypeOf(read)
  if (!isPlain(read)) {
    if (read instanceof Date) return written instanceof Date && written.getTime() === read.getTime() ? 0 : Infinity
    if (read instanceof URL || read instanceof RegExp)
      return isSameClass && String(written as URL) === String(read) ? 0 : Infinity
    if (read instanceof Uint8Array) {
      const isSame = written instanceof Uint8Array && written.length === read.length
      return isSame && read.every((byte, at) => byte === written[at]) ? 0 : Infinity
    }
    // Effect's own types keep caches in their fields.
    if (Equal.isEqual(read) && Equal.isEqual(written) && read[Equal.symbol](written)) return 0
    if (!(read instanceof Error) && isCollection(read) && isCollection(written))
      return lossOfItems([...written], [...read])
  }
  const keys = lossOfKeys(written as Record<string, unknown>, read as Record<string, unknown>)
  return keys + (isSameClass || (isPlain(written) && isPlain(read)) ? 0 : 1)
}

/** An Option or an Exit is iterable too, but only so that it can be yielded. */
const isCollection = (value: object): value is Iterable<unknown> => Predicate.isIterable(value) && !("_tag" in value)
