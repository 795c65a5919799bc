/**
 * Reads numbers without rounding them, since a long one may well be an account or a reference.
 */
import type { Json } from "effect/Schema"

const digitsOf = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "")

export const isExact = (number: string): boolean =>
  Number.isFinite(Number(number)) && digitsOf(String(Number(number))) === digitsOf(number)

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi

/** Gives nothing for text that is not JSON, or that has a number which would be rounded. */
export const parseExactly = (text: string): Json | undefined => {
  try {
    const value = JSON.parse(text) as Json
    return (text.match(STRING_OR_NUMBER) ?? []).every((token) => token[0] === '"' || isExact(token)) ? value : undefined
  } catch {
    return undefined
  }
}
