/**
 * The node that runs the model's tool calls, and the router that leads to it.
 */
import type * as AiError from "effect/ai/AiError"
import type * as Tool from "effect/ai/Tool"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Concurrency } from "effect/Types"
import type { BudgetExceededError } from "../control/Budget.ts"
import type * as State from "../graph/State.ts"
import type * as Task from "../graph/Task.ts"
import { Call } from "./Call.ts"
import type {
  AccessTo,
  Chain,
  CheckedRules,
  ErrorOf,
  Middlewares,
  Rules,
  ServicesOf,
  StateWith,
  WithFields
} from "./Dynamic.ts"
import { abandonToolStep, makeToolStep, type ToolStepOptions } from "./internal/toolStep.ts"
import { callsOf } from "./internal/rounds.ts"
import type { HandlersOf, Kits, ToolsOf } from "./Kits.ts"
import type * as Messages from "./Messages.ts"

export { Call }
export type { Kit, Kits } from "./Kits.ts"
export { access, read, type StateAccess, write } from "./ToolState.ts"

/**
 * Which tool calls need a person's approval, by the tool's name. `true` means every call, and a function decides for
 * each call.
 */
export type Approval<K extends Kits, E = never, R = never, Context = Tool.NeedsApprovalContext> = {
  readonly [T in ToolsOf<K> as T["name"]]?:
    | boolean
    | ((params: Tool.Parameters<T>, context: Context) => boolean | Effect.Effect<boolean, E, R>)
    | undefined
}

/** The options of `make`. */
export interface Options<K extends Kits, A = NoInfer<Approval<K>>> {
  readonly toolkit: K
  /**
   * Which calls need a person's approval. It adds to the tools' own `needsApproval`, and cannot turn that off. A rule's
   * second argument also has the `state`.
   *
   * **Example** (Approving a large refund)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { Agent, Messages } from "effect-stategraph"
   * import { TestModel } from "effect-stategraph/testing"
   * import { Tool, Toolkit } from "effect/ai"
   *
   * const toolkit = Toolkit.make(
   *   Tool.make("refund", { parameters: Schema.Struct({ euros: Schema.Int }) })
   * )
   * const agent = Agent.make({ toolkit, approval: { refund: ({ euros }) => euros > 100 } })
   *
   * const program = Effect.gen(function* () {
   *   const { checkpoint } = yield* agent.run({ messages: "Refund my order." })
   *   const [{ id }] = checkpoint.questions
   *   const { messages } = yield* agent.invoke(checkpoint, {
   *     answers: { [id]: { decision: "approve" } }
   *   })
   *   console.log(Messages.answer(messages)) // => Done.
   * })
   *
   * const Handlers = toolkit.toLayer({ refund: () => Effect.void })
   * const StandIn = TestModel.layer([
   *   { toolCalls: [{ name: "refund", params: { euros: 250 } }] },
   *   "Done."
   * ])
   * await Effect.runPromise(Effect.provide(program, [Handlers, StandIn]))
   * ```
   */
  readonly approval?: A | undefined
  /** How long an approval stays open. After that the call is not run, and the model is told why. For ever by default. */
  readonly approvalTimeout?: Duration.Input | undefined
  /** The most calls of one reply that run at once. All of them by default. */
  readonly concurrency?: Concurrency | undefined
}

/**
 * The Schema of the `question` that a run pauses with when a tool call needs approval. Recognise one with
 * `Schema.is(ToolNode.ApprovalRequest)`, and answer it with a `Decision`.
 */
export const ApprovalRequest = Schema.TaggedStruct("ApprovalRequest", {
  tool: Schema.String,
  callId: Schema.String,
  params: Schema.Json
})

/** The type of `ApprovalRequest`. */
export type ApprovalRequest = typeof ApprovalRequest.Type

/**
 * The Schema of the `question` that a run pauses with when the model calls a tool that runs in an AG-UI client. Answer
 * it with an `Outcome`.
 */
export const ClientCall = Schema.TaggedStruct("ClientCall", {
  tool: Schema.String,
  callId: Schema.String,
  params: Schema.Json
})

/** The type of `ClientCall`. */
export type ClientCall = typeof ClientCall.Type

