import { Effect, Layer } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createDatabase } from "../../scripts/postgres.ts"

export const hasPostgres = process.env.TEST_POSTGRES_URL !== undefined

/** The URL of a new, empty database. */
export const freshPostgres = () => createDatabase(process.env.TEST_POSTGRES_URL!)

/** The path of a file that does not exist yet, in a folder that goes with the Scope. */
export const freshFile = Effect.map(
  Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "stategraph-"))),
    (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true }))
  ),
  (folder) => join(folder, "threads.db")
)

/** Each Layer gives an empty store. Use `describe.skipIf(skip)`. */
export const stores = [
  { name: "memory", skip: false, layer: Checkpointer.layerMemory },
  {
    name: "SQLite",
    skip: false,
    layer: Layer.unwrap(Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })))
  },
  { name: "PostgreSQL", skip: !hasPostgres, layer: Layer.suspend(() => SqlCheckpointer.layerPostgres(freshPostgres())) }
]
