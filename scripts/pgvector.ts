/** A PostgreSQL that has pgvector, from conda-forge, for tests and benchmarks. Run this file to install it. */
import { spawnSync } from "node:child_process"
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { exclusively, SetUpError, TOOLS } from "./llama/setUp.ts"
import { type Postgres, startPostgres } from "./postgres.ts"

const VERSION = "0.8.1"

const prefix = join(TOOLS, "pgvector")
// Written last, so that an interrupted installation is not taken for a whole one.
const record = join(prefix, `installed-${VERSION}`)

/** The folder of that server's programs. */
export const pgvectorBin = join(prefix, "bin")

export const hasPgvector = (): boolean => existsSync(record)

export const installPgvector = (): Promise<void> =>
  exclusively("pgvector", () => {
    if (hasPgvector()) return
    console.error(`Installing PostgreSQL with pgvector from conda-forge into ${prefix}`)
    rmSync(prefix, { recursive: true, force: true })
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"]
    const packages = [`pgvector=${VERSION}`, "postgresql=18"]
    const { error, status } = spawnSync("micromamba", [...args, ...packages], { stdio: ["ignore", 2, 2] })
    if (error) throw new SetUpError("Installing pgvector needs micromamba on the PATH.")
    if (status !== 0) throw new SetUpError("micromamba could not install pgvector.")
    writeFileSync(record, "")
  })

/** A server on which `create extension vector` works. It installs nothing. */
export const startPgvector = (settings?: Readonly<Record<string, string>>): Promise<Postgres> =>
  startPostgres(settings, prefix)

if (process.argv[1] === import.meta.filename) await installPgvector()
