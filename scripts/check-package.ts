/**
 * Tries the package as a user gets it: packed, and installed in an empty folder outside the checkout. The release
 * brief is copied there unchanged, type-checked, and run on its cases.
 */
import { execFileSync } from "node:child_process"
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const root = join(import.meta.dirname, "..")
const folder = mkdtempSync(join(tmpdir(), "effect-stategraph-package-"))
const example = "examples/release-brief"
const tests = "test/examples/release-brief"

// NODE_OPTIONS holds the condition that resolves the package to src/. A user gets dist/.
const { NODE_OPTIONS: _, ...env } = process.env

const run = (cwd: string, command: string, ...args: Array<string>) => {
  console.log(`> ${command} ${args.join(" ")}`)
  execFileSync(command, args, { cwd, env, stdio: "inherit" })
}
const save = (name: string, value: unknown) => writeFileSync(join(folder, name), JSON.stringify(value, null, 2))

const versions: Record<string, string> = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).devDependencies
const packages = ["effect", "@effect/platform-node", "@effect/ai-openai-compat", "typescript", "@types/node"]

try {
  run(root, "npm", "pack", "--loglevel=error", "--pack-destination", folder)
  const [tarball] = readdirSync(folder)
  save("package.json", { private: true, type: "module" })
  const wanted = [`./${tarball}`, ...packages.map((name) => `${name}@${versions[name]}`)]
  run(
    folder,
    "npm",
    "install",
    "--prefer-offline",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
    ...wanted
  )

  for (const path of [example, `${tests}/brief-cases`, `${tests}/cases.ts`, `${tests}/replay.ts`]) {
    cpSync(join(root, path), join(folder, path), { recursive: true })
  }
  save("tsconfig.json", {
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2024",
      types: ["node"],
      allowImportingTsExtensions: true,
      skipLibCheck: true,
      noEmit: true
    },
    include: [example]
  })
  run(folder, join(folder, "node_modules/.bin/tsc"))
  run(folder, process.execPath, `${example}/cli.ts`, "--version")
  run(folder, process.execPath, `${tests}/replay.ts`)
} catch (error) {
  console.error(`The package check failed: ${error instanceof Error ? error.message : String(error)}`)
  process.exitCode = 1
} finally {
  rmSync(folder, { recursive: true, force: true })
}
