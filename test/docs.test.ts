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

const blocks = globSync(["README.md", "docs/**/*.md", "examples/*/README.md", "src/**/*.ts"], { cwd: root })
  .sort()
  .flatMap(blocksOf)

// The named blocks of a page share a folder, so that they can import each other.
const fileOf = ({ page, line, name }) => page.replaceAll(/\W/g, "-") + (name ? `/${name}` : `-${line}.ts`)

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
    (error) => ({
      stdout: error.stdout,
      failure: `Ended with ${error.code ?? error.signal}\n${error.stderr}\n${error.stdout}`
    })
  )

const run = (args, cwd) => node(["--conditions=effect-stategraph-source", ...args], cwd)

describe("the manual's code", () => {
  let folder
  const emptyFolder = () => mkdtempSync(join(folder, "cwd-"))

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

  const expectSuccess = (block, { stdout, failure }) => {
    expect(failure).toBe("")
    expect(unmetClaims(block.code, stdout), `The block at line ${block.line} printed:\n${stdout}`).toEqual([])
  }

  const unnamed = Map.groupBy(
    blocks.filter(({ name }) => !name),
    ({ page }) => (page.startsWith("src") ? "the doc comments" : "the pages")
  )
  for (const [title, group] of unnamed) {
    describe(`in ${title}`, () => {
      let results

      beforeAll(async () => {
        const programs = group.map((block) => ({ file: join(folder, fileOf(block)), cwd: emptyFolder() }))
        const { stdout, failure } = await run(
          [join(root, "test/support/programs.ts"), JSON.stringify(programs)],
          folder
        )
        const parts = stdout.split("\0")
        results = group.map((_, index) => ({
          stdout: parts[2 * index],
          failure: parts[2 * index + 1] ?? `This block or an earlier one did not end.\n${failure}`
        }))
      })

      for (const [index, block] of group.entries()) {
        it(`runs: ${block.page}:${block.line}`, () => expectSuccess(block, results[index]))
      }
    })
  }

  // Named blocks import each other and show what outlives a process, so each gets a process of its own.
  const named = Map.groupBy(
    blocks.filter(({ name }) => name),
    ({ page }) => page
  )
  for (const [page, sequence] of named) {
    it(`runs in order: ${page}`, async () => {
      const cwd = emptyFolder()
      for (const block of sequence) expectSuccess(block, await run([join(folder, fileOf(block))], cwd))
    })
  }
})
