import { Effect, Layer } from "effect"
import { Memory } from "effect-stategraph"
import { SqlMemory } from "effect-stategraph/sql"
import { createDatabase } from "../../scripts/postgres.ts"
import { freshFile, freshPostgres, hasPostgres, psql } from "../support/stores.ts"

export const offersPgvector = (url) => psql(url, "select 1 from pg_available_extensions where name = 'vector'") === "1"

/** A server that has pgvector, if there is one. */
const vectorServer = [process.env.TEST_PGVECTOR_URL, process.env.TEST_POSTGRES_URL].find(
  (url) => url && offersPgvector(url)
)

if (vectorServer === undefined) console.warn("pgvector is not installed: skipping the tests of Memory that need it.")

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
    skip: embeddings ? vectorServer === undefined : !hasPostgres,
    fresh: Effect.sync(() => (embeddings ? createDatabase(vectorServer) : freshPostgres())),
    at: (url, options = { embeddings }) => SqlMemory.layerPostgres(url, options)
  }
]

/** Each `open` gives an empty Memory. */
export const memories = (options) => [
  { name: "memory", skip: false, open: Memory.layerMemory(options) },
  ...databases(options).map(({ at, fresh, name, skip }) => ({ name, skip, open: Layer.unwrap(Effect.map(fresh, at)) }))
]
