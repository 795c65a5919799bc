/**
 * The ReAct loop as an ordinary graph: a model calls tools and sees their results until it answers.
 */
import type * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import { END, START } from "../graph/Endpoints.ts"
import type { InvalidRouteError } from "../graph/GraphError.ts"
import * as State from "../graph/State.ts"
import * as StateGraph from "../graph/StateGraph.ts"
import type * as Task from "../graph/Task.ts"
import * as Messages from "./Messages.ts"
import * as ModelNode from "./ModelNode.ts"
import * as ToolNode from "./ToolNode.ts"

/** The options of `make`. */
export interface Options<Tools extends Record<string, Tool.Any>> extends ModelNode.Options<Tools> {
  /** Names the graph in spans, metrics and stores. */
  readonly name?: string | undefined
}

interface Write {
  readonly messages?: Messages.Update | undefined
}

/** A compiled graph with the field `messages` and the nodes `model` and `tools`. */
export type Agent<Tools extends Record<string, Tool.Any> = {}> = StateGraph.Compiled<
  StateGraph.Shape<Messages.WithHistory, Write, Write, Messages.WithHistory>,
  "model" | "tools",
  ModelNode.Error | ToolNode.Error<Tools> | Messages.MessageNotFoundError | InvalidRouteError,
  ModelNode.Services<Tools> | Exclude<ToolNode.Services<Tools>, Task.Task>
>

/** Makes an agent. A round of tool calls takes two supersteps, and the answer one. */
export const make = <Tools extends Record<string, Tool.Any> = {}>(options: Options<Tools> = {}): Agent<Tools> => {
  // The builder's checks need concrete types; the tools' own come back in the return type.
  const toolkit = (options.toolkit ?? Toolkit.empty) as Toolkit.Toolkit<{}>
  const agent: Agent = StateGraph.make(State.make({ messages: Messages.field }))
    .addNode("model", ModelNode.make({ toolkit, system: options.system }))
    .addNode("tools", ToolNode.make({ toolkit }))
    .addEdge(START, "model")
    .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
    .addEdge("tools", "model")
    .compile({ name: options.name })
  return agent as Agent<Tools>
}
