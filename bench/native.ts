/** Builds the peer's SQLite addon from source, against the headers of the Node that runs the benchmarks. */
import { execSync, spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"

const cwd = import.meta.dirname
const loads = spawnSync(process.execPath, ["-e", "new (require('better-sqlite3'))(':memory:')"], { cwd }).status === 0

if (!loads) {
  console.error("Building better-sqlite3")
  const prefix = join(process.execPath, "../..")
  const headers = existsSync(join(prefix, "include/node/node.h")) ? { npm_config_nodedir: prefix } : {}
  const env = { ...process.env, ...headers, npm_config_build_from_source: "true" }
  execSync("npm rebuild better-sqlite3", { cwd, env, stdio: ["ignore", process.stderr, process.stderr] })
}
