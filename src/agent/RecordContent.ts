/**
 * The setting that puts what was said on spans. `Agent` exports it.
 */
import * as Context from "effect/Context"

/**
 * Whether spans hold prompts, replies, and the arguments and results of tool calls. It is off by default, because they
 * can be private. For threads, provide it to their Layer.
 *
 * **Example** (Turning it on)
 *
 * ```ts
 * import { Layer } from "effect"
 * import { Agent } from "effect-stategraph"
 *
 * export const WithContent = Layer.succeed(Agent.RecordContent, true)
 * ```
 */
export const RecordContent: Context.Reference<boolean> = Context.Reference("effect-stategraph/Agent/RecordContent", {
  defaultValue: () => false
})
