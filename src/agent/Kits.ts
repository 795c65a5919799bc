/**
 * The toolkits that an agent can be given, and the types that follow from them.
 */
import type * as Tool from "effect/ai/Tool"
import type * as Effect from "effect/Effect"

/**
 * A `Toolkit`, a toolkit that already has its handlers (such as the one from `McpClient.toolkit`), or a sub-agent from
 * `Agent.subagent`.
 */
export interface Kit {
  readonly tools: Readonly<Record<string, Tool.Any>>
}

/** One toolkit, or several whose tools have different names. */
export type Kits = Kit | ReadonlyArray<Kit>

type Each<K> = K extends ReadonlyArray<infer Item> ? Item : K

/** The union of their tools. */
export type ToolsOf<K> =
  Each<K> extends infer One ? (One extends Kit ? One["tools"][keyof One["tools"]] : never) : never

/** The services that provide their handlers. */
export type HandlersOf<K> = Effect.Services<Extract<Each<K>, Effect.Effect<unknown, unknown, unknown>>>
