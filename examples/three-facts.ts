/** A cycle without a model: gather facts until there are three. */
import { Console, Effect, Schema } from "effect"
import { END, START, State, StateGraph } from "effect-stategraph"

const Research = State.make({
  facts: State.append(Schema.String),
  turns: State.reduce(Schema.Int, { initial: 0, combine: (total, more) => total + more })
})

const graph = StateGraph.make(Research)
  .addNode("agent", () => Effect.succeed({ turns: 1 }))
  .addNode("tools", (state) => Effect.succeed({ facts: [`fact#${state.facts.length + 1}`] }))
  .addEdge(START, "agent")
  .addConditionalEdges("agent", (state) => (state.facts.length < 3 ? "continue" : "end"), {
    continue: "tools",
    end: END
  })
  .addEdge("tools", "agent")
  .compile()

await Effect.runPromise(Effect.flatMap(graph.invoke({}, { recursionLimit: 25 }), Console.log))
