/**
 * The optional part of a store that keeps an inbox for each thread, and the time at which the thread is next due.
 * Signals, sent messages and the scheduler need it. `Checkpointer` exports these types.
 */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Metadata } from "./Catalog.ts"
import type { ScheduleWrite } from "./ScheduleStore.ts"

/** A signal or a message that a thread has not used yet. */
export interface InboxItem {
  /** Grows with each item of the thread, in the order in which they were stored. */
  readonly id: number
  /** When it was stored, in milliseconds on the `Clock`. */
  readonly at: number
  /** Well-formed text without NUL, of any length. */
  readonly data: string
}

/** The part of a write that sets when its thread is next due. */
export interface Wake {
  /** Absent if the thread waits for no time. */
  readonly at: number | undefined
  /**
   * The highest item id that the writer has seen. If the inbox holds an item with a higher id, even one that is added
   * at the same moment, the thread is due now instead of at `at`.
   */
  readonly seen: number
  /**
   * The threads of one group share one quota of the scheduler's concurrency. It is empty, or follows the rules of a
   * `Key`'s parts.
   */
  readonly group: string
}

/** The operations on inboxes. `Key`, `Lease` and `E` are those of the store. */
export interface InboxOperations<Key, Lease, E> {
  /**
   * Stores an item without a lease, and makes the thread due now. With `create`, a missing thread is created, without a
   * status and in the item's `group`. Without `create`, the result is `"missing"` for a thread that does not exist or
   * has no status yet.
   *
   * A `request` is remembered until the thread is deleted. If its id is known, nothing is stored and the first call's
   * result is returned again, even if the inbox is now full.
   *
   * Only a store that has `schedules` gets a `schedule`, which is a write to an existing one of the same graph. The item
   * and that write are stored together or not at all. If the schedule is gone or has another revision, the result is
   * `"missing"`, and no thread is made.
   *
   * Only a store that has `catalog` gets `metadata` and `ifMetadata`. If the thread would not have the values of
   * `ifMetadata`, nothing changes and it is `"missing"`, even for a known request.
   */
  readonly add: (
    key: Key,
    item: {
      readonly data: string
      readonly group: string
      readonly request?: { readonly id: string; readonly fingerprint: string } | undefined
    },
    options: {
      readonly create: boolean
      readonly limit: number
      readonly schedule?: ScheduleWrite | undefined
      readonly metadata?: Metadata | undefined
      readonly ifMetadata?: Metadata | undefined
    }
  ) => Effect.Effect<{ readonly id: number; readonly fingerprint: string | undefined } | "full" | "missing", E>
  /** The items that are neither consumed nor withdrawn, in order. */
  readonly items: (key: Key) => Effect.Effect<ReadonlyArray<InboxItem>, E>
  /** Keeps an item from being withdrawn until this lease is released or replaced. False if it or the lease is gone. */
  readonly claim: (lease: Lease, id: number) => Effect.Effect<boolean, E>
  /** Removes an item and makes the thread due now, unless it is gone or claimed, or the thread lacks the values of `ifMetadata`. */
  readonly withdraw: (key: Key, id: number, ifMetadata?: Metadata) => Effect.Effect<boolean, E>
  /**
   * Returns up to `limit` threads that are due and whose lease is free, the most overdue first. It leaves out the
   * groups in `except`. A running thread without a wake time is always due. `next` is the earliest later time at which
   * a thread will be due and free. It may be absent or too late if `watch` will report that time anyway.
   *
   * `from` saves a store from reading a long backlog of the excepted groups again: the store may leave out the threads
   * whose wake time is before it. A store that does so returns each thread's wake time as `at`.
   */
  readonly due: (options: {
    readonly graph: string
    readonly limit: number
    readonly except: ReadonlyArray<string>
    readonly from?: number | undefined
  }) => Effect.Effect<
    {
      readonly threads: ReadonlyArray<{ readonly id: string; readonly group: string; readonly at?: number | undefined }>
      readonly next: number | undefined
    },
    E
  >
  /**
   * Calls `onChange` for as long as the Scope lasts, within half a second of any change that may make one of the graph's
   * threads due sooner, whichever process made it. It may call more often. It must not use the `Clock` to do so, or a
   * test that skips three days would poll for all of them.
   */
  readonly watch: (graph: string, onChange: () => void) => Effect.Effect<void, never, Scope.Scope>
}
