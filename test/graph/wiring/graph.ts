import { Effect } from "effect"
import { END, type Send, START, StateGraph } from "effect-stategraph"
import { research } from "./research.ts"
import { Report, say, type Shape, start } from "./state.ts"
import { writing } from "./writing.ts"

const translate = StateGraph.make(Report).addNode("french", say("french")).addEdge(START, "french").compile()

export const publishing = <N extends string, P extends Send.Send, E, R, T>(
  builder: StateGraph.Builder<Shape, N, P, E, R, T>
) =>
  builder
    .addNode("layout", say("layout"))
    .addSubgraph("translate", translate)
    .addNode("proof", say("proof"))
    .addNode("index", say("index"))
    .addNode("print", say("print"))
    .addNode("mail", say("mail"))
    .addNode("file", () => Effect.void)
    .addEdge("layout", "translate")
    .addEdge("translate", "proof")
    .addEdge("proof", "index")
    .addEdge("index", "print")
    .addEdge("print", "mail")
    .addEdge("mail", "file")
    .addEdge("file", END)

export const graph = start.pipe(research, (builder) => writing(builder, "notes"), publishing).compile()
