import assert from "node:assert/strict"
import { type Suite, timed } from "../suite.ts"

const workload = (width: number) => {
  const items = Array.from({ length: width }, (_, item) => item)
  const doubled = items.map((item) => item * 2)
  return { items, check: (state: { readonly doubled: unknown }) => assert.deepEqual(state.doubled, doubled) }
}

const ours = (width: number, traced: boolean) => async () => {
  const { Effect, END, runner, Schema, Send, START, State, StateGraph } = await import("../ours.ts")
  const { items, check } = workload(width)
  const graph = StateGraph.make(State.make({ doubled: State.append(Schema.Int) }))
    .addNode("double", ({ item }) => Effect.succeed({ doubled: [item * 2] }), {
      input: Schema.Struct({ item: Schema.Int })
    })
    .addConditionalEdges(START, () => items.map((item) => Send.make("double", { item })))
    .addEdge("double", END)
    .compile()
  const run = runner({ traced })
  return timed({ per: width, run: () => run(graph.invoke({})), check })
}

const langGraph = (width: number) => async () => {
  const { Annotation, END, Send, START, StateGraph } = await import("@langchain/langgraph")
  const { items, check } = workload(width)
  const Doubled = Annotation.Root({
    doubled: Annotation<Array<number>>({ reducer: (all, more) => all.concat(more), default: () => [] })
  })
  const graph = new StateGraph(Doubled)
    .addNode("double", ({ item }: { item: number }) => ({ doubled: [item * 2] }))
    .addConditionalEdges(START, () => items.map((item) => new Send("double", { item })))
    .addEdge("double", END)
    .compile()
  return timed({ per: width, run: () => graph.invoke({}), check })
}

export default {
  title: "A task of a fan-out of 1,000 Sends",
  unit: "µs",
  subjects: {
    ours: ours(1000, false),
    "ours, traced": ours(1000, true),
    "ours, 10,000 Sends": ours(10_000, false),
    "LangGraph.js": langGraph(1000)
  },
  ratios: [
    { of: "ours", to: "LangGraph.js", atMost: 1 / 50 },
    { of: "ours, traced", to: "LangGraph.js", atMost: 1 / 30 },
    { of: "ours, 10,000 Sends", to: "ours", atMost: 1.5 }
  ]
} satisfies Suite
