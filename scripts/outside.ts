/** Installs and runs the package as a user does, in a temporary folder outside the checkout that goes at exit. */
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

export const root = join(import.meta.dirname, "..")

const scratch = mkdtempSync(join(tmpdir(), "effect-stategraph-package-"))
// Under root, PostgreSQL runs as nobody, who must be able to reach its data in here.
chmodSync(scratch, 0o755)
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"))

/** The packages at the versions that the checkout develops with. */
export const pinned = (...names: Array<string>) => names.map((name) => `${name}@${manifest.devDependencies[name]}`)

// NODE_OPTIONS holds the condition that resolves the package to src/. A user gets dist/.
export const env = {
  ...process.env,
  NODE_OPTIONS: "",
  TMPDIR: scratch,
  MODEL_URL: "",
  MODEL_NAME: "",
  MODEL_API_KEY: ""
}

/** Gives all that a program printed, having checked its exit status. */
export const exits = (expected: number, cwd: string, command: string, ...args: Array<string>): string => {
  console.log(`> ${[command, ...args].join(" ").split("\n")[0]}`)
  const { error, status, stderr, stdout } = spawnSync(command, args, { cwd, env, encoding: "utf8" })
  assert.equal(status, expected, `${error?.message ?? ""}${stdout}${stderr}`)
  return stdout + stderr
}

export const run = (cwd: string, command: string, ...args: Array<string>) => exits(0, cwd, command, ...args)

export const install = (cwd: string, ...packages: Array<string>) =>
  run(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages)

/** Builds and packs the checkout, and gives the file's path. */
export const pack = (): string => {
  run(root, "npm", "pack", "--pack-destination", scratch)
  return join(scratch, `${manifest.name}-${manifest.version}.tgz`)
}

/** Makes an empty project, and gives its folder. */
export const project = (name: string): string => {
  const folder = join(scratch, name)
  mkdirSync(folder)
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }))
  return folder
}
