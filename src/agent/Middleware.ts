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

/** An error of a handler or of a later middleware, whose type is not known here. The run fails with the `error` itself. */
export interface DownstreamError {
  readonly _tag: "DownstreamError"
  readonly error: unknown
}

/** One request for a reply. A change to it is sent, and is not stored. */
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

/** The text to let through now, and the text that comes back in front of the next chunk. */
export interface Rewritten {
  readonly release: string
  readonly hold?: string | undefined
}

/**
 * Rewrites a reply's text and reasoning before they are streamed or stored. `last` is set at the end of each part of
 * the reply, and what is held then is dropped. A part that is not streamed is one last chunk.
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

/** A call that has been checked, and approved if it had to be. Only a change to `params` has an effect. */
export interface ToolRequest<S> {
  readonly id: string
  readonly name: string
  readonly params: Schema.Json
  /** A person approved these `params`, so they are what runs, whatever is passed on. */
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
 * A function around each model call, one around each tool call, or both. The first in a list is the outermost. `S` is
 * what it reads of the state.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import type { Agent } from "effect-stategraph"
 *
 * const retrying: Agent.Middleware = { tool: (request, next) => Effect.retry(next(request), { times: 2 }) }
 * ```
 */
export interface Middleware<E = never, R = never, S = Messages.WithHistory> {
  /** Gives the reply. A string is a reply with only that text. */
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
