// What a library built on ours may export. `npm run check:package` checks that its declarations can be used.
import { Effect, Schema } from "effect"
import { Agent, Command, END, Sandbox, type Send, START, State, StateGraph, Thread, ToolNode } from "effect-stategraph"
import { ThreadApi } from "effect-stategraph/http"
import { Tool, Toolkit } from "effect/ai"

export const toolkit = Toolkit.make(Tool.make("pay", { success: Schema.Int, dependencies: [ToolNode.Call] }))
export const paid = Sandbox.guard(
  "pay",
  ToolNode.Call.useSync(({ idempotencyKey }) => idempotencyKey),
  String
)
export const agent = Agent.make({ toolkit })

const Log = State.make({ log: State.append(Schema.String) })
const inner = StateGraph.make(Log)
  .addNode("work", () => Effect.void)
  .addEdge(START, "work")
  .compile()

export const builder = StateGraph.make(Log)
  .addSubgraph("inner", inner)
  .addNode("choose", () => Effect.succeed(Command.make({ goto: "inner" })), { ends: ["inner", END] })
  .addEdge(START, "choose")

export const part = <N extends string, P extends Send.Send, E, R, T>(
  earlier: StateGraph.Builder<StateGraph.ShapeOf<typeof builder>, N, P, E, R, T>
) =>
  earlier
    .addNode("draft", () => Effect.succeed({ log: ["draft"] }), { maxVisits: 3, otherwise: END })
    .addSubgraph("check", inner, { maxVisits: 3 })
    .addEdge("draft", "check")
    .addConditionalEdges("check", ({ log }) => Effect.succeed(log.length > 1 ? END : "draft"))

export const Logs = Thread.define("logs", builder.compile())
export const group = ThreadApi.make(Logs)
