import assert from "node:assert/strict"
import { setImmediate } from "node:timers/promises"
import { liveHeap, type Sample, type Suite } from "../suite.ts"

const runs = 1000

// Every run waits in its node for the same promise, as it would for a slow model.
let gate = Promise.resolve()
let waiting = 0

const wait = () => {
  waiting++
  return gate
}

const heapPerRun =
  (start: (count: number) => Promise<{ readonly count: number }>): Sample =>
  async () => {
    let open = () => {}
    gate = new Promise((resolve) => (open = resolve))
    waiting = 0
    const before = await liveHeap()
    const results = Promise.all(Array.from({ length: runs }, (_, count) => start(count)))
    while (waiting < runs) await setImmediate()
    const held = (await liveHeap()) - before
    open()
    for (const [count, state] of (await results).entries()) assert.equal(state.count, count + 1)
    return held / runs / 1000
  }

const ours = async () => {
  const { Effect, END, Schema, START, State, StateGraph } = await import("../ours.ts")
  const graph = StateGraph.make(State.make({ count: Schema.Int }))
    .addNode("wait", (state) => Effect.as(Effect.promise(wait), { count: state.count + 1 }))
    .addEdge(START, "wait")
    .addEdge("wait", END)
    .compile()
  return heapPerRun((count) => Effect.runPromise(graph.invoke({ count })))
}

const langGraph = async () => {
  const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph")
  const graph = new StateGraph(Annotation.Root({ count: Annotation<number> }))
    .addNode("wait", (state) => wait().then(() => ({ count: state.count + 1 })))
    .addEdge(START, "wait")
    .addEdge("wait", END)
    .compile()
  return heapPerRun((count) => graph.invoke({ count }))
}

export default {
  title: "Heap held by a waiting run",
  unit: "kB",
  subjects: { ours, "LangGraph.js": langGraph },
  ratios: [{ of: "ours", to: "LangGraph.js", atMost: 1 / 4 }]
} satisfies Suite
