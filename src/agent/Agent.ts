/**
 * The ReAct loop as an ordinary graph: a model calls tools and sees their results until it answers.
 */
import * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Schema from "effect/Schema"
import type * as Command from "../graph/Command.ts"
import { END, START } from "../graph/Endpoints.ts"
import type { InvalidOutputError, InvalidRouteError } from "../graph/GraphError.ts"
import * as State from "../graph/State.ts"
import * as StateGraph from "../graph/StateGraph.ts"
import type * as Task from "../graph/Task.ts"
import { makeExits } from "./internal/exits.ts"
import { listOf } from "./internal/toolkits.ts"
import { annotationsOf } from "./internal/annotations.ts"
import { makeToolStep } from "./internal/toolStep.ts"
import { callsOf } from "./internal/rounds.ts"
import { makeModelStep } from "./internal/modelStep.ts"
import type { Kits } from "./Kits.ts"
import * as Messages from "./Messages.ts"
import * as ModelNode from "./ModelNode.ts"
import * as ToolNode from "./ToolNode.ts"

export { Event } from "./Events.ts"
export { type Subagent, subagent, type SubagentOptions } from "./Subagent.ts"

type Codec = Schema.Codec<unknown, unknown>

/** The options of `make`: those of its two nodes, and these. */
export interface Options<K extends Kits, Answer extends Codec, To extends string, E1, R1, E2, R2>
  extends ModelNode.Options<K, E1, R1, E2, R2>, Omit<ToolNode.Options<K>, "toolkit"> {
  /** Names the graph in spans and metrics. */
  readonly name?: string | undefined
  /**
   * The Schema of the final answer. The model gives it by calling a `final_answer` tool, and hears of its mistakes. A
   * model that answers in prose is reminded twice, and then the run fails with `IncompleteReplyError`.
   */
  readonly answer?: Answer | undefined
  /**
   * With `answer`, makes the provider force a tool call in every reply. It is off by default, because several
   * reasoning models refuse such a request, and on llama.cpp a small model can then write prose without end.
   */
  readonly forceAnswer?: boolean | undefined
  /**
   * The nodes of the parent graph that the model may hand the conversation to, each with a description. Add the agent
   * with `addSubgraph`, and list them in its `ends`.
   */
  readonly handoffs?: Readonly<Record<To, string>> | undefined
}

/** What an agent's run gives. */
export interface Result extends Messages.WithHistory {
  /** The answer is the one that `onTurnLimit: "answer"` asked for: the model was not done. */
  readonly endedByLimit: boolean
}

/** What an agent takes. A string is one user message. */
export interface Input {
  readonly messages?: Messages.Update | undefined
}

type With<Answer, Base, More> = [Answer] extends [never] ? Base : Base & More

/** A compiled graph with the nodes `model` and `tools`. */
export type Agent<
  K extends Kits = [],
  Answer = never,
  To extends string = never,
  E = never,
  R = never
> = StateGraph.Compiled<
  StateGraph.Shape<
    With<Answer, Result, { readonly answer?: Answer }>,
    With<Answer, Input & { readonly endedByLimit?: boolean | undefined }, { readonly answer?: Answer | undefined }>,
    Input,
    With<Answer, Result, { readonly answer: Answer }>
  >,
  "model" | "tools",
  | ModelNode.Error
  | ToolNode.Error<K>
  | Messages.MessageNotFoundError
  | InvalidRouteError
  | ([Answer] extends [never] ? never : InvalidOutputError)
  | E,
  Exclude<ModelNode.Services<K> | ToolNode.Services<K> | R, Task.Task>,
  [To] extends [never] ? never : Command.Command<Input, To, "parent">
>

/** The errors of an agent that threads do not know by themselves, for the `errors` of `Thread.define`. */
export const Errors = Schema.Union([
  AiError.AiError,
  Messages.MessageNotFoundError,
  ModelNode.BadToolCallsError,
  ModelNode.IncompleteReplyError,
  ModelNode.InvalidHistoryError,
  ModelNode.ModelTimeoutError,
  ModelNode.TurnLimitError
])

/** Makes an agent. A round of tool calls takes two supersteps. Throws `InvalidGraphError` for a bad option. */
export const make = <
  const K extends Kits = [],
  Answer extends Codec = never,
  To extends string = never,
  E1 = never,
  R1 = never,
  E2 = never,
  R2 = never
