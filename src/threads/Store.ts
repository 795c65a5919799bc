/**
 * What a store of threads must do, and the data that it keeps. `Checkpointer` exports all of it.
 */
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { CatalogOperations, Metadata } from "./Catalog.ts"
import type { InboxOperations, Wake } from "./Inbox.ts"
import type { ScheduleOperations } from "./ScheduleStore.ts"

export type { Metadata, RecencyCursor } from "./Catalog.ts"
export type { InboxItem, Wake } from "./Inbox.ts"
export type { ScheduleWrite, StoredSchedule } from "./ScheduleStore.ts"

/** Names a thread. Both parts are well-formed text without NUL, of at most 255 UTF-16 code units. */
export interface Key {
  readonly graph: string
  readonly id: string
}

/** How a thread's last run stands. `"stopped"` is by a limit, a budget or `cancel`. */
export type Status = "running" | "paused" | "stopped" | "failed" | "done"

/** What a store knows of a thread besides its log. Times are milliseconds on the `Clock`. */
export interface Head extends Key {
  /** Absent until the first write that gives one. Such a thread is not listed. */
  readonly status: Status | undefined
  /** The `meta` of the last write that had a `head`. It starts empty. */
  readonly meta: string
  /** Grows by one with each lease. */
  readonly epoch: number
  /** When the lease runs out. Absent once it is released. */
  readonly leasedUntil: number | undefined
  readonly cancelRequested: boolean
  /** The highest `seq` in the log, or 0. */
  readonly last: number
  /** The time of the last write that gave a status. */
  readonly updatedAt: number
  /** Absent if it is empty. Only a store that has `catalog` keeps it. */
  readonly metadata?: Metadata | undefined
}

/**
 * The right to write to a thread. It stays valid until it is released or another lease is granted, even after it has
 * run out.
 */
export interface Lease extends Key {
  readonly epoch: number
  /** Unique to this lease, so that it stays void if the thread is deleted and its epochs start again. */
  readonly owner: string
}

/** One entry of a thread's log. */
export interface Entry {
  /** Chosen by the writer, and greater than any in the log. */
  readonly seq: number
  /**
   * `full` and `delta` are checkpoints: whole, or as changes to the one before. A `note` is progress within a
   * superstep. A `request` holds a request id, which follows the rules of a `Key`'s parts.
   */
  readonly kind: "full" | "delta" | "note" | "request"
  /** Well-formed text without NUL, of any length. */
  readonly data: string
}

/** A large value, which a thread stores once however many of its entries hold it. */
export interface Blob {
  /** Unique within the thread. It follows the rules of a `Key`'s parts. */
  readonly id: string
  /** Well-formed text without NUL, of any length. */
  readonly data: string
}

/** One atomic write. */
export interface Write {
  readonly entries?: ReadonlyArray<Entry> | undefined
  readonly head?: { readonly status: Status; readonly meta: string } | undefined
  /** Ends the lease, and clears `cancelRequested` if `head` is given. */
  readonly release?: boolean | undefined
  /** Deletes the notes below this `seq`. */
  readonly dropNotesBefore?: number | undefined
  /** Deletes the checkpoints and notes below this entry, and replaces the one with its `seq` by it. Requests stay. */
  readonly truncateAt?: Entry | undefined
  /** New blobs. Only a store that has `readBlobs` gets any. */
  readonly blobs?: ReadonlyArray<Blob> | undefined
  /** Deletes every blob of the thread but these. Only a store that has `readBlobs` gets this. */
  readonly keepBlobs?: ReadonlyArray<string> | undefined
  /** Removes these items from the inbox. Only a store that has `inbox` gets this. */
  readonly consume?: ReadonlyArray<number> | undefined
  /** Sets when the thread is next due, after `consume`. Only a store that has `inbox` gets this. */
  readonly wake?: Wake | undefined
}

/** The store could not be reached, refused the operation, or holds something that it should not. */
export class StoreError extends Schema.TaggedError<StoreError>()("StoreError", {
  /** `"unavailable"` may pass by itself. `"newer-format"` needs a newer release of this library. */
  reason: Schema.Literals(["unavailable", "damaged", "newer-format"]),
  message: Schema.String,
  /** The store is reachable and will always refuse this operation, such as text that its encoding cannot hold. */
  permanent: Schema.optional(Schema.Boolean),
  cause: Schema.optional(Schema.Defect())
}) {
  /** Whether trying again later may succeed. */
  get isRetryable(): boolean {
    return this.reason === "unavailable" && this.permanent !== true
  }
}

