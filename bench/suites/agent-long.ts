import { aiSdk, bare, ours } from "../agents.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "An agent's run of 5,000 turns",
  unit: "ms",
  rounds: 1,
  subjects: {
    ours: ours(5000),
    "first release": ours(5000, "first release"),
    "bare effect/ai loop": bare(5000),
    "AI SDK": aiSdk(5000)
  },
  ratios: [
    { of: "ours", to: "first release", atMost: 1 },
    { of: "ours", to: "bare effect/ai loop", atMost: 1.5 },
    { of: "ours", to: "AI SDK" }
  ]
} satisfies Suite
