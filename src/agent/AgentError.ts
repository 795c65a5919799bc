/**
 * The ways in which a model node stops a run. `ModelNode` exports them.
 */
import * as Response from "effect/ai/Response"
import * as Schema from "effect/Schema"

/** The model's reply was cut off, broken or empty. It is not stored, and none of its calls run. */
export class IncompleteReplyError extends Schema.TaggedError<IncompleteReplyError>()("IncompleteReplyError", {
  /** The provider's finish reason, `"empty"` for a reply with nothing in it, or `"no-answer"` for text where a typed answer was due. */
  reason: Schema.Union([Response.FinishReason, Schema.Literals(["empty", "no-answer"])]),
  /** The text that did arrive. */
  text: Schema.String
}) {
  override get message(): string {
    if (this.reason === "no-answer") return "The model did not give its answer in the form that it was asked for"
    return this.reason === "empty"
      ? "The model's reply is empty"
      : `The model's reply is incomplete: its finish reason is "${this.reason}"`
  }
}

/** The last attempt of a model call took longer than its `timeout`. */
export class ModelTimeoutError extends Schema.TaggedError<ModelTimeoutError>()("ModelTimeoutError", {
  millis: Schema.Finite
}) {
  override get message(): string {
    return `The model did not finish its reply within ${this.millis} ms`
  }
}

/** The model has given `limit` replies and is not done. Continuing from the checkpoint allows it `limit` more. */
export class TurnLimitError extends Schema.TaggedError<TurnLimitError>()("TurnLimitError", { limit: Schema.Int }) {
  override get message(): string {
    return `The model was not done after ${this.limit} ${this.limit === 1 ? "turn" : "turns"}`
  }
}

/**
 * The model called an unknown tool, or passed bad arguments, in `rounds` replies in a row. Continuing the run gives it
 * another try.
 */
export class BadToolCallsError extends Schema.TaggedError<BadToolCallsError>()("BadToolCallsError", {
  rounds: Schema.Int,
  tool: Schema.String,
  /** The last error message that the model was sent. */
  problem: Schema.String
}) {
  override get message(): string {
    return `The model made a bad tool call in ${this.rounds} replies in a row. ${this.problem}`
  }
}

/** A `trim` or `compact` hook separated a tool call from its result, or returned no messages. */
export class InvalidHistoryError extends Schema.TaggedError<InvalidHistoryError>()("InvalidHistoryError", {
  message: Schema.String
}) {}

/**
 * The system prompt, the tools and the user's latest message do not fit in the `window`, even without the rest of the
 * history. A shorter message may fit.
 */
export class WindowExceededError extends Schema.TaggedError<WindowExceededError>()("WindowExceededError", {
  /** The estimated tokens of the system prompt, the tools and the message. */
  needed: Schema.Int,
  /** The window's tokens. */
  limit: Schema.Int,
  /** The provider's error message, if the prompt was estimated to fit but was refused as too long. */
  refusal: Schema.optionalKey(Schema.String)
}) {
  override get message(): string {
    const needs = `The system prompt, the tools and the latest message take about ${this.needed} tokens`
    return this.refusal === undefined
      ? `${needs}, and the window has ${this.limit}`
      : `${needs}, and the provider refused them as too long: ${this.refusal}`
  }
}
