/**
 * What a client gets. `S` is the public part of the state. `ThreadApi` exports these.
 */
import * as Schema from "effect/Schema"
import type * as Messages from "../agent/Messages.ts"
import type { Breakpoint, Question, Wait } from "../graph/Checkpoint.ts"
import { Guard } from "../threads/internal.ts"
import type * as Thread from "../threads/Thread.ts"

/**
 * A guard stopped the turn, and `reason` is the tag of its error. A guard that `reason` does not list gives the nearest
 * one there, and its own tag in `guard`: a `VisitLimitError` has the reason `GraphRecursionError`.
 * What a model or its provider stops has the reason `SafetyCeilingError`, a `kind`, and a `message` to show to a user.
 */
export class TurnStoppedError extends Schema.TaggedError<TurnStoppedError>()(
  "TurnStoppedError",
  {
    reason: Guard,
    guard: Schema.optionalKey(Schema.String),
    /** `"account"` is a `BudgetExceededError` of an account, and not of the thread's own budget. */
    kind: Schema.optionalKey(
      Schema.Literals(["content-filter", "rate-limit", "context-overflow", "reply-too-long", "account"])
    ),
    message: Schema.String
  },
  { httpApiStatus: 422 }
) {}

/** The request's body is over `maxBodyBytes`. */
export class BodyTooLargeError extends Schema.TaggedError<BodyTooLargeError>()(
  "BodyTooLargeError",
  { maxBytes: Schema.Int },
  { httpApiStatus: 413 }
) {
  override get message(): string {
    return `A body has at most ${this.maxBytes} bytes`
  }
}

/** The types of file that clients can attach. */
export type AttachmentType = "image/png" | "image/jpeg" | "image/gif" | "image/webp" | "application/pdf"

/** The limits on one message's files. */
export interface AttachmentOptions {
  /** All five by default. */
  readonly types?: ReadonlyArray<AttachmentType> | undefined
  /** 4 by default. */
  readonly maxFiles?: number | undefined
  /** 5 MiB by default. */
  readonly maxFileBytes?: number | undefined
}

/** A file that comes with a user's message. */
export interface Attachment {
  readonly mediaType: string
  /** The file itself, as base64 or a `data:` URL. */
  readonly data: string
  readonly fileName?: string | undefined
}

/** The messages that wait for a thread, oldest first, with the fields of their input that clients can read. */
export interface Inbox<out Input> {
  readonly items: ReadonlyArray<{
    readonly id: number
    readonly at: number
    readonly whenBusy: Thread.WhenBusy
    readonly input: Partial<Input>
  }>
  readonly blockedBy?: Thread.InboxContents["blockedBy"]
}

/** What `/ag-ui` takes and sends beyond text, tool calls, state and interrupts. Each is off by default. */
export interface AgUiOptions {
  /** Takes the run's `tools`, for the agents that have `client: true`. */
  readonly tools?: boolean | undefined
  /** Takes the run's `context`, for those agents and for `Messages.clientContext`. */
  readonly context?: boolean | undefined
  /** A conversation that is cut back to a user's message asks for a new reply. It needs the `"edit"` routes. */
  readonly regenerate?: boolean | undefined
  /** Sends the model's reasoning. */
  readonly reasoning?: boolean | undefined
  /** Sends a step for each node. */
  readonly steps?: boolean | undefined
  /** Announces the sub-agents that `showProgress` shows, and marks their events. */
  readonly subagents?: boolean | undefined
}

/** What a thread waits for. */
export interface TaskState<out S> {
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  /** With `showWaits`: the times and signals that it waits for. */
  readonly waits?: ReadonlyArray<Wait>
}

/** Where a thread stands. */
export interface Snapshot<out S> extends Thread.Summary, TaskState<S> {
  readonly checkpointId: number
  readonly step: number
  readonly stoppedBy?: TurnStoppedError | undefined
}

/** One checkpoint of a thread's history. */
export interface Step<out S> extends Omit<Thread.Step<S>, "spent" | "parentId"> {
  readonly parentId?: number | undefined
  /** Older checkpoints are left out to bound the reply. `history` gives them, with this one's id as `before`. */
  readonly olderOmitted?: true
}

/** How a turn ends when it does not fail. */
export type Outcome<S, Output> =
  | { readonly _tag: "Done"; readonly output: Output }
  | ({ readonly _tag: "Paused" } & TaskState<S>)
  | { readonly _tag: "Suspended"; readonly state: S; readonly next: ReadonlyArray<string> }

/** An event of a stream. The last is the outcome. */
export type Event<S, Output, Emitted> =
  | Extract<Thread.Event, { readonly _tag: "NodeStart" | "NodeEnd" }>
  | (Extract<Thread.Event, { readonly _tag: "Emitted" }> & { readonly value: Emitted })
  | ({ readonly _tag: "Committed" } & Step<S>)
  | Outcome<S, Output>

/** How the public state has changed. `applyChanges` applies it. */
export interface Changed<out S> {
  readonly _tag: "Changed"
  readonly checkpointId: number
  /** The checkpoint that it builds on. Without one it replaces all that the client has. */
  readonly base?: number
  /** It is what an unfinished superstep has left. Show it, and apply later changes to the state without it. */
  readonly uncommitted?: true
  /** The fields that have changed. A list has only its items from the position in `from`, which replace those there. */
  readonly values: Partial<S>
  readonly from: Readonly<Record<string, number>>
  /** The fields that no longer have a value. */
  readonly removed: ReadonlyArray<string>
}

/** An event of a stream of changes. The last is the outcome, without the state. */
export type ChangeEvent<S, Emitted> =
  | Extract<Event<S, never, Emitted>, { readonly _tag: "NodeStart" | "NodeEnd" | "Emitted" }>
  | Changed<S>
  | { readonly _tag: "Done" }
  | ({ readonly _tag: "Paused" } & Omit<TaskState<S>, "state">)
  | { readonly _tag: "Suspended"; readonly next: ReadonlyArray<string> }

/** Part of a conversation, oldest message first. */
export interface MessagePage {
  /** How many messages come before these. To get them, send the id of the first message here as `before`. */
  readonly from: number
  readonly messages: Messages.History
}
