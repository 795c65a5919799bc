/**
 * Adds to a thread's log, and sets its head, under one lease.
 */
import type { Clock } from "effect/Clock"
import * as Effect from "effect/Effect"
import { randomId } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Blob, Entry, Head, Lease, Service as Store, Status, StoreError, Wake, Write } from "../../Store.ts"
import { ThreadConflictError } from "../../ThreadError.ts"
import type { Ending } from "../log/ending.ts"
import { type MetaData, printMeta, type TurnData } from "../log/format.ts"
import { report } from "../telemetry.ts"

export type WriteError = StoreError | ThreadConflictError

/** How far a writer has come. After a failed write nobody knows what the log holds, so nothing more is added to it. */
export type Phase =
  /** Nothing has been written. */
  | { readonly _tag: "Leased" }
  /** The first write failed. */
  | { readonly _tag: "NeverOpened"; readonly error: WriteError }
  /** Every write has been stored. */
  | { readonly _tag: "Open" }
  /** A later write failed. */
  | { readonly _tag: "Broken"; readonly error: WriteError }

/** A store that answers at once never lets a timer fire, so the writer pauses after this many writes or milliseconds. */
const WRITES_PER_YIELD = 64
const MILLIS_PER_YIELD = 10

/** When a writer of each store last paused. One pause lets the timers of all fire. */
const pausedAt = new WeakMap<Store, number>()

/** As `seen`, it says that no item of the inbox makes the thread due. */
export const ALL_ITEMS = 2 ** 31 - 1

export class LogWriter {
  readonly lease: Lease
  readonly clock: Clock
  /** The head as it was when the lease was granted. */
  readonly head: Head
  phase: Phase = { _tag: "Leased" }
  /** The highest `seq` given out. */
  last: number
  /** The highest `seq` known to be stored. */
  stored: number
  /** While it is `"releasing"`, a renewal that finds it void has only met this writer's own release. */
  leaseIs: "held" | "releasing" | "gone" = "held"
  private readonly store: Store
  private queued: Array<Entry> = []
  /** What the next write does besides adding entries. */
  private extra: Write | undefined
  private readonly oneAtATime = Unsafe.makeSemaphore(1)
  private readonly startedAt: number
  private writesSinceYield = 0

  constructor(store: Store, clock: Clock, head: Head, owner: string) {
    this.store = store
    this.clock = clock
    this.head = head
    this.lease = { graph: head.graph, id: head.id, epoch: head.epoch, owner }
    this.last = this.stored = head.last
    this.startedAt = Unsafe.now(clock)
  }

  get keepsBlobs(): boolean {
    return this.store.readBlobs !== undefined
  }

  /** The failure of an earlier write, if there was one. */
  get error(): WriteError | undefined {
    return "error" in this.phase ? this.phase.error : undefined
  }

  /** Queues an entry for the next `flush`, under the `seq` after `last`. */
  add(kind: Entry["kind"], data: string, blobs: ReadonlyArray<Blob> = []): void {
    this.queued.push({ seq: ++this.last, kind, data })
    if (blobs.length > 0) this.extra = { ...this.extra, blobs: [...(this.extra?.blobs ?? []), ...blobs] }
  }

  /**
   * A repeated request returns the latest turn's outcome only if it started that turn. So work that follows a request
   * gets an id even if it came without one, and the older request is not mistaken for it.
   */
  addRequest(requestId: string | undefined, before: MetaData | undefined): void {
    if (requestId !== undefined || before?.requested) this.add("request", requestId ?? randomId())
  }

  /** Takes these items out of the inbox with the next write. */
  consume(ids: ReadonlyArray<number> | undefined): void {
    if (ids?.length) this.extra = { ...this.extra, consume: [...(this.extra?.consume ?? []), ...ids] }
  }

  /** The part of a write that says when the thread is due, for a store that keeps that. */
  due(wake: Wake): Pick<Write, "wake"> {
    return this.store.inbox === undefined ? {} : { wake }
  }

