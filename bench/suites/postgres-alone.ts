import { ours, workload } from "../chain.ts"
import { ownDatabase, perStep, sharePostgres } from "../postgres.ts"
import type { Release } from "../release.ts"
import type { Suite } from "../suite.ts"

const subject = (release: Release) => async () => {
  const chain = await ours(release, ownDatabase())
  return async () => {
    // The second turn has to read the thread first.
    const { check, run, steps } = workload(chain, 1, 25, 2)
    return perStep(steps, run).finally(check)
  }
}

export default {
  title: "One thread at a time on PostgreSQL, for two turns of 10 steps",
  unit: "µs a step",
  share: sharePostgres,
  subjects: { ours: subject("ours"), "first release": subject("first release") },
  ratios: [{ of: "ours", to: "first release", atMost: 1 }]
} satisfies Suite
