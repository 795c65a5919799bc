/**
 * Compiles and runs the manual's programs and the examples of 0.1.0 against the packed package. That release's own tests
 * judge them. All of it comes from an archive, so the check needs no git history.
 */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { globSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { env, exits, install, pack, pinned, project, root, run } from "./outside.ts"

/** How many tests the archive holds. One that is skipped, as without PostgreSQL, fails the check. */
const TESTS = 85

const app = project("upgraded")
run(app, "tar", "-xzf", join(root, "test/release/0.1.0-programs.tar.gz"))

// The tests and their settings point at the source of their checkout. The programs themselves stay as they are.
for (const file of globSync(["test/**/*.ts", "tsconfig.json", "vitest.config.ts"], { cwd: app })) {
  const text = readFileSync(join(app, file), "utf8")
    .replaceAll("effect-stategraph-source", "default")
    .replaceAll("src/cli/bin.ts", "node_modules/.bin/effect-stategraph")
  writeFileSync(join(app, file), text)
}

install(
  app,
  pack(),
  ...pinned("effect", "@effect/platform-node", "@effect/sql-sqlite-node", "@effect/sql-pg", "@effect/ai-openai-compat"),
  ...pinned("express", "@types/express", "@types/node", "typescript", "vitest", "@effect/vitest")
)
run(app, "node_modules/.bin/tsc")

// The two commands of the brief's README.
const brief =
  "examples/release-brief/cli.ts --runner adaptive --input examples/release-brief/sample/input --output brief"
assert.match(exits(2, app, "node", ...brief.split(" "), "--budget", "2"), /stopped \(budget\)/)
assert.match(run(app, "node", ...brief.split(" "), "--resume"), /completed \(goal\)/)

const options = [
  "--typecheck.enabled=false",
  "--maxWorkers=2",
  "--reporter=default",
  "--reporter=json",
  "--outputFile=report.json"
]
execFileSync("node_modules/.bin/vitest", ["run", ...options], {
  cwd: app,
  env,
  stdio: "inherit"
})

const { numPassedTests } = JSON.parse(readFileSync(join(app, "report.json"), "utf8"))
assert.equal(numPassedTests, TESTS, `${numPassedTests} of the ${TESTS} tests of 0.1.0 ran. Is PostgreSQL installed?`)
console.log(`The programs of 0.1.0 compile, and pass their ${TESTS} tests.`)
