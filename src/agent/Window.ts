/**
 * The option that keeps every prompt within a model's context window. `ModelNode` exports its type.
 */
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Layer from "effect/Layer"
import type { WindowExceededError } from "./AgentError.ts"

/**
 * Decides what the model is sent of a long history. The stored history stays whole.
 *
 * @example
 * ```ts
 * import { Agent } from "effect-stategraph"
 *
 * export const agent = Agent.make({ window: { tokens: 100_000 } })
 * ```
 */
export interface Window {
  /** The most tokens in a prompt: the model's context size, less its longest reply. At least 1,000. */
  readonly tokens: number
  /** A longer tool result is sent as its start and its end. A quarter of `tokens` by default, and at least 200. */
  readonly resultTokens?: number | undefined
  readonly summary?:
    | {
        /** The model that writes summaries. The agent's own by default. */
        readonly model?: Layer.Layer<LanguageModel.LanguageModel> | undefined
        /** The most tokens in a prompt for that model, if that is fewer than the window's. At least 1,000. */
        readonly tokens?: number | undefined
        /** What a summary must keep. It is added to the request for one. */
        readonly instructions?: string | undefined
      }
    | undefined
}

/** What a `window` option adds to a run's errors. */
export type WindowError<W> = W extends undefined ? never : WindowExceededError
