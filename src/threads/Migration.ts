import type * as Schema from "effect/Schema"

/** One change of a graph's stored shape. Its functions get and give JSON, as the Schemas encode it. */
export interface Migration {
  /** Old node name to new. */
  readonly nodes?: Readonly<Record<string, string>> | undefined
  /** Old field name to new, wherever the field is stored. `state` and `update` then get the new names. */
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
  /** Changes the context. It gets nothing for a thread from before the threads had one. */
  readonly context?: ((context: Schema.Json | undefined) => Schema.Json) | undefined
  /** The changes inside the graphs that a node has called, by the node's new name and the call's key. */
  readonly calls?: Readonly<Record<string, (key: string) => Migration | undefined>> | undefined
  /** The changes inside subgraphs, by their node's new name. */
  readonly subgraphs?: Readonly<Record<string, Migration>> | undefined
}
