/**
 * Functions around an agent's model calls and tool calls. `Agent` exports the type.
 */
import type * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { BudgetExceededError } from "../control/Budget.ts"
import type { Settled } from "../graph/Typing.ts"
import type * as Messages from "./Messages.ts"
import type { ReplyError } from "./ProviderErrors.ts"

/**
 * Wraps the error of a tool's handler or of a later middleware, whose type `next` cannot know. If no middleware catches
 * it, the run fails with the original `error`.
 */
export interface DownstreamError {
  readonly _tag: "DownstreamError"
  readonly error: unknown
}

/** One request to the model. A middleware's changes to it are sent to the model, but are not stored in the history. */
export interface ModelRequest<S> {
  /** The system prompt and the history, after `trim` and `window`. */
  readonly messages: Messages.History
  /** The tools on offer. A call to any other does not run. */
  readonly tools: Readonly<Record<string, Tool.Any>>
  readonly toolChoice: "auto" | "required" | "none"
  readonly state: S
  /** Set when a `window` asks for a summary of old messages. The reply's text becomes that summary. */
  readonly purpose?: "summary" | undefined
}

/**
 * What a `Rewrite` returns. `release` is passed on now. `hold` is kept back and put in front of the next chunk, so that
 * a pattern can be matched across chunks.
 */
export interface Rewritten {
  readonly release: string
  readonly hold?: string | undefined
}

/**
 * Rewrites a reply's text and reasoning before they are streamed or stored. `last` is set on the final chunk of each
 * part of the reply, and any text that is still held then is dropped. A part that is not streamed arrives as a single
 * chunk, with `last` set.
 */
export type Rewrite<R = never> = (
  text: string,
  chunk: { readonly last: boolean; readonly kind: "text" | "reasoning" }
) => Rewritten | Effect.Effect<Rewritten, never, R>

/** Passes a request on to the next middleware, and at last to the model with its timeout and retries. */
export type NextModel = <R = never>(
  request: ModelRequest<unknown>,
  options?: { readonly rewrite?: Rewrite<R> | undefined }
) => Effect.Effect<Prompt.AssistantMessage, ReplyError | BudgetExceededError | DownstreamError, Settled<R>>

/**
 * A tool call whose arguments are valid, and which has been approved if it needed to be. A middleware can change
 * `params`. Other changes are ignored.
 */
export interface ToolRequest<S> {
  readonly id: string
  readonly name: string
  readonly params: Schema.Json
  /**
   * Whether a person approved these `params`. If so, the handler gets exactly these, and a middleware cannot change
   * them.
   */
  readonly approved: boolean
  readonly state: S
}

/** How a call ended. */
export interface ToolResponse {
  readonly isFailure: boolean
  readonly result: Schema.Json
  /** What the model reads in place of `result`. It is dropped if a middleware changes only `result`. */
  readonly modelOutput?: ReadonlyArray<Prompt.ToolModelOutputPart> | undefined
}

/** Passes a call on to the next middleware, and at last to its handler. */
export type NextTool = (request: ToolRequest<unknown>) => Effect.Effect<ToolResponse, DownstreamError>

/**
 * Wraps each model call, each tool call, or both. A function can change the request, call `next` any number of times,
 * and change the result. The first middleware in a list is the outermost. `S` is the part of the state that it reads.
 *
 * **Example** (Refusing a request, and retrying tools)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Agent, Messages } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const guard: Agent.Middleware = {
 *   model: (request, next) =>
 *     request.messages.some((message) => Messages.text(message).includes("password"))
 *       ? Effect.succeed("I cannot help with that.")
 *       : next(request),
 *   tool: (request, next) => Effect.retry(next(request), { times: 2 })
 * }
 *
 * const { messages } = await Agent.make({ middleware: [guard] })
 *   .invoke({ messages: "What is the password?" })
 *   .pipe(Effect.provide(TestModel.layer([])), Effect.runPromise)
 * console.log(Messages.answer(messages)) // => I cannot help with that.
 * ```
 */
export interface Middleware<E = never, R = never, S = Messages.WithHistory> {
  /** Wraps a model call and returns the reply. A string stands for a reply with only that text. */
  readonly model?:
    | ((
        request: ModelRequest<S>,
        next: NextModel
      ) => Effect.Effect<Prompt.AssistantMessage | string, E | ReplyError | BudgetExceededError | DownstreamError, R>)
    | undefined
  readonly tool?:
    | ((request: ToolRequest<S>, next: NextTool) => Effect.Effect<ToolResponse, E | DownstreamError, R>)
    | undefined
}
