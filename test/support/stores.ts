import { Effect, Layer } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { execFileSync } from "node:child_process"
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createDatabase, postgresBin } from "../../scripts/postgres.ts"

export const hasPostgres = process.env.TEST_POSTGRES_URL !== undefined

/** The URL of a new, empty database. */
export const freshPostgres = () => createDatabase(process.env.TEST_POSTGRES_URL!)

export const hasPgvector = process.env.TEST_PGVECTOR_URL !== undefined

/** The URL of a new, empty database on a server where `create extension vector` works. */
export const freshPgvector = () => createDatabase(process.env.TEST_PGVECTOR_URL!)

/** Runs a statement on a database, and gives what it prints. */
export const psql = (url: string, statement: string) =>
  execFileSync(join(postgresBin!, "psql"), [url, "-XqAtc", statement], { encoding: "utf8" }).trim()

/** Sets a database's default isolation level, and gives its URL back. */
export const withIsolation = (url: string, level: string) => {
  psql(url, `alter database ${new URL(url).pathname.slice(1)} set default_transaction_isolation = '${level}'`)
  return url
}

/** The path of a file that does not exist yet, in a folder that goes with the Scope. */
export const freshFile = Effect.map(
  Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "stategraph-"))),
    (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true }))
  ),
  (folder) => join(folder, "threads.db")
)

/** The path of a copy of a SQLite file, which goes with the Scope. */
export const copyOf = (source: string) => Effect.tap(freshFile, (file) => Effect.sync(() => copyFileSync(source, file)))

/** Loads a dump into an empty database, and gives its URL back. */
export const withDump = (url: string, dump: string) => {
  // Only a recent psql knows these two commands.
  const input = readFileSync(dump, "utf8").replace(/^\\(un)?restrict .*$/gm, "")
  execFileSync(join(postgresBin!, "psql"), [url, "-Xq", "-v", "ON_ERROR_STOP=1"], { input })
  return url
}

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
