/**
 * The node that asks the `LanguageModel` for the next message, and the Layers that bound what a model may cost.
 */
import type * as AiError from "effect/ai/AiError"
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Tool from "effect/ai/Tool"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as ExecutionPlan from "effect/ExecutionPlan"
import type * as Schedule from "effect/Schedule"
import type { BudgetExceededError } from "../control/Budget.ts"
import type { RepeatError } from "../graph/GraphError.ts"
import type * as State from "../graph/State.ts"
import type { Task } from "../graph/Task.ts"
import type {
  BadToolCallsError,
  IncompleteReplyError,
  InvalidHistoryError,
  ModelTimeoutError,
  TurnLimitError
} from "./AgentError.ts"
import type { Chain, Dynamic, ErrorOf, Middlewares, ServicesOf, StateWith, ToolNames } from "./Dynamic.ts"
import { makeModelStep, type ModelStepOptions } from "./internal/modelStep.ts"
import type { Kits, ToolsOf } from "./Kits.ts"
import type * as Messages from "./Messages.ts"
import type { ReplyError } from "./ProviderErrors.ts"
import type { Window, WindowError } from "./Window.ts"

export * from "./AgentError.ts"
export { budgetError, type BudgetOptions, layerBudget } from "./Metering.ts"
export { isContextOverflow, isTransient, type ReplyError } from "./ProviderErrors.ts"
export { layerRateLimit, type RateLimitOptions } from "./RateLimit.ts"
export { layerStrictStreams } from "./StrictStreams.ts"
export type { Window } from "./Window.ts"

/**
 * A function that shortens or rewrites a history. It takes and returns groups of messages, so that a tool call stays
 * with its result: a group is a reply with its tool results, or any other single message. For example,
 * `(groups) => groups.slice(-20)` keeps the latest twenty. If a hook drops the user's latest message, it is put back.
 */
export type HistoryHook<E = never, R = never> = (
  groups: ReadonlyArray<Messages.History>
) => ReadonlyArray<Messages.History> | Effect.Effect<ReadonlyArray<Messages.History>, E, R>

/** An `ExecutionPlan` whose steps each provide at least a `LanguageModel`, need no service and cannot fail to build. */
export type FallbackPlan = Pick<
  ExecutionPlan.ExecutionPlan<{
    provides: LanguageModel.LanguageModel
    input: ReplyError
    error: never
    requirements: never
  }>,
  ExecutionPlan.TypeId | "steps"
>

/** The options of `make`. `Infinity` turns a bound off. */
export interface Options<K extends Kits = [], E1 = never, R1 = never, E2 = never, R2 = never, System = string> {
  /** The tools that the model may call. */
  readonly toolkit?: K | undefined
  /** Sent before the history on every call, and not stored in it. It may be an Effect, or a function of the state. */
  readonly system?: System | undefined
  /** The most replies between two messages of the user. 25 by default. */
  readonly maxTurns?: number | undefined
  /**
   * What happens at `maxTurns`. `"fail"`, the default, fails with `TurnLimitError`. `"answer"` asks the model for its
   * answer once more, without tools.
   */
  readonly onTurnLimit?: "fail" | "answer" | undefined
  /**
   * Fails with `RepeatError` once the model has made the same calls, and got the same results, this many times. It also
   * detects a repeating cycle of up to four rounds. 3 by default.
   */
  readonly maxRepeats?: number | undefined
  /** Fail with `BadToolCallsError` once this many replies in a row held a bad call. 3 by default. */
  readonly maxBadCalls?: number | undefined
  /** Stream each reply, and emit its text as it comes. */
  readonly stream?: boolean | undefined
  /**
   * The time for one attempt. 5 minutes by default. Node's `fetch` gives up after 5 minutes of silence, so a longer one
   * needs `NodeHttpClient.layerNodeHttp`.
   */
  readonly timeout?: Duration.Input | undefined
  /**
   * When to ask again after an error that `retryIf` accepts. A provider's `Retry-After` lengthens the wait. By default
   * twice, after about half a second and a second.
   */
  readonly retry?: Schedule.Schedule<unknown, AiError.AiError | IncompleteReplyError | ModelTimeoutError> | undefined
  /** Which errors are retried. `isTransient` by default. A spent budget never is. */
  readonly retryIf?: ((error: ReplyError) => boolean) | undefined
  /** If a provider asks for a longer wait than this, its error is returned instead. 2 minutes by default. */
  readonly maxRetryAfter?: Duration.Input | undefined
  /**
   * Other models to send a request to, once the retries on the usual model have failed. Each gets the same timeout and
   * retries. Only the request is repeated, never a tool call, and the next request goes to the usual model again.
   */
  readonly fallback?: FallbackPlan | undefined
  /** Rewrites the stored history before each reply, for example to a summary and the latest messages. */
  readonly compact?: HistoryHook<E1, R1> | undefined
  /** Chooses which messages are sent to the model for each reply. The stored history is not changed. */
  readonly trim?: HistoryHook<E2, R2> | undefined
}

