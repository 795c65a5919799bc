import assert from "node:assert/strict"
import { liveHeap, type Suite } from "../suite.ts"

// The last node measures, so that whatever the run has kept is still reachable.
const ours = (steps: number) => async () => {
  const { Effect, END, Schema, START, State, StateGraph } = await import("../ours.ts")
  const graph = StateGraph.make(State.make({ count: Schema.Int, heap: Schema.Int }))
    .addNode("tick", (state) => Effect.succeed({ count: state.count + 1 }))
    .addNode("measure", () => Effect.map(Effect.promise(liveHeap), (heap) => ({ heap })))
    .addEdge(START, "tick")
    .addConditionalEdges("tick", (state) => (state.count < steps ? "again" : "end"), { again: "tick", end: "measure" })
    .addEdge("measure", END)
    .compile()
  return async () => {
    const state = await Effect.runPromise(graph.invoke({ count: 0, heap: 0 }, { recursionLimit: steps + 1 }))
    assert.equal(state.count, steps)
    assert.ok(state.heap > 0)
    return state.heap / 1e6
  }
}

export default {
  title: "Heap of the process during a long run",
  unit: "MB",
  subjects: { "after 10,000 supersteps": ours(10_000), "after 1,000,000 supersteps": ours(1_000_000) },
  ratios: [{ of: "after 1,000,000 supersteps", to: "after 10,000 supersteps", atMost: 1.05 }]
} satisfies Suite
