import { measuring, ours } from "../durable.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "Time spent writing to the store",
  unit: "ms",
  rounds: 3,
  subjects: { "300 turns": measuring("inStore", ours), "3,000 turns": measuring("inStore", ours, 3000) },
  ratios: [{ of: "3,000 turns", to: "300 turns", atMost: 12 }]
} satisfies Suite
