/**
 * What a client gets. `S` is the public part of the state. `ThreadApi` exports these.
 */
import * as Schema from "effect/Schema"
import type { Breakpoint, Question } from "../graph/Checkpoint.ts"
import { Guard } from "../threads/internal.ts"
import type * as Thread from "../threads/Thread.ts"

/**
 * A guard stopped the turn, and `reason` is the tag of its error. A guard that `reason` does not list gives the nearest
 * one there, and its own tag in `guard`: a `VisitLimitError` has the reason `GraphRecursionError`.
 */
export class TurnStoppedError extends Schema.TaggedError<TurnStoppedError>()(
  "TurnStoppedError",
  {
    reason: Guard,
    guard: Schema.optionalKey(Schema.String),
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

/** What a thread waits for. */
export interface TaskState<out S> {
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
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
