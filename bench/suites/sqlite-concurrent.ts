import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { ours, workload } from "../chain.ts"
import type { Release } from "../release.ts"
import type { Suite } from "../suite.ts"

const subject = (release: Release) => async () => {
  const folder = mkdtempSync(join(tmpdir(), "bench-"))
  process.on("exit", () => rmSync(folder, { recursive: true }))
  const chain = await ours(release, join(folder, "threads.db"))
  return async () => {
    const { check, run } = workload(chain, 1000, 1000)
    const start = performance.now()
    await run()
    const millis = performance.now() - start
    await check()
    return millis
  }
}

export default {
  title: "1,000 turns of 10 steps at once on SQLite, with full sync",
  unit: "ms",
  rounds: 5,
  subjects: { ours: subject("ours"), "first release": subject("first release") },
  ratios: [{ of: "ours", to: "first release", atMost: 1 / 5 }]
} satisfies Suite
