/**
 * The ReAct loop as an ordinary graph: a model calls tools and sees their results until it answers.
 */
import * as AiError from "effect/ai/AiError"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Schema from "effect/Schema"
import type * as Command from "../graph/Command.ts"
import { END, START } from "../graph/Endpoints.ts"
import type { InvalidOutputError, InvalidRouteError } from "../graph/GraphError.ts"
import {
  definitionOf,
  markAsAgent,
  overwritingParent,
  withEachInput,
  withOwnVisitLimit,
  writesForParent
} from "../graph/internal.ts"
import { makeAgentState } from "./internal/agentState.ts"
import { annotationsOf } from "./internal/annotations.ts"
import { answerOf } from "./internal/answer.ts"
import { makeExits } from "./internal/exits.ts"
import { makeModelStep, type ModelStepOptions, mostVisits } from "./internal/modelStep.ts"
import { recordRun } from "./internal/spanContent.ts"
import { makeToolStep, type ToolStepOptions } from "./internal/toolStep.ts"
import type { Kits } from "./Kits.ts"
import type * as State from "../graph/State.ts"
import * as StateGraph from "../graph/StateGraph.ts"
import type * as Task from "../graph/Task.ts"
import type * as Dynamic from "./Dynamic.ts"
import * as Messages from "./Messages.ts"
import * as ModelNode from "./ModelNode.ts"
import * as ToolNode from "./ToolNode.ts"
import type { Window, WindowError } from "./Window.ts"

export { Event } from "./Events.ts"
export { RecordContent } from "./RecordContent.ts"
export { type Subagent, subagent, type SubagentOptions } from "./Subagent.ts"
export type { Middleware } from "./Middleware.ts"

type Codec = Schema.Codec<unknown, unknown>

/** The options of `make`. They include those of `ModelNode.make` and `ToolNode.make`. */
export interface Options<
  K extends Kits,
  Answer extends Codec,
  To extends string,
  E1,
  R1,
  E2,
  R2,
  System = string,
  A = NoInfer<ToolNode.Approval<K>>