>(
  options: Options<K, Answer, To, E1, R1, E2, R2> = {}
): Agent<K, Answer["Type"], To, E1 | E2, R1 | R2> => {
  const { answer } = options
  const exits = makeExits(answer, options.handoffs ?? {})
  const modelStep = makeModelStep({ ...options, toolkit: [...listOf(options.toolkit), exits.kit] }, exits.answerTool)
  const toolStep = makeToolStep(options as Partial<ToolNode.Options<Kits>>, exits.settle)

  const model = (state: Result) =>
    Effect.map(modelStep(state), ({ messages }) => {
      const reply = messages.at(-1)!
      const endedByLimit = "options" in reply && annotationsOf(reply).lastTurn === true
      return endedByLimit === state.endedByLimit ? { messages } : { messages, endedByLimit }
    })
  const tools = (state: Result) =>
    Effect.flatMap(toolStep(state), (written) => exits.leave(state.messages, written) as Effect.Effect<Input>)

  // The builder's checks need concrete types. Those of the tools, the answer and the hand-overs come back in the return type.
  const fields = { messages: Messages.field, endedByLimit: State.last(Schema.Boolean, { initial: false }) }
  const state = State.make({ ...fields, ...(answer && { answer: Schema.optionalKey(answer) }) } as typeof fields)
  const input = Schema.Struct({ messages: Schema.optionalKey(Messages.Update) })
  const output =
    answer && Schema.Struct({ messages: Schema.Array(Prompt.Message), endedByLimit: Schema.Boolean, answer })
  const agent: StateGraph.Any = StateGraph.make(state, { input, output: output as never })
    .addNode("model", model)
    .addNode("tools", tools, { onAbandon: ToolNode.onAbandon })
    .addEdge(START, "model")
    .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
    .addConditionalEdges("tools", exits.route, answer ? ["model", END] : ["model"])
    .compile({ name: options.name })
  return agent as Agent<K, Answer["Type"], To, E1 | E2, R1 | R2>
}

const delegation = <const Name extends string>(name: Name, description: string) =>
  Tool.make(name, {
    description,
    parameters: Schema.Struct({ task: Schema.String.annotate({ description: "All that is needed to do the task" }) }),
    success: Schema.Unknown,
    failure: Schema.String,
    failureMode: "return"
  })

/** An agent as a toolkit of one tool. Its handler needs the services `R`. */
export interface AgentTool<Name extends string, R> extends Effect.Effect<unknown, never, R> {
  readonly tools: { readonly [N in Name]: ReturnType<typeof delegation<Name>> }
}

/**
 * Makes an agent another agent's tool. Each call is a new run with a history of its own, on the caller's services and so
 * on its budget. The calling model gets the answer, or the message of whatever stopped the run, a pause included, so a
 * half-finished run is never started again unasked.
 *
 * @deprecated Use `subagent`, whose steps are stored and whose approvals reach a person.
 */
export const asTool = <
  const Name extends string,
  D extends StateGraph.Shape<unknown, unknown, Input, Messages.WithHistory>,
  N extends string,
  E,
  R,
  T
>(
  agent: StateGraph.Compiled<D, N, E, R, T>,
  options: { readonly name: Name; readonly description: string }
): AgentTool<Name, Exclude<R, Task.Pause>> => {
  const kit = Toolkit.make(delegation<string>(options.name, options.description))
  const handler = ({ task }: { readonly task: string }) =>
    Effect.mapBoth(agent.invoke({ messages: task } as D["input"]) as Effect.Effect<Messages.WithHistory, unknown>, {
      onFailure: (error) =>
        `The agent stopped before it had an answer: ${error instanceof Error ? error.message || error.name : Formatter.format(error)}`,
      onSuccess: ({ messages, ...rest }) =>
        // A typed answer goes back as the model wrote it, which is JSON.
        "answer" in rest
          ? (callsOf(messages.at(-2))[0].params as { readonly answer: unknown }).answer
          : Messages.answer(messages)
    })
  const handlers = Effect.flatMap(kit.toHandlers({ [options.name]: handler }), (context) =>
    Effect.provideContext(kit, context)
  )
  return Object.assign(handlers, { tools: kit.tools }) as AgentTool<Name, never>
}
