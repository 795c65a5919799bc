/**
 * Ranks the items of a selection by words, by meaning or by both. Nothing outside the selection bears on a score.
 */
import * as Effect from "effect/Effect"
import { EmbeddingModelChangedError } from "../MemoryError.ts"
import { invalid, MOST_RESULTS } from "./checks.ts"
import type { Embedder } from "./embedder.ts"
import { best, bm25, fuse } from "./ranking.ts"
import type { Selection, Store } from "./store.ts"
import { termsOf } from "./terms.ts"

export const NEEDS_EMBEDDINGS = "needs a Memory Layer with `embeddings: true`"

const byWords = Effect.fnUntraced(function* (store: Store, selection: Selection, query: string, limit: number) {
  const terms = [...termsOf(query).keys()]
  return terms.length === 0 ? [] : best(bm25(yield* store.occurrences(selection, terms)), limit)
})

const byMeaning = Effect.fnUntraced(function* (
  store: Store,
  embedder: Embedder,
  selection: Selection,
  query: string,
  limit: number
) {
  if (query === "") return []
  const nearest = yield* store.nearest(selection, yield* embedder.embed(query), limit)
  if (nearest !== "other-model") return nearest
  return yield* new EmbeddingModelChangedError({
    message: `Another model embedded items of "${selection.collection}" in this namespace. Call Memory's \`reindex\`, or search with \`by: "words"\``
  })
})

export const rank = Effect.fnUntraced(function* (
  store: Store,
  embedder: Embedder | undefined,
  selection: Selection,
  { by = embedder ? "both" : "words", limit, query }: { by: string | undefined; limit: number; query: string }
) {
  if (by === "words") return yield* byWords(store, selection, query, limit)
  if (by !== "meaning" && by !== "both") return yield* invalid("by", `must be "words", "meaning" or "both"`)
  if (embedder === undefined) return yield* invalid("by", `is "${by}", which ${NEEDS_EMBEDDINGS}`)
  if (by === "meaning") return yield* byMeaning(store, embedder, selection, query, limit)
  // Both go as deep whatever the limit is, so that a larger limit only adds results.
  const rankings = yield* Effect.all(
    [byMeaning(store, embedder, selection, query, MOST_RESULTS), byWords(store, selection, query, MOST_RESULTS)],
    { concurrency: 2 }
  )
  return best(fuse(rankings), limit)
})