>
  extends ModelNode.Options<K, E1, R1, E2, R2, System>, Omit<ToolNode.Options<K, A>, "toolkit"> {
  /** Names the graph in spans and metrics. */
  readonly name?: string | undefined
  /**
   * A Schema for the final answer, which the run then returns as `answer`. The model gives it by calling a
   * `final_answer` tool, and is told if it does not fit. A model that answers in prose is reminded twice, and then the
   * run fails with `IncompleteReplyError`.
   *
   * **Example** (Getting a typed answer)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { Agent } from "effect-stategraph"
   * import { TestModel } from "effect-stategraph/testing"
   *
   * const agent = Agent.make({ answer: Schema.Struct({ urgent: Schema.Boolean }) })
   *
   * const StandIn = TestModel.layer([
   *   { toolCalls: [{ name: "final_answer", params: { answer: { urgent: true } } }] }
   * ])
   *
   * const { answer } = await agent
   *   .invoke({ messages: "The server is down." })
   *   .pipe(Effect.provide(StandIn), Effect.runPromise)
   * console.log(answer.urgent) // => true
   * ```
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

/** What an agent's run returns. */
export interface Result extends Messages.WithHistory {
  /** Whether the model reached `maxTurns` before it was done, and `onTurnLimit: "answer"` made it answer anyway. */
  readonly endedByLimit: boolean
}

/** The input of an agent's run. A string in `messages` is one user message. */
export interface Input {
  readonly messages?: Messages.Update | undefined
}

type With<Answer, Base, More> = [Answer] extends [never] ? Base : Base & More

/** What an agent's own fields leave of a state. */
type Added<F, Answer> = Omit<F, keyof Result | ([Answer] extends [never] ? never : "answer")>

type Shape<Answer, F extends State.Fields> = StateGraph.Shape<
  Dynamic.WithFields<F, With<Answer, Result, { readonly answer?: Answer }>, State.Value<F>>,
  Dynamic.WithFields<
    F,
    With<Answer, Input & { readonly endedByLimit?: boolean | undefined }, { readonly answer?: Answer | undefined }>,
    State.Update<F>
  >,
  Dynamic.WithFields<F, Input, State.Input<F>>,
  Dynamic.WithFields<F, With<Answer, Result, { readonly answer: Answer }>, State.Value<F>>
>

/** A compiled graph with the nodes `model` and `tools`. */
export type Agent<
  K extends Kits = [],
  Answer = never,
  To extends string = never,
  E = never,
  R = never,
  F extends State.Fields = {},
  Remember extends string = never
> = StateGraph.Compiled<
  Shape<Answer, [keyof F] extends [never] ? {} : Added<F, Answer>>,
  "model" | "tools",
  | ModelNode.Error
  | ToolNode.Error<K>
  | Messages.MessageNotFoundError
  | InvalidRouteError
  | ([Answer] extends [never] ? never : InvalidOutputError)
  | State.Error<F>
  | E,
  Exclude<ModelNode.Services<K> | ToolNode.Services<K, F> | State.Services<F> | R, Task.Task>,
  [To] extends [never]
    ? never
    : Command.Command<With<Remember, Input, { readonly [Field in Remember]: To }>, To, "parent">
>

/**
 * The Schema of an agent's errors. Pass it as `errors` to `Thread.define`, so that they keep their types when they are
 * stored or reach another process.
 */
export const Errors = Schema.Union([
  AiError.AiError,
  Messages.MessageNotFoundError,
  ModelNode.BadToolCallsError,
  ModelNode.IncompleteReplyError,
  ModelNode.InvalidHistoryError,
  ModelNode.ModelTimeoutError,
  ModelNode.TurnLimitError
])

/**
 * Makes an agent: a compiled graph in which a model calls tools and reads their results until it answers. A round of
 * tool calls takes two supersteps. Throws `InvalidGraphError` for a bad option.
 *
 * **Example** (An agent with one tool)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Agent, Messages } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 * import { Tool, Toolkit } from "effect/ai"
 *
 * const toolkit = Toolkit.make(Tool.make("stock", { success: Schema.Int }))
 * const agent = Agent.make({ toolkit, system: "Be brief." })
 *
 * const Handlers = toolkit.toLayer({ stock: () => Effect.succeed(3) })
 * const StandIn = TestModel.layer([{ toolCalls: [{ name: "stock" }] }, "Three are left."])
 *
 * const { messages } = await agent
 *   .invoke({ messages: "How many are left?" })
 *   .pipe(Effect.provide([Handlers, StandIn]), Effect.runPromise)
 * console.log(Messages.answer(messages)) // => Three are left.
 * ```
 */
export const make = <
  const K extends Kits = [],
  Answer extends Codec = never,
  To extends string = never,
  E1 = never,
  R1 = never,
  E2 = never,
  R2 = never,
  F extends State.Fields = {},
  E3 = never,
  R3 = never,
  const Active extends Dynamic.ToolNames<K> = Dynamic.ToolNames<K>,
  E4 = never,
  R4 = never,
  A = {},
  const M = unknown,
  Remember extends string = never,
  W extends Window | undefined = undefined,
  Client extends boolean = false
>(
  options: Options<K, Answer, To, E1, R1, E2, R2, Dynamic.Dynamic<F, string, E3, R3>, Dynamic.CheckedRules<A, K, F>> & {
    /**
     * State fields besides `messages`, for the tools and the other options to use. They are part of the agent's input
     * and result.
     *
     * **Example** (A system prompt that reads the state)
     *
     * ```ts
     * import { Schema } from "effect"
     * import { Agent, State } from "effect-stategraph"
     *
     * const Shop = State.make({ cart: State.append(Schema.String) })
     *
     * export const agent = Agent.make({
     *   state: Shop,
     *   system: ({ cart }) => `The cart holds ${cart.length} items.`
     * })
     * ```
     */
    readonly state?: State.State<F> | undefined
    /**
     * The names of the tools that the model is offered for its next reply. A call to any other tool does not run. All
     * of them by default.
     */
    readonly activeTools?: Dynamic.Dynamic<F, Active, E4, R4> | undefined
    /** Functions around each model call and each tool call. The first is the outermost. */
    readonly middleware?: (M & NoInfer<Dynamic.Middlewares<F>>) | undefined
    /** A field of the parent graph to which a hand-over writes its target, so that the next turn can start there. */
    readonly rememberIn?: Remember | undefined
    /** Keeps every prompt within this many tokens, by shortening tool results and summarising old rounds. */
    readonly window?: W
    /** Gives the model the tools and the context that an AG-UI client sent with the user's latest message. */
    readonly client?: Client | undefined
  } = {}
): Agent<
  K,
  Answer["Type"],
  To,
  E1 | E2 | E3 | E4 | WindowError<W> | Dynamic.ErrorOf<Dynamic.Rules<A, K> | Dynamic.Chain<M, "model" | "tool">>,
  | R1
  | R2
  | R3
  | R4
  | (Client extends true ? Task.Pause<ToolNode.Outcome> : never)
  | Dynamic.ServicesOf<Dynamic.Rules<A, K> | Dynamic.Chain<M, "model">>
  | Exclude<Dynamic.ServicesOf<Dynamic.Chain<M, "tool">>, ToolNode.Call>,
  F,
  Remember
> => {
  const { answer, rememberIn } = options
  const { added, input, output, state } = makeAgentState(options.state?.fields ?? {}, answer)
  const exits = makeExits(answer, options.handoffs ?? {}, (to, { messages: _, ...last }) =>
    Effect.zipWith(
      overwritingParent({ endedByLimit: false, ...(answer && { answer: undefined }) }),
      writesForParent(added, last),
      (cleared, writes) => ({ ...cleared, ...writes, ...(rememberIn !== undefined && { [rememberIn]: to }) })
    )
  )
  const modelStep = makeModelStep(options as ModelStepOptions, exits)
  const toolStep = makeToolStep(options as ToolStepOptions, exits.settle)

  const model = (current: Result) =>
    Effect.flatMap(modelStep(current), ({ messages }) => {
      const reply = messages.at(-1)!
      const endedByLimit = "options" in reply && annotationsOf(reply).lastTurn === true
      if (endedByLimit !== current.endedByLimit) return Effect.succeed({ messages, endedByLimit })
      // The parent may hold the flag of an earlier turn, or of another agent.
      return Effect.map(overwritingParent({ endedByLimit }), (cleared) => ({ ...cleared, messages }))
    })
  const tools = (current: Result) =>
    Effect.flatMap(toolStep(current), (written) => exits.leave(current.messages, written) as Effect.Effect<Input>)

  // The builder's checks need concrete types. Those of the options come back in the return type.
  type Own = { readonly messages: typeof Messages.field; readonly endedByLimit: State.Field<boolean> }
  const agent: StateGraph.Any = StateGraph.make(state as unknown as State.State<Own>, { input, output } as {})
    .addNode("model", model)
    .addNode("tools", tools, { onAbandon: ToolNode.onAbandon })
    .addEdge(START, "model")
    .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
    .addConditionalEdges("tools", exits.route, answer ? ["model", END] : ["model"])
    .compile({ name: options.name, steerBefore: ["model"] })
  markAsAgent(definitionOf(agent), ({ messages }, finished) => recordRun(messages as Messages.History, finished))
  return withEachInput(withOwnVisitLimit(agent, "model", mostVisits(options as ModelStepOptions)), {
    ...(answer && { answer: undefined }),
    ...(options.onTurnLimit === "answer" && { endedByLimit: false })
  }) as never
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
 * Turns an agent into a tool for another agent. Each call is a new run with its own history. It uses the caller's
 * services, including its budget. The calling model gets the answer, or the message of the error or pause that stopped
 * the run, so a half-finished run is never restarted automatically.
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
      onSuccess: (output) => answerOf(agent, output)
    })
  const handlers = Effect.flatMap(kit.toHandlers({ [options.name]: handler }), (context) =>
    Effect.provideContext(kit, context)
  )
  return Object.assign(handlers, { tools: kit.tools }) as AgentTool<Name, never>
}
