import { Effect } from "effect"
import { Command, type Send, type StateGraph } from "effect-stategraph"
import { type Report, say, type Shape } from "./state.ts"

const review: StateGraph.Node<typeof Report, never, never, "revise" | "layout"> = ({ log }) =>
  Effect.succeed(Command.make({ goto: log.includes("revise") ? "layout" : "revise" }))

/** It follows a node of an earlier part, and needs `layout` from a later one. */
export const writing = <N extends string, P extends Send.Send, E, R, T>(
  builder: StateGraph.Builder<Shape, N, P, E, R, T>,
  after: NoInfer<N>
) =>
  builder
    .addNode("outline", say("outline"))
    .addNode("draft", say("draft"))
    .addNode("cite", say("cite"))
    .addNode("review", review, { ends: ["revise", "layout"] })
    .addNode("revise", say("revise"), { maxVisits: 2, otherwise: "escalate" })
    .addNode("escalate", say("escalate"))
    .addEdge(after, "outline")
    .addEdge("outline", "draft")
    .addConditionalEdges("draft", ({ topic }) => Effect.succeed(topic ? "ready" : "thin"), {
      ready: "cite",
      thin: "outline"
    })
    .addEdge("cite", "review")
    .addEdge("revise", "review")
