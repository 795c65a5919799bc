import { beside } from "../durable.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "Loading that thread's newest state",
  unit: "ms",
  rounds: 5,
  subjects: beside("load"),
  ratios: [
    { of: "ours", to: "LangGraph.js", atMost: 1 },
    { of: "ours", to: "its delta channel", atMost: 1 }
  ]
} satisfies Suite
