/**
 * What is sent to a thread's inbox, and what waits there. `Thread` exports these types.
 */
import type * as Schema from "effect/Schema"

/**
 * What a sent message does if the thread is busy.
 *
 * - `"queue"` starts its own turn once the earlier work is done. It waits behind an open question.
 * - `"steer"` is merged into the running turn before one of the graph's `steerBefore` nodes, and is queued if the turn ends first.
 * - `"interrupt"` cancels the running turn, abandons the pending work, and starts.
 */
export type WhenBusy = "queue" | "steer" | "interrupt"

/** A signal or a message that a thread has not used yet. `at` is when it arrived, in milliseconds since the epoch. */
export type PendingItem<Input = unknown, C = unknown> = { readonly id: number; readonly at: number } & (
  | { readonly _tag: "Signal"; readonly name: string; readonly value: Schema.Json }
  /** `input` and `context` are absent if they no longer fit the graph. */
  | {
      readonly _tag: "Message"
      readonly whenBusy: WhenBusy
      readonly input: Input | undefined
      readonly context: C | undefined
    }
  /**
   * The item is damaged, or a newer release stored it. The thread takes nothing from its inbox until this item is
   * withdrawn or can be read.
   */
  | { readonly _tag: "Unreadable" }
)

/** What waits in a thread's inbox. */
export interface InboxContents<Input = unknown, C = unknown> {
  /** Oldest first. */
  readonly items: ReadonlyArray<PendingItem<Input, C>>
  /**
   * The status of the unfinished work that keeps the messages waiting. If that work has stopped or failed, they wait
   * until somebody calls `continue`.
   */
  readonly blockedBy: "running" | "paused" | "stopped" | "failed" | undefined
}
