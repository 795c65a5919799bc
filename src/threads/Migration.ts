import type * as Schema from "effect/Schema"

/** One change of a graph's stored shape. Its functions get and give JSON, as the Schemas encode it. */
export interface Migration {
  /** Old node name to new. */
  readonly nodes?: Readonly<Record<string, string>> | undefined
  readonly state?: ((state: Schema.JsonObject) => Schema.JsonObject) | undefined
  /** Changes a write that is stored and not merged yet, such as that of a paused task's finished sibling. */
  readonly update?: ((update: Schema.JsonObject) => Schema.JsonObject) | undefined
  /** Changes the payloads of pending Sends, by their target's new name. */
  readonly payloads?: Readonly<Record<string, (payload: Schema.Json) => Schema.Json>> | undefined
  /** The changes inside subgraphs, by their node's new name. */
  readonly subgraphs?: Readonly<Record<string, Migration>> | undefined
}
