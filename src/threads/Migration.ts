import type * as Schema from "effect/Schema"

/**
 * Upgrades stored threads after one change to a graph's nodes or state. Its functions take and return JSON, as the
 * Schemas encode it.
 *
 * **Example** (Renaming a node and a field, and later adding a field)
 *
 * ```ts
 * import type { Thread } from "effect-stategraph"
 *
 * export const migrations: ReadonlyArray<Thread.Migration> = [
 *   { nodes: { check: "review" }, fields: { body: "draft" } },
 *   { state: (state) => ({ ...state, language: "en" }) }
 * ]
 * ```
 */
export interface Migration {
  /** Renames nodes, from the old name to the new one. */
  readonly nodes?: Readonly<Record<string, string>> | undefined
  /**
   * Renames fields wherever they are stored, from the old name to the new one. `state` and `update` see the new names.
   */
  readonly fields?: Readonly<Record<string, string>> | undefined
  readonly state?: ((state: Schema.JsonObject) => Schema.JsonObject) | undefined
  /** Changes a write that is stored and not merged yet, such as that of a paused task's finished sibling. */
  readonly update?: ((update: Schema.JsonObject) => Schema.JsonObject) | undefined
  /** Changes the payloads of pending Sends, by their target's new name. */
  readonly payloads?: Readonly<Record<string, (payload: Schema.Json) => Schema.Json>> | undefined
  /** Changes the stored answers of unfinished tasks, by their node's new name. `key` is the one that `Task.ask` was given. */
  readonly answers?: Readonly<Record<string, (answer: Schema.Json, key: string | undefined) => Schema.Json>> | undefined
  /** Changes the results that unfinished tasks have recorded with `Task.once`, by their node's new name. */
  readonly results?: Readonly<Record<string, (result: Schema.Json, key: string) => Schema.Json>> | undefined
  /** Changes the context. It is given `undefined` for a thread that was stored before the threads had a context. */
  readonly context?: ((context: Schema.Json | undefined) => Schema.Json) | undefined
  /** The changes inside the graphs that a node has called, by the node's new name and the call's key. */
  readonly calls?: Readonly<Record<string, (key: string) => Migration | undefined>> | undefined
  /** The changes inside subgraphs, by their node's new name. */
  readonly subgraphs?: Readonly<Record<string, Migration>> | undefined
}
