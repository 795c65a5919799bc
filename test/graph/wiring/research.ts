import { Effect, Schema } from "effect"
import { Send, START, type StateGraph } from "effect-stategraph"
import { Archive, Offline, type Report, say, type Shape } from "./state.ts"

const search: StateGraph.Node<typeof Report, Offline, Archive> = ({ topic }) =>
  Archive.use(({ online }) => (online ? Effect.succeed({ log: [topic] }) : Effect.fail(new Offline())))

export const research = <N extends string, P extends Send.Send, E, R, T>(
  builder: StateGraph.Builder<Shape, N, P, E, R, T>
) =>
  builder
    .addNode("plan", say("plan"))
    .addNode("search", search)
    .addNode("ask", say("ask"))
    .addNode("gather", say("gather"))
    .addNode("read", (page) => Effect.succeed({ log: [`page ${page}`] }), { input: Schema.Int })
    .addNode("rank", say("rank"))
    .addNode("notes", say("notes"))
    .addEdge(START, "plan")
    .addEdge("plan", "search")
    .addEdge("plan", "ask")
    .addEdge(["search", "ask"], "gather")
    .addConditionalEdges("gather", () => [1, 2].map((page) => Send.make("read", page)), ["read"])
    .addEdge("read", "rank")
    .addConditionalEdges("rank", ({ log }) => Effect.succeed(log.length > 0 ? "notes" : "plan"))
