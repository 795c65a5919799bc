/**
 * The optional part of a store that keeps schedules. `Checkpointer` exports these types.
 */
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Scope from "effect/Scope"

/** A schedule as a store keeps it. */
export interface StoredSchedule {
  /** Unique within the graph. It follows the rules of a `Key`'s parts. */
  readonly id: string
  /**
   * The writer chooses it and never uses it twice, so it also distinguishes a schedule from a deleted one with the same
   * id.
   */
  readonly revision: string
  /** Well-formed text without NUL, of any length. */
  readonly data: string
}

/** One write of a schedule, by compare-and-set. */
export interface ScheduleWrite extends StoredSchedule {
  /** The revision that the schedule must have. If it is absent, the schedule must be missing. */
  readonly replaces: string | undefined
  /** When it is next due, in milliseconds on the `Clock`. */
  readonly due: number
}

/** The operations on schedules. `E` is the store's error. A store that has them also honours `schedule` in `inbox.add`. */
export interface ScheduleOperations<E> {
  readonly get: (graph: string, id: string) => Effect.Effect<Option.Option<StoredSchedule>, E>
  /**
   * Applies the write durably unless the schedule has another revision, and returns whether it did. `tags` are
   * distinct, well-formed strings without NUL, and replace the schedule's tags. If they are absent, its tags stay.
   */
  readonly set: (graph: string, write: ScheduleWrite, tags?: ReadonlyArray<string>) => Effect.Effect<boolean, E>
  /** Deletes the schedule if it has all of `tags`, and says whether it did. */
  readonly delete: (graph: string, id: string, tags: ReadonlyArray<string>) => Effect.Effect<boolean, E>
  /** The schedules that have all of `tags`, in the store's own fixed order of ids, from the one after `after`. */
  readonly list: (options: {
    readonly graph: string
    readonly tags: ReadonlyArray<string>
    readonly after?: string | undefined
    readonly limit: number
  }) => Effect.Effect<ReadonlyArray<StoredSchedule>, E>
  /**
   * Returns up to `limit` schedules that are due, the most overdue first, and the earliest later time at which one will
   * be due. Schedules that are not due must add nothing to its cost.
   */
  readonly due: (options: {
    readonly graph: string
    readonly limit: number
  }) => Effect.Effect<{ readonly schedules: ReadonlyArray<StoredSchedule>; readonly next: number | undefined }, E>
  /**
   * Calls `onChange` for as long as the Scope lasts, within two seconds of a `set` with `tags`, whichever process made
   * it. It may call more often, and must not use the `Clock` to do so.
   */
  readonly watch: (graph: string, onChange: () => void) => Effect.Effect<void, never, Scope.Scope>
}
