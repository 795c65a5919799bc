/** Runs every case. On a real model, whose answers are its own, only the invariants are checked. */
import assert from "node:assert/strict"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { caseNames, caseOf, checkExpected, runCase } from "./cases.ts"

const real = Boolean(process.env.MODEL_URL?.trim())
const modelsFaults = ["ModelFailedError", "InvalidModelOutputError", "InvalidActionError", "InvalidPatchError"]
const scratch = mkdtempSync(join(tmpdir(), "brief-cases-"))
let passed = 0
let replies = 0

for (const name of caseNames) {
  try {
    const outcome = await runCase(name, join(scratch, name))
    const { error, report } = outcome
    replies += outcome.replies
    if (!real) await checkExpected(name, outcome)
    else if (error) assert.ok([...modelsFaults, `${caseOf(name).expect.error}Error`].includes(error._tag), error)
    console.log(`ok    ${name}: ${report ? report.reason : `${error._tag}: ${error.message}`}`)
    passed++
  } catch (error) {
    console.log(`FAIL  ${name}:`, error)
  }
}
rmSync(scratch, { recursive: true })

console.log(
  `${passed} of ${caseNames.length} cases ${real ? "keep the invariants on the server" : "pass on the stand-in"}`
)
if (replies === 0) console.log("FAIL  the model never replied")
if (passed < caseNames.length || replies === 0) process.exitCode = 1
