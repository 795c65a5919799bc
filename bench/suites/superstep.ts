import assert from "node:assert/strict"
import { type Suite, timed } from "../suite.ts"

export const steps = 1000
const recursionLimit = steps + 1

export const check = (state: { readonly count: number }) => assert.equal(state.count, steps)

/** A node and a router as they are usually written. */
const generators = async () => {
  const { Effect } = await import("../ours.ts")
  return {
    increment: (state: { readonly count: number }) =>
      Effect.gen(function* () {
        return { count: yield* Effect.sync(() => state.count + 1) }
      }),
    decide: (state: { readonly count: number }) =>
      Effect.gen(function* () {
        return (yield* Effect.sync(() => state.count < steps)) ? "again" : "end"
      })
  }
}

/** The same, with each generator function made only once. */
const functions: typeof generators = async () => {
  const { Effect } = await import("../ours.ts")
  return {
    increment: Effect.fnUntraced(function* (state) {
      return { count: yield* Effect.sync(() => state.count + 1) }
    }),
    decide: Effect.fnUntraced(function* (state) {
      return (yield* Effect.sync(() => state.count < steps)) ? "again" : "end"
    })
  }
}

/** Each of these nodes and routers runs in a fiber of its own. */
const inFibers = (make: typeof generators) => async () => {
  const { END, runner, Schema, START, State, StateGraph } = await import("../ours.ts")
  const { decide, increment } = await make()
  const graph = StateGraph.make(State.make({ count: Schema.Int }))
    .addNode("ping", increment)
    .addNode("pong", increment)
    .addEdge(START, "ping")
    .addEdge("ping", "pong")
    .addConditionalEdges("pong", decide, { again: "ping", end: END })
    .compile()
  const run = runner({ traced: false })
  return timed({ per: steps, run: () => run(graph.invoke({ count: 0 }, { recursionLimit })), check })
}

/** What the generators cost by themselves, which no engine can save. */
const withoutGraph = async () => {
  const { Effect } = await import("../ours.ts")
  const { decide, increment } = await generators()
  const loop = Effect.gen(function* () {
    let state = { count: 0 }
    do state = yield* increment(yield* increment(state))
    while ((yield* decide(state)) === "again")
    return state
  })
  return timed({ per: steps, run: () => Effect.runPromise(loop), check })
}

/** Nodes that give a finished Effect and a pure router, which need no fiber. */
const ours = (traced: boolean) => async () => {
  const { Effect, END, runner, Schema, START, State, StateGraph } = await import("../ours.ts")
  const graph = StateGraph.make(State.make({ count: Schema.Int }))
    .addNode("ping", (state) => Effect.succeed({ count: state.count + 1 }))
    .addNode("pong", (state) => Effect.succeed({ count: state.count + 1 }))
    .addEdge(START, "ping")
    .addEdge("ping", "pong")
    .addConditionalEdges("pong", (state) => (state.count < steps ? "again" : "end"), { again: "ping", end: END })
    .compile()
  const run = runner({ traced })
  return timed({ per: steps, run: () => run(graph.invoke({ count: 0 }, { recursionLimit })), check })
}

const langGraph = async () => {
  const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph")
  const graph = new StateGraph(Annotation.Root({ count: Annotation<number> }))
    .addNode("ping", (state) => ({ count: state.count + 1 }))
    .addNode("pong", (state) => ({ count: state.count + 1 }))
    .addEdge(START, "ping")
    .addEdge("ping", "pong")
    .addConditionalEdges("pong", (state) => (state.count < steps ? "again" : "end"), { again: "ping", end: END })
    .compile()
  return timed({ per: steps, run: () => graph.invoke({ count: 0 }, { recursionLimit }), check })
}

// A Mastra workflow has no cycles between steps; its loop repeats one step.
export const mastra = async () => {
  const { createStep, createWorkflow } = await import("@mastra/core/workflows")
  const { z } = await import("zod")
  const Count = z.object({ count: z.number() })
  const schemas = { inputSchema: Count, outputSchema: Count }
  const ping = createStep({
    id: "ping",
    ...schemas,
    execute: async ({ inputData }) => ({ count: inputData.count + 1 })
  })
  const workflow = createWorkflow({ id: "cycle", ...schemas })
    .dountil(ping, async ({ inputData }) => inputData.count >= steps)
    .commit()
  return timed({
    per: steps,
    run: async () => (await workflow.createRun()).start({ inputData: { count: 0 } }),
    check: (outcome) => {
      assert.ok(outcome.status === "success")
      check(outcome.result)
    }
  })
}

export default {
  title: "A superstep of a two-node cycle",
  unit: "µs",
  subjects: {
    "ours, Effect.gen": inFibers(generators),
    "ours, Effect.fnUntraced": inFibers(functions),
    "Effect.gen, no graph": withoutGraph,
    ours: ours(false),
    "ours, traced": ours(true),
    "LangGraph.js": langGraph,
    Mastra: mastra
  },
  ratios: [
    { of: "ours, Effect.gen", to: "LangGraph.js", atMost: 1 / 50 },
    { of: "ours, Effect.fnUntraced", to: "LangGraph.js" },
    { of: "Effect.gen, no graph", to: "LangGraph.js" },
    { of: "ours", to: "LangGraph.js", atMost: 1 / 100 },
    { of: "ours", to: "Mastra", atMost: 1 / 8 },
    { of: "ours, traced", to: "LangGraph.js", atMost: 1 / 30 }
  ]
} satisfies Suite
