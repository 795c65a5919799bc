/**
 * How matches are ranked. The constants are the methods' usual ones.
 */
import type { Occurrences, Scored } from "./store.ts"

const K1 = 1.2
const B = 0.75
const FUSION_K = 60

/** The order of both databases. JavaScript's own differs from it beyond U+FFFF. */
export const byCodePoint = (a: string, b: string): number => {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}

export const best = (scored: ReadonlyArray<Scored>, limit: number): ReadonlyArray<Scored> =>
  scored.toSorted((a, b) => b.score - a.score || byCodePoint(a.key, b.key)).slice(0, limit)

const summed = (parts: ReadonlyArray<Scored>): ReadonlyArray<Scored> => {
  const sums = new Map<string, number>()
  for (const { key, score } of parts) sums.set(key, (sums.get(key) ?? 0) + score)
  return Array.from(sums, ([key, score]) => ({ key, score }))
}

/** Okapi BM25, with the inverse document frequency that is never negative. */
export const bm25 = ({ items, postings, totalLength }: Occurrences): ReadonlyArray<Scored> => {
  // Added up in one order of terms, so that rounding breaks no tie, whatever order a store gives them in.
  const byTerm = [...Map.groupBy(postings, ([, , term]) => term)].sort(([a], [b]) => byCodePoint(a, b))
  return summed(
    byTerm.flatMap(([, having]) => {
      const rarity = Math.log(1 + (items - having.length + 0.5) / (having.length + 0.5))
      return having.map(([key, length, , count]) => ({
        key,
        score: (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * length * items) / totalLength))
      }))
    })
  )
}

/** Reciprocal rank fusion. */
export const fuse = (rankings: ReadonlyArray<ReadonlyArray<Scored>>): ReadonlyArray<Scored> =>
  summed(rankings.flatMap((ranking) => ranking.map(({ key }, index) => ({ key, score: 1 / (FUSION_K + index + 1) }))))

export const dot = (a: Float32Array, b: Float32Array): number => {
  let sum = 0
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index]
  return sum
}
