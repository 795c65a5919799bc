import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { hasPostgres } from "../support/stores.ts"

it.skipIf(!hasPostgres)("every parcel arrives after a runner is killed", async () => {
  const args = ["--conditions=effect-stategraph-source", "examples/cluster/demo.ts"]
  const { stdout } = await promisify(execFile)(process.execPath, args)
  const [, killed] = /Killed runner (\w)/.exec(stdout)
  expect(stdout.match(/driven by [ABC]{16}$/gm)).toHaveLength(12)
  expect(stdout).toMatch(new RegExp(`parcel-1 .* \\w*${killed}[^${killed}]+$`, "m"))
})
