import assert from "node:assert/strict"
import { type Suite, timed } from "../suite.ts"

const check = (state: unknown) => assert.deepEqual(state, { facts: ["fact#1", "fact#2", "fact#3"], turns: 4 })

const ours = (traced: boolean) => async () => {
  const { Effect, END, runner, Schema, START, State, StateGraph } = await import("../ours.ts")
  const Research = State.make({
    facts: State.append(Schema.String),
    turns: State.reduce(Schema.Int, { initial: 0, combine: (total, more) => Effect.succeed(total + more) })
  })
  const graph = StateGraph.make(Research)
    .addNode("agent", () => Effect.succeed({ turns: 1 }))
    .addNode("tools", (state) => Effect.succeed({ facts: [`fact#${state.facts.length + 1}`] }))
    .addEdge(START, "agent")
    .addConditionalEdges("agent", (state) => Effect.succeed(state.facts.length < 3 ? "continue" : "end"), {
      continue: "tools",
      end: END
    })
    .addEdge("tools", "agent")
    .compile()
  const run = runner({ traced })
  return timed({ per: 1, run: () => run(graph.invoke({}, { recursionLimit: 25 })), check })
}

const langGraph = async () => {
  const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph")
  const Research = Annotation.Root({
    facts: Annotation<Array<string>>({ reducer: (facts, more) => facts.concat(more), default: () => [] }),
    turns: Annotation<number>({ reducer: (total, more) => total + more, default: () => 0 })
  })
  const graph = new StateGraph(Research)
    .addNode("agent", () => ({ turns: 1 }))
    .addNode("tools", (state) => ({ facts: [`fact#${state.facts.length + 1}`] }))
    .addEdge(START, "agent")
    .addConditionalEdges("agent", (state) => (state.facts.length < 3 ? "continue" : "end"), {
      continue: "tools",
      end: END
    })
    .addEdge("tools", "agent")
    .compile()
  return timed({ per: 1, run: () => graph.invoke({}, { recursionLimit: 25 }), check })
}

export default {
  title: "A whole run of seven supersteps",
  unit: "µs",
  subjects: { ours: ours(false), "ours, traced": ours(true), "LangGraph.js": langGraph },
  ratios: [
    { of: "ours", to: "LangGraph.js", atMost: 1 / 50 },
    { of: "ours, traced", to: "LangGraph.js", atMost: 1 / 30 }
  ]
} satisfies Suite