/** What the node fails with. */
export type Error =
  | AiError.AiError
  | BadToolCallsError
  | BudgetExceededError
  | IncompleteReplyError
  | InvalidHistoryError
  | ModelTimeoutError
  | RepeatError
  | TurnLimitError

/** The services that the node needs. It runs no tools, so it does not need their handlers. */
export type Services<K extends Kits> = LanguageModel.LanguageModel | Tool.ParametersEncodingServices<ToolsOf<K>> | Task

/**
 * Makes a node that sends the state's `messages` to the model and appends the reply. Use it with `ToolNode.make` to
 * build an agent loop of your own, since it runs no tools itself. If a `Budget` is provided, its calls are charged to
 * it. Throws `InvalidGraphError` for a bad option.
 *
 * **Example** (A model as one node of a graph)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Messages, ModelNode, START, State, StateGraph } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const graph = StateGraph.make(State.make({ messages: Messages.field }))
 *   .addNode("translate", ModelNode.make({ system: "Translate into French." }))
 *   .addEdge(START, "translate")
 *   .compile()
 *
 * const { messages } = await graph
 *   .invoke({ messages: "Hello" })
 *   .pipe(Effect.provide(TestModel.layer(["Bonjour"])), Effect.runPromise)
 * console.log(Messages.answer(messages)) // => Bonjour
 * ```
 */
export const make = <
  const K extends Kits = [],
  E1 = never,
  R1 = never,
  E2 = never,
  R2 = never,
  F extends State.Fields = {},
  E3 = never,
  R3 = never,
  const Active extends ToolNames<K> = ToolNames<K>,
  E4 = never,
  R4 = never,
  const M = unknown,
  W extends Window | undefined = undefined
>(
  options: Options<K, E1, R1, E2, R2, Dynamic<F, string, E3, R3>> & {
    /** The other fields that the options read. */
    readonly state?: State.State<F> | undefined
    /**
     * The names of the tools that the model is offered for its next reply. A call to any other tool does not run. All
     * of them by default.
     */
    readonly activeTools?: Dynamic<F, Active, E4, R4> | undefined
    /** The middleware whose `model` functions wrap each request to the model. The first is the outermost. */
    readonly middleware?: (M & NoInfer<Middlewares<F>>) | undefined
    /** Keeps every prompt within this many tokens, by shortening tool results and summarising old rounds. */
    readonly window?: W
    /**
     * Set this if your node gives the model the state's `messages` and stores the reply elsewhere. The reply's events are
     * then marked `aside`, so `ThreadApi` keeps them from clients, and a stop adds no text to `messages`.
     */
    readonly aside?: boolean | undefined
  } = {}
): ((
  state: StateWith<F>
) => Effect.Effect<
  { readonly messages: Messages.Update },
  Error | E1 | E2 | E3 | E4 | WindowError<W> | ErrorOf<Chain<M, "model">>,
  Services<K> | R1 | R2 | R3 | R4 | ServicesOf<Chain<M, "model">>
>) => makeModelStep(options as ModelStepOptions) as (state: unknown) => Effect.Effect<never>