  /** A head with this status and `meta`, which also records this lease and that the log reaches `last`. */
  headFor(status: Status, meta: Omit<MetaData, "last" | "epoch">, last = this.last): Write["head"] {
    return { status, meta: printMeta({ ...meta, last, epoch: this.lease.epoch }) }
  }

  /** Stores what is queued. Entries that parallel tasks queue during one write share the next. */
  flush(extra?: Write): Effect.Effect<void, WriteError> {
    if (extra) this.extra = { ...this.extra, ...extra }
    const needed = this.last
    return this.oneAtATime.withPermit(
      Effect.suspend(() => {
        if (this.error) return Effect.fail(this.error)
        if (this.stored >= needed && this.extra === undefined) return Effect.void
        return this.mustLetTimersFire() ? Effect.flatMap(Effect.yieldNow, () => this.writeQueued()) : this.writeQueued()
      })
    )
  }

  /** Stores how the turn ended, and releases the lease. After a failed write, only the head is written. */
  close({ error, status }: Ending, turn: TurnData, { at, group }: Omit<Wake, "seen">): Effect.Effect<void, WriteError> {
    // Whatever the inbox holds makes the thread due, and the next wake finds out whether it can be used.
    const last = { release: true, ...this.due({ at, group, seen: 0 }) }
    return this.error
      ? this.write({ head: this.headFor(status, { ...turn, error }, this.stored), ...last })
      : this.flush({ head: this.headFor(status, { ...turn, error }), ...last })
  }

  /** Writes past the queue, and even after a failure. */
  write(write: Write): Effect.Effect<void, WriteError> {
    return this.fenced(this.store.write(this.lease, write), write.release === true)
  }

  /** Deletes the thread. */
  delete(): Effect.Effect<void, WriteError> {
    return this.fenced(this.store.delete(this.lease), true)
  }

  /** Deletes the thread if the store finds that the conditions hold, and says whether it did. */
  deleteIf(conditions: Parameters<Store["delete"]>[1]): Effect.Effect<boolean, StoreError> {
    this.leaseIs = "releasing"
    return Effect.map(this.store.delete(this.lease, conditions), (result) => {
      if (result === "deleted") this.leaseIs = "gone"
      return result === "deleted"
    })
  }

  /** Fails because another owner has the thread. */
  lose(): Effect.Effect<never, ThreadConflictError> {
    const reported =
      this.leaseIs !== "gone" ? report("lostLease", this.lease, "The lease was lost to another owner") : Effect.void
    this.leaseIs = "gone"
    return Effect.andThen(
      reported,
      Effect.fail(new ThreadConflictError({ thread: this.lease.id, reason: "taken-over" }))
    )
  }

  private fenced(operation: Effect.Effect<string, StoreError>, endsLease: boolean): Effect.Effect<void, WriteError> {
    const mayHaveReleased = this.leaseIs === "releasing"
    if (endsLease && this.leaseIs === "held") this.leaseIs = "releasing"
    return Effect.flatMap(operation, (result) => {
      // A write that failed may have ended the lease all the same, which is no loss to report.
      if (result === "void" && mayHaveReleased) this.leaseIs = "gone"
      if (result === "void") return this.lose()
      if (endsLease) this.leaseIs = "gone"
      return Effect.void
    })
  }

  private mustLetTimersFire(): boolean {
    const now = Unsafe.now(this.clock)
    const since = Math.max(this.startedAt, pausedAt.get(this.store) ?? 0)
    if (++this.writesSinceYield < WRITES_PER_YIELD && now - since < MILLIS_PER_YIELD) return false
    this.writesSinceYield = 0
    pausedAt.set(this.store, now)
    return true
  }

  private writeQueued(): Effect.Effect<void, WriteError> {
    const { last } = this
    const write = this.extra ? { entries: this.queued, ...this.extra } : { entries: this.queued }
    this.queued = []
    this.extra = undefined
    return Effect.matchEffect(this.write(write), {
      onFailure: (error) => {
        this.phase = { _tag: this.phase._tag === "Leased" ? "NeverOpened" : "Broken", error }
        return Effect.fail(error)
      },
      onSuccess: () => {
        this.phase = { _tag: "Open" }
        this.stored = last
        return Effect.void
      }
    })
  }
}
