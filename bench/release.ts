/** The library as it ships now, or as it was first released. Run as a program, this file builds the first release. */
import { execSync } from "node:child_process"
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"

export type Release = "ours" | "first release"

type Library = typeof import("../src/index.ts") &
  typeof import("../src/sql/index.ts") &
  typeof import("../src/cluster/index.ts")

const COMMIT = "b9bc9e4"
const root = join(import.meta.dirname, "..")
// Inside the project, so that both releases use the same `effect`.
const first = join(root, ".tmp", `release-${COMMIT}`)

export const load = async (release: Release): Promise<Library> => {
  const folder = join(release === "ours" ? root : first, "dist")
  const parts = ["", "sql", "cluster"].map((part) => import(pathToFileURL(join(folder, part, "index.js")).href))
  return Object.assign({}, ...(await Promise.all(parts)))
}

if (process.argv[1] === import.meta.filename && !existsSync(first)) {
  const cwd = `${first}.partial`
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  const input = execSync(`git archive ${COMMIT} src package.json tsconfig.json tsconfig.build.json`, {
    cwd: root,
    maxBuffer: Infinity
  })
  execSync("tar -xf - && tsc -p tsconfig.build.json --noCheck", { cwd, input })
  renameSync(cwd, first)
}
