/**
 * The schedules that send input to threads by the clock. `Thread` exports these types.
 */
import type * as Duration from "effect/Duration"

/** When a schedule fires, and into which thread. */
export interface ScheduleOptions {
  /** Five fields from the minute to the day of the week, or six with the second first. */
  readonly cron: string
  /** An IANA name such as `"Europe/Berlin"`. UTC by default. */
  readonly timeZone?: string | undefined
  /** The thread that gets every firing. Without it, each firing makes a thread of its own. */
  readonly thread?: string | undefined
  /**
   * With `"skip"`, the default, a firing is skipped if the previous one still waits in an inbox, or if the thread that
   * the previous one created is still running or paused.
   */
  readonly overlap?: "skip" | "allow" | undefined
  /**
   * Skips a firing that is late by more than this. By default, all the missed firings are sent as one, however late.
   */
  readonly maxDelay?: Duration.Input | undefined
}

/** One firing of a schedule. */
export interface Firing {
  /** The time that it was scheduled for, in milliseconds since the epoch. */
  readonly at: number
  /** The thread that it was meant for. */
  readonly thread: string
  /** If the firing was skipped, the reason. */
  readonly refused?:
    | { readonly reason: "overlap" | "late" | "inbox-full" | "mismatch" | "other-metadata"; readonly message: string }
    | undefined
}
