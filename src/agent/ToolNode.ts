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

/** Which calls need a person's approval, by tool: all of them, or those for which a rule says so. */
export type Approval<K extends Kits, E = never, R = never, Context = Tool.NeedsApprovalContext> = {
  readonly [T in ToolsOf<K> as T["name"]]?:
    | boolean
    | ((params: Tool.Parameters<T>, context: Context) => boolean | Effect.Effect<boolean, E, R>)
    | undefined
}

/** The options of `make`. */
export interface Options<K extends Kits, A = NoInfer<Approval<K>>> {
  readonly toolkit: K
  /** Adds to the tools' own `needsApproval`, and cannot lift it. A rule's context also has the `state`. */
  readonly approval?: A | undefined
  /** How long an approval stays open. After that the call is not run, and the model is told why. For ever by default. */
  readonly approvalTimeout?: Duration.Input | undefined
  /** The most calls of one reply that run at once. All of them by default. */
  readonly concurrency?: Concurrency | undefined
}

/** The `question` of a call that waits for approval. Tell it from others with `Schema.is(ToolNode.ApprovalRequest)`. */
export const ApprovalRequest = Schema.TaggedStruct("ApprovalRequest", {
  tool: Schema.String,
  callId: Schema.String,
  params: Schema.Json
})

/** The type of `ApprovalRequest`. */
export type ApprovalRequest = typeof ApprovalRequest.Type

/** The `question` of a call to one of the client's tools. Its answer is an `Outcome`. */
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

/** How a call ended, as the model is told. Give one as the `result` of a call whose outcome is unknown. */
export interface Outcome {
  readonly isFailure: boolean
  /** The handler's success or failure, encoded as JSON. */
  readonly result: Schema.Json
}

/** What the node fails with: the failures of tools whose `failureMode` is `"error"`, results off their Schema, and a spent budget. */
export type Error<K extends Kits> = AiError.AiError | BudgetExceededError | Tool.HandlerError<ToolsOf<K>>

/** What the node needs. With any tool it can pause: for approval, or because an interrupted call has an unknown outcome. */
export type Services<K extends Kits, F extends State.Fields = {}> =
  | HandlersOf<K>
  | Exclude<Tool.HandlerServices<ToolsOf<K>>, Call | AccessTo<F>>
  | Task.Task
  | ([ToolsOf<K>] extends [never] ? never : Task.Pause<Decision | Task.Resolution<Outcome>>)

/**
 * Makes a node that runs the calls of the last message in parallel, and appends one message with their results in call
 * order. When the run goes on, a finished call is not repeated, and one that failed with its tool's declared `failure`
 * is tried again. A call that was interrupted, timed out or failed in any other way may have had its effect. It pauses
 * the continued run as an unknown outcome, unless its tool is annotated `Tool.Idempotent` or `Tool.Readonly`.
 *
 * Throws `InvalidGraphError` if two tools share a name, or an approval rule names none.
 */
export const make = <const K extends Kits, F extends State.Fields = {}, A = {}, const M = unknown>(
  options: Options<K, CheckedRules<A, K, F>> & {
    /** The fields that the tools, the rules and the middleware use. The graph must have them. */
    readonly state?: State.State<F> | undefined
    /** Their `tool` functions go around each call. */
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
 * The tool node's `onAbandon`. It keeps the results and writes of finished calls, and tells the model of each other one whether it
 * did not run or has an unknown outcome. Without it, the model node reports all of them as unknown.
 */
export const onAbandon: (state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, never, Task.Task> =
  abandonToolStep

/** The router after a model node: `"tools"` if the last message calls a tool, else `"end"`. */
export const route = (state: Messages.WithHistory): "tools" | "end" =>
  callsOf(state.messages.at(-1)).length > 0 ? "tools" : "end"
