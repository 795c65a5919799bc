/**
 * What the agent's nodes put on a run's stream. `Agent` exports it.
 */
import * as Schema from "effect/Schema"

const ofMessage = {
  /** The id of the message that will hold this, as `Messages.idOf` gives it once that is stored. */
  messageId: Schema.optionalKey(Schema.String),
  /**
   * Set if the message belongs to another conversation, such as a sub-agent's, and will not be in the reader's
   * `messages`.
   */
  aside: Schema.optionalKey(Schema.Literal(true))
}

const call = { ...ofMessage, id: Schema.String, name: Schema.String }

/**
 * The Schema of what an agent emits: the `value` of its `Emitted` events. Recognise one with `Schema.is(Agent.Event)`.
 *
 * **Example** (Collecting a reply as it is written)
 *
 * ```ts
 * import { Schema, Stream } from "effect"
 * import { Agent } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const events = Agent.make({ stream: true })
 *   .stream({ messages: "Hello" })
 *   .pipe(Stream.provide(TestModel.layer(["Good morning."])))
 *
 * let text = ""
 * for await (const event of Stream.toAsyncIterable(events)) {
 *   if (event._tag !== "Emitted" || !Schema.is(Agent.Event)(event.value)) continue
 *   if (event.value._tag === "ReplyRestart") text = ""
 *   if (event.value._tag === "TextDelta") text += event.value.text
 * }
 * console.log(text) // => Good morning.
 * ```
 */
export const Event = Schema.TaggedUnion({
  /** More of the reply's text, with `stream: true`. */
  TextDelta: { ...ofMessage, text: Schema.String },
  ReasoningDelta: { ...ofMessage, text: Schema.String },
  /**
   * The reply starts over, so discard its deltas so far. This happens on a retry, and for a reader who has just
   * attached.
   */
  ReplyRestart: ofMessage,
  /** The model has finished a reply that contains this tool call. */
  ToolCall: { ...call, params: Schema.Json },
  /** A tool call has ended. Other calls of the same reply may still be running. */
  ToolResult: { ...call, isFailure: Schema.Boolean, result: Schema.Json }
})

/** The type of `Event`. */
export type Event = typeof Event.Type
