import { beside, measuring, ours } from "../durable.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "The size of that thread's file",
  unit: "kB",
  rounds: 1,
  subjects: { ...beside("size"), "ours, 3,000 turns": measuring("size", ours, 3000) },
  ratios: [
    { of: "ours", to: "LangGraph.js" },
    { of: "ours", to: "its delta channel", atMost: 1 / 2 },
    { of: "ours, 3,000 turns", to: "ours", atMost: 12 }
  ]
} satisfies Suite
