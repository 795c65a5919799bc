import { beside } from "../durable.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "A thread of 300 agent turns on SQLite",
  unit: "ms",
  rounds: 5,
  subjects: beside("run"),
  ratios: [
    { of: "ours", to: "LangGraph.js", atMost: 1 / 10 },
    { of: "ours", to: "its delta channel", atMost: 1 / 2 }
  ]
} satisfies Suite
