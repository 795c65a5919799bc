/**
 * Finds the stretches of a text that an earlier text has too.
 */
import type { Edit, TextPiece } from "./change.ts"

/** A shorter match saves little over its own description. */
const MATCH = 32

/** Each search reads the old text, so their number is bounded. */
const SEARCHES = 64

const piecesOf = (before: string, after: string): Array<TextPiece> => {
  if (after.startsWith(before)) return [[0, before.length], after.slice(before.length)]
  const pieces: Array<TextPiece> = []
  let done = 0
  let next = 0
  let at = 0
  let stride = MATCH
  for (let search = 0; search < SEARCHES && done + MATCH <= after.length; search++) {
    const isLast = at + MATCH >= after.length
    if (isLast) at = after.length - MATCH
    const sample = after.slice(at, at + MATCH)
    const fromEnd = before.length - (after.length - at)
    // Text that repeats itself matches in many places, so the likely ones come first.
    const places = [next, fromEnd, before.indexOf(sample, next), before.indexOf(sample)]
    let best = { start: 0, from: 0, count: 0 }
    for (const place of new Set(places)) {
      if (place < 0 || !before.startsWith(sample, place)) continue
      let back = 0
      while (at - back > done && before.charCodeAt(place - back - 1) === after.charCodeAt(at - back - 1)) back++
      let ahead = MATCH
      while (before.charCodeAt(place + ahead) === after.charCodeAt(at + ahead)) ahead++
      if (back + ahead > best.count) best = { start: place - back, from: at - back, count: back + ahead }
    }
    if (best.count > 0) {
      pieces.push(after.slice(done, best.from), [best.start, best.count])
      at = done = best.from + best.count
      next = best.start + best.count
      stride = MATCH
    } else if (isLast) break
    else {
      // A match is extended backwards, so a long stride loses nothing of it.
      at += stride
      stride = Math.ceil(stride * 1.5)
    }
  }
  return [...pieces, after.slice(done)]
}

const keptBy = (pieces: ReadonlyArray<TextPiece>): number =>
  pieces.reduce((sum, piece) => sum + (typeof piece === "string" ? 0 : piece[1]), 0)

const bytesOf = (text: string): string | undefined => {
  if (text.length % 4 !== 0 || /[^A-Za-z0-9+/=]/.test(text) || !/^[^=]*={0,2}$/.test(text)) return undefined
  const bytes = atob(text)
  return btoa(bytes) === text ? bytes : undefined
}

/** The change and the share of `before` that it keeps, or nothing if too little is kept. */
export const diffText = (before: string, after: string): readonly [Edit, kept: number] | undefined => {
  if (before.length < 2 * MATCH || after.length < 2 * MATCH) return undefined
  const text = piecesOf(before, after).filter((piece) => piece !== "")
  const share = Math.min(1, keptBy(text) / before.length)
  const added = after.length - keptBy(text)
  // Bytes that move by other than a multiple of three change all the Base64 after them.
  const old = added > 2 * MATCH && keptBy(text) < before.length - 4 ? bytesOf(before) : undefined
  const now = old && bytesOf(after)
  if (old && now) {
    const pieces = piecesOf(old, now).filter((piece) => piece !== "")
    const kept = keptBy(pieces)
    if (((now.length - kept) * 4) / 3 + MATCH < added && kept > now.length / 8) {
      const bytes = pieces.map((piece) => (typeof piece === "string" ? btoa(piece) : piece))
      return [{ bytes }, Math.min(1, kept / old.length)]
    }
  }
  return keptBy(text) > after.length / 8 ? [{ text }, share] : undefined
}
