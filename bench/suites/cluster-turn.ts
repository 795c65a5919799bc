import assert from "node:assert/strict"
import { sharePostgres } from "../postgres.ts"
import { type Suite, timed } from "../suite.ts"

const steps = 100

const turn = (where: "client" | "local") => async () => {
  const { countersOf, startRunner } = await import("../cluster.ts")
  const cluster = await countersOf("ours")
  const database = process.env.BENCH_SHARED!
  if (where === "client") await startRunner("ours", database)
  const runtime = cluster[where](database)
  const threads = await runtime.runPromise(cluster.Counters)
  return timed({
    per: 1000,
    run: () => runtime.runPromise(threads.start(crypto.randomUUID(), { steps })),
    check: ({ checkpoint }) => assert.equal(checkpoint.state.count, steps)
  })
}

export default {
  title: "A turn of 100 supersteps on PostgreSQL",
  unit: "ms",
  share: sharePostgres,
  subjects: { cluster: turn("client"), local: turn("local") },
  ratios: [{ of: "cluster", to: "local", atMost: 1.5 }]
} satisfies Suite
