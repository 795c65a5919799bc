/**
 * The option that keeps every prompt within a model's context window. `ModelNode` exports its type.
 */
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Layer from "effect/Layer"
import type { WindowExceededError } from "./AgentError.ts"

/**
 * Limits how much of a long history is sent to the model. Long tool results are shortened, and old rounds are
 * summarised. The stored history is not changed.
 *
 * **Example** (Keeping prompts under 100,000 tokens)
 *
 * ```ts
 * import { Agent } from "effect-stategraph"
 *
 * export const agent = Agent.make({ window: { tokens: 100_000 } })
 * ```
 */
export interface Window {
  /** The most tokens in a prompt: the model's context size, less its longest reply. At least 1,000. */
  readonly tokens: number
  /**
   * The most tokens of one tool result. Of a longer one, only the start and the end are sent. A quarter of `tokens` by
   * default, and at least 200.
   */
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
