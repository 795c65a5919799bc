/**
 * The ways in which an operation on a thread fails, besides those of its graph and its store. `Thread` exports them.
 */
import * as Schema from "effect/Schema"

/** There is no such thread, or it has no such checkpoint. */
export class ThreadNotFoundError extends Schema.TaggedError<ThreadNotFoundError>()("ThreadNotFoundError", {
  thread: Schema.String,
  checkpointId: Schema.optional(Schema.Finite)
}) {
  override get message(): string {
    return this.checkpointId === undefined
      ? `There is no thread "${this.thread}"`
      : `Thread "${this.thread}" has no checkpoint ${this.checkpointId}`
  }
}

const CONFLICTS = {
  busy: "is in use by another caller. Nothing was done",
  "pending-work": "has pending work. Continue or answer it, or pass { abandon: true } to drop it",
  "already-applied": "has applied this request id before, and has moved on since",
  "taken-over": "was taken over by another owner, so this run has stopped writing"
}

/** The thread's current status does not allow the operation. `reason` says why. */
export class ThreadConflictError extends Schema.TaggedError<ThreadConflictError>()("ThreadConflictError", {
  thread: Schema.String,
  reason: Schema.Literals(["busy", "pending-work", "already-applied", "taken-over"]),
  /** A more exact description, for the cases in which `reason` alone would mislead. */
  detail: Schema.optional(Schema.String)
}) {
  override get message(): string {
    return `Thread "${this.thread}" ${this.detail ?? CONFLICTS[this.reason]}`
  }
}

/** The stored thread no longer fits the graph, and no migration covers the difference. It is left as it was. */
export class ThreadMismatchError extends Schema.TaggedError<ThreadMismatchError>()("ThreadMismatchError", {
  thread: Schema.String,
  node: Schema.optional(Schema.String),
  field: Schema.optional(Schema.String),
  message: Schema.String
}) {}

/**
 * Replaces an error that was read from the store or sent by another process, when the `errors` Schema of
 * `Thread.define` cannot decode it. `tag` is the original error's tag or name.
 */
export class RunFailedError extends Schema.TaggedError<RunFailedError>()("RunFailedError", {
  tag: Schema.String,
  message: Schema.String
}) {}

/** The thread's inbox already holds `limit` items, so the new one was not stored. */
export class InboxFullError extends Schema.TaggedError<InboxFullError>()("InboxFullError", {
  thread: Schema.String,
  limit: Schema.Int
}) {
  override get message(): string {
    return `The inbox of thread "${this.thread}" already holds ${this.limit} items. Let the thread go on, or withdraw some`
  }
}
