import { type Suite, timed } from "../suite.ts"
import { check, mastra, steps } from "./superstep.ts"

const ours = async () => {
  const { Effect, Loop, Schema, START, State, StateGraph } = await import("../ours.ts")
  const graph = StateGraph.make(State.make({ count: Schema.Int }))
    .addNode("ping", (state) => Effect.succeed({ count: state.count + 1 }))
    .addEdge(START, "ping")
    .compile()
  const loop = Loop.make({
    graph,
    maxIterations: steps,
    bind: (state: { readonly count: number }) => ({ count: state.count }),
    update: (_, output) => output,
    done: (state) => state.count >= steps
  })
  return timed({ per: steps, run: () => Effect.runPromise(loop.run({ count: 0 })), check })
}

export default {
  title: "A Loop iteration over a one-node graph",
  unit: "µs",
  subjects: { ours, Mastra: mastra },
  ratios: [{ of: "ours", to: "Mastra", atMost: 1 / 4 }]
} satisfies Suite
