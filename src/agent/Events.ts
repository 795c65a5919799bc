/**
 * What the agent's nodes put on a run's stream. `Agent` exports it.
 */
import * as Schema from "effect/Schema"

const call = { id: Schema.String, name: Schema.String }

/** The `value` of an agent's `Emitted` events. Tell them from others with `Schema.is(Agent.Event)`. */
export const Event = Schema.TaggedUnion({
  /** More of the reply's text, with `stream: true`. */
  TextDelta: { text: Schema.String },
  ReasoningDelta: { text: Schema.String },
  /** The model is asked again: drop the deltas of this reply so far. */
  ReplyRestart: {},
  /** A complete reply holds this call. */
  ToolCall: { ...call, params: Schema.Json },
  /** A call has ended, though its siblings may not have. */
  ToolResult: { ...call, isFailure: Schema.Boolean, result: Schema.Json }
})

/** The type of `Event`. */
export type Event = typeof Event.Type
