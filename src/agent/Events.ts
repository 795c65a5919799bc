/**
 * What the agent's nodes put on a run's stream. `Agent` exports it.
 */
import * as Schema from "effect/Schema"

const ofMessage = {
  /** The id of the message that will hold this, as `Messages.idOf` gives it once that is stored. */
  messageId: Schema.optionalKey(Schema.String),
  /** The message is no part of the `messages` that the reader sees: it belongs to another history. */
  aside: Schema.optionalKey(Schema.Literal(true))
}

const call = { ...ofMessage, id: Schema.String, name: Schema.String }

/** The `value` of an agent's `Emitted` events. Tell them from others with `Schema.is(Agent.Event)`. */
export const Event = Schema.TaggedUnion({
  /** More of the reply's text, with `stream: true`. */
  TextDelta: { ...ofMessage, text: Schema.String },
  ReasoningDelta: { ...ofMessage, text: Schema.String },
  /** The reply begins again, for a new attempt or a reader who has just joined: drop its deltas so far. */
  ReplyRestart: ofMessage,
  /** A complete reply holds this call. */
  ToolCall: { ...call, params: Schema.Json },
  /** A call has ended, though its siblings may not have. */
  ToolResult: { ...call, isFailure: Schema.Boolean, result: Schema.Json }
})

/** The type of `Event`. */
export type Event = typeof Event.Type
