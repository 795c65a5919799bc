import { Effect, Layer } from "effect"
import { Memory } from "effect-stategraph"
import { SqlMemory } from "effect-stategraph/sql"
import { freshFile, freshPgvector, freshPostgres, hasPgvector, hasPostgres } from "../support/stores.ts"

/** `fresh` makes an empty database, and `at` opens it, any number of times. Use `describe.skipIf(skip)`. */
export const databases = ({ embeddings }) => [
  {
    name: "SQLite",
    skip: false,
    fresh: freshFile,
    at: (file, options = { embeddings }) => SqlMemory.layerSqlite(file, { ...options, synchronous: "NORMAL" })
  },
  {
    name: "PostgreSQL",
    skip: !(embeddings ? hasPgvector : hasPostgres),
    fresh: Effect.sync(embeddings ? freshPgvector : freshPostgres),
    at: (url, options = { embeddings }) => SqlMemory.layerPostgres(url, options)
  }
]

/** Each `open` gives an empty Memory. */
export const memories = (options) => [
  { name: "memory", skip: false, open: Memory.layerMemory(options) },
  ...databases(options).map(({ at, fresh, name, skip }) => ({ name, skip, open: Layer.unwrap(Effect.map(fresh, at)) }))
]
