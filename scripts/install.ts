/** Runs `npm ci` in the given folder, unless its node_modules already matches its lock file. */
import { spawnSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join, resolve } from "node:path"

type Packages = Record<string, { readonly version?: string; readonly optional?: boolean }>

const folder = resolve(process.argv[2] ?? ".")

const packagesIn = (file: string): Packages => JSON.parse(readFileSync(join(folder, file), "utf8")).packages

// npm writes this record last, so an interrupted install leaves none.
const record = "node_modules/.package-lock.json"
const installed = existsSync(join(folder, record)) ? packagesIn(record) : {}

const current = Object.entries(packagesIn("package-lock.json")).every(
  ([path, { version, optional }]) =>
    path === "" || (path in installed ? installed[path].version === version : optional === true)
)

if (!current) {
  console.error(`Installing packages in ${folder}`)
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", {
    cwd: folder,
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr]
  })
  process.exitCode = status ?? 1
}