/** The answer to an `ApprovalRequest`. Edited `params` replace the model's, in the history too. */
export type Decision =
  | { readonly decision: "approve" }
  | { readonly decision: "edit"; readonly params: Schema.Json }
  | { readonly decision: "reject"; readonly reason?: string | undefined }

/**
 * The result of a tool call, as the model is sent it. To resolve a call whose outcome is unknown, answer with
 * `{ result: outcome }`.
 */
export interface Outcome {
  readonly isFailure: boolean
  /** The handler's success or failure, encoded as JSON. */
  readonly result: Schema.Json
}

/**
 * What the node fails with: the failure of a tool whose `failureMode` is `"error"`, a result that does not fit its
 * Schema, or an exhausted budget.
 */
export type Error<K extends Kits> = AiError.AiError | BudgetExceededError | Tool.HandlerError<ToolsOf<K>>

/**
 * The services that the node needs. Any tool can make it pause, for an approval or because an interrupted call has an
 * unknown outcome.
 */
export type Services<K extends Kits, F extends State.Fields = {}> =
  | HandlersOf<K>
  | Exclude<Tool.HandlerServices<ToolsOf<K>>, Call | AccessTo<F>>
  | Task.Task
  | ([ToolsOf<K>] extends [never] ? never : Task.Pause<Decision | Task.Resolution<Outcome>>)

/**
 * Makes a node that runs the tool calls of the last message in parallel, and appends one message with their results, in
 * the order of the calls.
 *
 * When a stopped run is continued, a finished call is not repeated, and one that failed with its tool's declared
 * `failure` is tried again. A call that was interrupted, timed out or failed in any other way may have had its effect.
 * The run then pauses and asks for its outcome, unless the tool is annotated `Tool.Idempotent` or `Tool.Readonly`.
 *
 * Throws `InvalidGraphError` if two tools share a name, or if an approval rule names an unknown tool.
 *
 * **Example** (Wiring an agent's loop by hand)
 *
 * ```ts
 * import { Schema } from "effect"
 * import { END, Messages, ModelNode, START, State, StateGraph, ToolNode } from "effect-stategraph"
 * import { Tool, Toolkit } from "effect/ai"
 *
 * const toolkit = Toolkit.make(Tool.make("stock", { success: Schema.Int }))
 *
 * export const agent = StateGraph.make(State.make({ messages: Messages.field }))
 *   .addNode("model", ModelNode.make({ toolkit }))
 *   .addNode("tools", ToolNode.make({ toolkit }), { onAbandon: ToolNode.onAbandon })
 *   .addEdge(START, "model")
 *   .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
 *   .addEdge("tools", "model")
 *   .compile()
 * ```
 */
export const make = <const K extends Kits, F extends State.Fields = {}, A = {}, const M = unknown>(
  options: Options<K, CheckedRules<A, K, F>> & {
    /** The fields that the tools, the rules and the middleware use. The graph must have them. */
    readonly state?: State.State<F> | undefined
    /** The middleware whose `tool` functions wrap each tool call. The first is the outermost. */
    readonly middleware?: (M & NoInfer<Middlewares<F>>) | undefined
  }
): ((
  state: StateWith<F>
) => Effect.Effect<
  WithFields<F, Messages.WithHistory, State.Update<F>>,
  Error<K> | ErrorOf<Rules<A, K> | Chain<M, "tool">>,
  Services<K, F> | ServicesOf<Rules<A, K>> | Exclude<ServicesOf<Chain<M, "tool">>, Call>
>) => makeToolStep(options as ToolStepOptions) as (state: unknown) => Effect.Effect<never>

/**
 * Pass this as the `onAbandon` option of a tool node. When new input abandons a round of calls, it keeps the results
 * and writes of the finished ones. For each other call, it tells the model whether the call did not run or has an
 * unknown outcome. Without it, the model is told that every outcome is unknown.
 */
export const onAbandon: (state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, never, Task.Task> =
  abandonToolStep

/** The router after a model node: `"tools"` if the last message calls a tool, else `"end"`. */
export const route = (state: Messages.WithHistory): "tools" | "end" =>
  callsOf(state.messages.at(-1)).length > 0 ? "tools" : "end"
