/** Every `ts` block of the manual and of the doc comments is a whole program: it must compile, run, and print what it says it prints. */
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { execFile } from "node:child_process"
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { promisify } from "node:util"

const root = join(import.meta.dirname, "..")

const blocksOf = (page) => {
  const source = readFileSync(join(root, page), "utf8").replaceAll("\r\n", "\n")
  const text = page.endsWith(".ts") ? source.replaceAll(/^ *\* ?/gm, "") : source
  return [...text.matchAll(/^ *```(?:ts|typescript)\b.*\n([^]*?)^ *```$/gm)].map((match) => ({
    page,
    line: text.slice(0, match.index).split("\n").length,
    code: match[1],
    name: /^\/\/ ([\w.-]+\.ts)\n/.exec(match[1])?.[1]
  }))
}

const blocks = globSync(["README.md", "docs/**/*.md", "examples/**/README.md", "src/**/*.ts"], { cwd: root })
  .sort()
  .flatMap(blocksOf)

// The named blocks of a page share a folder, so that they can import each other.
const fileOf = ({ page, line, name }) => page.replaceAll(/\W/g, "-") + (name ? `/${name}` : `-${line}.ts`)

/** The blocks that run one after another in one folder: a page's named blocks, or any other block alone. */
const sequences = Map.groupBy(blocks, ({ page, line, name }) => (name ? page : `${page}:${line}`))

// Node wraps long values over several lines, so spacing is not compared.
const squeeze = (text) => text.replaceAll(/\s+/g, " ").trim()

/** The `// => value` claims of a block that its output does not bear out, in order and as whole lines. */
const unmetClaims = (code, stdout) => {
  let rest = stdout
  return [...code.matchAll(/\/\/ => (.+)$/gm)]
    .map((match) => squeeze(match[1]))
    .filter((claim) => {
      const pattern = claim.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+")
      const found = new RegExp(`^ *${pattern} *$`, "m").exec(rest)
      if (found) rest = rest.slice(found.index + found[0].length)
      return !found
    })
}

const node = (args, cwd) =>
  promisify(execFile)(process.execPath, args, {
    cwd,
    env: { ...process.env, FORCE_COLOR: "0" },
    timeout: 110_000
  }).then(
    ({ stdout }) => ({ stdout, failure: "" }),
    (error) => ({ stdout: error.stdout, failure: `${error.message}\n${error.stdout}` })
  )

describe("the manual's code", () => {
  let folder

  beforeAll(() => {
    // Inside the package, so that its name and its dependencies resolve.
    mkdirSync(join(root, ".tmp"), { recursive: true })
    folder = mkdtempSync(join(root, ".tmp", "docs-"))
    for (const block of blocks) {
      mkdirSync(dirname(join(folder, fileOf(block))), { recursive: true })
      // The padding makes line numbers in errors those of the page.
      writeFileSync(join(folder, fileOf(block)), "\n".repeat(block.line) + block.code)
    }
    const config = { extends: "../../tsconfig.json", compilerOptions: { noUnusedLocals: false }, include: ["**/*.ts"] }
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config))
  })

  afterAll(() => rmSync(folder, { recursive: true }))

  it("compiles", async () => {
    const { failure } = await node([join(root, "node_modules/typescript/bin/tsc"), "--pretty", "false"], folder)
    expect(failure).toBe("")
  })

  for (const [title, sequence] of sequences) {
    it.concurrent(`runs: ${title}`, async () => {
      const cwd = mkdtempSync(join(folder, "cwd-"))
      for (const block of sequence) {
        const program = join(folder, fileOf(block))
        const { stdout, failure } = await node(["--conditions=effect-stategraph-source", program], cwd)
        expect(failure).toBe("")
        expect(unmetClaims(block.code, stdout), `The block at line ${block.line} printed:\n${stdout}`).toEqual([])
      }
    })
  }
})
