import { expect, it, onTestFinished } from "@effect/vitest"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { readCases } from "../conformance/cases.ts"

it("npm run conformance prints one observed line for each case", () => {
  const cases = readCases(new URL("../conformance/cases.jsonl", import.meta.url))
    .filter(({ calls }) => calls.length === 1)
    .slice(0, 5)
  const folder = mkdtempSync(join(tmpdir(), "conformance-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const file = join(folder, "cases.jsonl")
  writeFileSync(file, cases.map(({ calls, graph, id }) => JSON.stringify({ id, graph, calls })).join("\n"))
  const lines = execFileSync("npm", ["run", "-s", "conformance", "--", file], { encoding: "utf8" }).trim().split("\n")
  expect(lines.map((line) => JSON.parse(line))).toEqual(cases.map(({ expect: observed, id }) => ({ id, observed })))
})
