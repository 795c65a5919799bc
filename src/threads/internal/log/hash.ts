import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"

const BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"))

/** `toString(16)` of a large number takes longer than hashing a short entry. */
const hex = (word: number): string =>
  BYTES[word >>> 24] + BYTES[(word >>> 16) & 255] + BYTES[(word >>> 8) & 255] + BYTES[word & 255]

/**
 * A 64-bit hash of text, to notice accidents and not attacks. Stored data holds these, so the function must never
 * change, which rules out Effect's `Hash`. Web Crypto is asynchronous, and missing on a page served over plain HTTP.
 */
export const hash = (text: string): string => {
  let low = 0x811c9dc5
  let high = text.length
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index)
    low = Math.imul(low ^ unit, 0x01000193)
    high = Math.imul((high ^ (high >>> 15)) + unit, 0x85ebca6b)
  }
  return hex(high) + hex(low)
}

const sortKeys = (_: string, value: unknown): unknown =>
  Predicate.isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** A hash that does not depend on the order of an object's keys. */
export const hashJson = (json: Schema.Json): string => hash(JSON.stringify(json, sortKeys))