/**
 * Small named strings that belong to no thread, and are changed by compare-and-set. Accounts are kept in them. Names
 * follow the rules of a `Key`'s parts.
 */
export interface Records {
  /** `version` starts at 1, and grows by one with each `set`. */
  readonly get: (
    kind: string,
    name: string
  ) => Effect.Effect<Option.Option<{ readonly version: number; readonly data: string }>, StoreError>
  /** Stores `data` durably if the record still has `version`, which is 0 for one that is missing, and says whether it did. */
  readonly set: (kind: string, name: string, version: number, data: string) => Effect.Effect<boolean, StoreError>
}

/** A store's inboxes. */
export interface Inbox extends InboxOperations<Key, Lease, StoreError> {}

/** A store's schedules. */
export interface Schedules extends ScheduleOperations<StoreError> {}

/** A store's metadata, and its ways of finding threads. */
export interface Catalog extends CatalogOperations<Key, Head, Status, StoreError> {}

/**
 * The operations of a store. A lease is void once it has been released or replaced. An operation that is given a void
 * lease changes nothing, and returns `"void"`.
 */
export interface Service {
  /**
   * Grants a lease for `millis`, unless one that has not run out is held. The head is the one after the grant. A missing
   * thread is made if `create` is set. Only a store that has `catalog` gets `metadata`, and `Catalog.ts` has its rules.
   */
  readonly acquire: (
    key: Key,
    options: {
      readonly owner: string
      readonly millis: number
      readonly create: boolean
      readonly metadata?: Metadata | undefined
    }
  ) => Effect.Effect<Head | "held" | "missing", StoreError>
  /** Makes the lease run out `millis` from now. */
  readonly renew: (lease: Lease, millis: number) => Effect.Effect<"renewed" | "cancel-requested" | "void", StoreError>
  /** Applies all of a write or none of it, durably. */
  readonly write: (lease: Lease, write: Write) => Effect.Effect<"written" | "void", StoreError>
  /**
   * Deletes the thread and everything that belongs to it. It deletes nothing and returns `"void"` if `unlessInbox` is
   * set and the inbox holds an item, or if the thread lacks the values of `ifMetadata`. Only a store that has `catalog`
   * is given `ifMetadata`.
   */
  readonly delete: (
    lease: Lease,
    options?: { readonly unlessInbox?: boolean | undefined; readonly ifMetadata?: Metadata | undefined }
  ) => Effect.Effect<"deleted" | "void", StoreError>
  /** Sets `cancelRequested` on a thread whose status is `"running"`, and whose epoch is `epoch` if that is given. */
  readonly requestCancel: (key: Key, epoch?: number) => Effect.Effect<void, StoreError>

  readonly head: (key: Key) => Effect.Effect<Option.Option<Head>, StoreError>
  /**
   * One consistent read of the log, in order: from the last `full` entry at or below `from` (else from the log's start)
   * up to `to`. Both default to the log's end.
   */
  readonly read: (
    key: Key,
    range?: { readonly from?: number | undefined; readonly to?: number | undefined }
  ) => Effect.Effect<ReadonlyArray<Entry>, StoreError>
  /**
   * Reads the thread's blobs that have these ids, in any order. Blobs are deleted with their thread. If a store lacks
   * this member, large values are kept inside its entries, and repeated in each `full` one.
   */
  readonly readBlobs?:
    | ((key: Key, ids: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<Blob>, StoreError>)
    | undefined
  /** Says whether a request id is in the log, and whether another request came after it. */
  readonly findRequest: (key: Key, requestId: string) => Effect.Effect<"latest" | "earlier" | "missing", StoreError>
  /** A graph's threads in the store's own fixed order of ids, from the one after `after`. */
  readonly list: (options: {
    readonly graph: string
    readonly status?: Status | undefined
    readonly after?: string | undefined
    readonly limit: number
  }) => Effect.Effect<ReadonlyArray<Head>, StoreError>

  /** Needed for signals, sent messages and the scheduler. */
  readonly inbox?: Inbox | undefined
  /** Needed for metadata, for listing by it or by recency, and for retention. */
  readonly catalog?: Catalog | undefined
  /** Needed for accounts. */
  readonly records?: Records | undefined
  /** Needed for schedules, together with `inbox`. */
  readonly schedules?: Schedules | undefined

  /** Keeps the latest description of a graph, so that tools can show its threads without its code. */
  readonly describe: (graph: string, description: string) => Effect.Effect<void, StoreError>
  /** The descriptions, by graph. */
  readonly descriptions: Effect.Effect<ReadonlyMap<string, string>, StoreError>
}
