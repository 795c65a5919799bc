import { aiSdk, bare, langGraph, ours } from "../agents.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "An agent's run of 500 turns with 1 kB tool results",
  unit: "ms",
  subjects: {
    ours: ours(500),
    "first release": ours(500, "first release"),
    "bare effect/ai loop": bare(500),
    "LangGraph.js": langGraph(500),
    "AI SDK": aiSdk(500)
  },
  ratios: [
    { of: "ours", to: "first release", atMost: 1 },
    { of: "ours", to: "LangGraph.js", atMost: 1 / 3 },
    { of: "ours", to: "AI SDK", atMost: 1 },
    { of: "ours", to: "bare effect/ai loop", atMost: 1.5 }
  ]
} satisfies Suite
