/**
 * The operations that change a thread, as plain data, so that those of many threads can share a transaction.
 */
import type * as Effect from "effect/Effect"
import type { SqlError } from "effect/sql/SqlError"
import type {
  Blob,
  Entry,
  InboxItem,
  Key,
  Lease,
  Metadata,
  ScheduleWrite,
  Status,
  Wake,
  Write
} from "../../threads/Checkpointer.ts"
import { END_OF_TIME, type HeadRow } from "./heads.ts"

export interface Acquire extends Key {
  readonly op: "acquire"
  readonly owner: string
  readonly now: number
  readonly until: number
  readonly create: boolean
  readonly metadata: Metadata | undefined
}

export interface Renew extends Lease {
  readonly op: "renew"
  readonly until: number
}

/** A `Write`, sorted by table. A part that has nothing to do is absent, and the parts apply in this order. */
export interface Append extends Lease {
  readonly op: "write"
  readonly log: ReadonlyArray<Entry> | undefined
  readonly notes: ReadonlyArray<Entry> | undefined
  readonly dropNotesBefore: number | undefined
  readonly truncateAt: Entry | undefined
  readonly blobs: ReadonlyArray<Blob> | undefined
  readonly keepBlobs: ReadonlyArray<string> | undefined
  readonly consume: ReadonlyArray<number> | undefined
  readonly wake: (Wake & { readonly now: number }) | undefined
  readonly head: { readonly status: Status; readonly meta: string; readonly updated: number } | undefined
  readonly release: true | undefined
}

export interface Delete extends Lease {
  readonly op: "delete"
  readonly unlessInbox: boolean | undefined
  readonly ifMetadata: Metadata | undefined
}

export interface Add extends Key {
  readonly op: "add"
  readonly now: number
  readonly data: string
  readonly group: string
  readonly request: { readonly id: string; readonly fingerprint: string } | undefined
  readonly create: boolean
  readonly limit: number
  readonly schedule: ScheduleWrite | undefined
  readonly metadata: Metadata | undefined
  readonly ifMetadata: Metadata | undefined
}

/** Sets keys of a thread's metadata, and removes those that are null. */
export interface Label extends Key {
  readonly op: "label"
  readonly metadata: Readonly<Record<string, string | null>>
  readonly limit: number
  readonly ifMetadata: Metadata | undefined
}

export interface Added {
  readonly id: number
  readonly fingerprint: string | null
}

export interface Claim extends Lease {
  readonly op: "claim"
  readonly item: number
}

export interface Withdraw extends Key {
  readonly op: "withdraw"
  readonly now: number
  readonly item: number
  readonly ifMetadata: Metadata | undefined
}

/** It changes nothing. It travels with the changes because an agent asks it before every model call. */
export interface ListItems extends Key {
  readonly op: "items"
}

/** It changes nothing either. Every turn with a request id asks it, and on a cluster every turn has one. */
export interface FindRequest extends Key {
  readonly op: "request"
  /** The request's id. */
  readonly data: string
}

export type Change = Acquire | Renew | Append | Delete | Add | Claim | Withdraw | ListItems | FindRequest | Label

/** What the database answers to each kind of change. */
export interface Answers {
  readonly acquire: HeadRow | "held" | "missing"
  readonly renew: "renewed" | "cancel-requested" | "void"
  /** `"waits"` is a write that has left the thread with a wake time and without a lease. */
  readonly write: "written" | "waits" | "void"
  readonly delete: "deleted" | "void"
  readonly add: Added | "full" | "missing"
  readonly label: Metadata | "full" | "missing"
  readonly claim: "claimed" | "void"
  readonly withdraw: "withdrawn" | "missing"
  readonly items: ReadonlyArray<InboxItem>
  readonly request: "latest" | "earlier" | "missing"
}

export type Answer = Answers[Change["op"]]

/** How one database applies changes. */
export interface Database {
  /** How many groups may be on their way at once. */
  readonly concurrency: number
  /** The most changes in one group. */
  readonly groupSize: number
  /** Whether a change is quicker alone than in a group. */
  readonly goesAlone: (change: Change) => boolean
  /** Applies one change in a transaction of its own. */
  readonly applyOne: (change: Change) => Effect.Effect<Answer, SqlError>
  /** Applies changes in one transaction. One that is answered with `null` was left out, and is to be sent alone. */
  readonly applyAll: (changes: ReadonlyArray<Change>) => Effect.Effect<ReadonlyArray<Answer | null>, SqlError>
  /** Whether a group that failed with this error stored nothing, and one of its changes may be to blame. */
  readonly isRefusal: (error: SqlError) => boolean
}

const unlessEmpty = <A>(items: ReadonlyArray<A> | undefined) => (items?.length ? items : undefined)

const isNote = ({ kind }: Entry): boolean => kind === "note"
const isLogEntry = (entry: Entry): boolean => !isNote(entry)

/** The entries of a write are mostly of one table, and then need no copy. */
const entriesWhere = (entries: ReadonlyArray<Entry> | undefined, belongs: (entry: Entry) => boolean) =>
  entries?.some(belongs) ? (entries.every(belongs) ? entries : entries.filter(belongs)) : undefined

export const appendOf = ({ epoch, graph, id, owner }: Lease, write: Write, now: number): Append => ({
  op: "write",
  graph,
  id,
  epoch,
  owner,
  log: entriesWhere(write.entries, isLogEntry),
  notes: entriesWhere(write.entries, isNote),
  dropNotesBefore: Math.max(write.dropNotesBefore ?? 0, write.truncateAt?.seq ?? 0) || undefined,
  truncateAt: write.truncateAt,
  // PostgreSQL refuses a statement that writes one row twice.
  blobs: unlessEmpty(write.blobs && [...new Map(write.blobs.map((blob) => [blob.id, blob])).values()]),
  keepBlobs: write.keepBlobs,
  consume: unlessEmpty(write.consume),
  // A later time would be read as a garbled one.
  wake: write.wake && { ...write.wake, at: write.wake.at && Math.min(write.wake.at, END_OF_TIME), now },
  head: write.head && { status: write.head.status, meta: write.head.meta, updated: now },
  release: write.release || undefined
})

/** Most writes only add entries, and each database has a quicker way to store those. */
export const onlyAddsEntries = (change: Change): boolean =>
  change.op === "write" &&
  !(change.head || change.wake || change.release || change.consume || change.blobs) &&
  !(change.dropNotesBefore || change.truncateAt || change.keepBlobs)

/** The entry of a write that does nothing but add one. */
export const onlyEntryOf = (change: Append): Entry | undefined => {
  const { log, notes } = change
  return (log?.length ?? 0) + (notes?.length ?? 0) === 1 && onlyAddsEntries(change) ? (log ?? notes)![0] : undefined
}

const lengthOf = (rows: ReadonlyArray<{ readonly data: string }> = []): number =>
  rows.reduce((sum, { data }) => sum + data.length, 0)

/** How many characters of unbounded text a change carries. */
export const sizeOf = (change: Change): number =>
  change.op === "write"
    ? lengthOf(change.log) +
      lengthOf(change.notes) +
      lengthOf(change.blobs) +
      (change.truncateAt?.data.length ?? 0) +
      (change.head?.meta.length ?? 0)
    : change.op === "add"
      ? change.data.length + (change.schedule?.data.length ?? 0)
      : 0
