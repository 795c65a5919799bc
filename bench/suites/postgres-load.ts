import { type Chain, dbos, langGraph, ours, workload } from "../chain.ts"
import { ownDatabase, perStep, sharePostgres, TRANSACTIONS } from "../postgres.ts"
import type { Suite } from "../suite.ts"

const subject = (open: (url: string) => Promise<Chain>) => async () => {
  const chain = await open(ownDatabase())
  return async () => {
    const { check, run, steps } = workload(chain, 50, 500)
    return perStep(steps, run).finally(check)
  }
}

export default {
  title: "500 threads of 10 steps on PostgreSQL, 50 at once",
  unit: "µs a step",
  rounds: 3,
  share: sharePostgres,
  subjects: {
    ours: subject((url) => ours("ours", url)),
    "first release": subject((url) => ours("first release", url)),
    DBOS: subject(dbos),
    "LangGraph.js": subject(langGraph)
  },
  ratios: [
    { of: "ours", to: "DBOS", atMost: 1 / 6 },
    { of: "ours", to: "LangGraph.js" },
    { of: "ours", to: "first release" }
  ],
  limits: [{ of: "ours", figure: TRANSACTIONS, atMost: 0.2 }]
} satisfies Suite
