/**
 * One writer at a time: takes a thread's lease, keeps it alive, and writes under it.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Semaphore from "effect/Semaphore"
import type { Entry, Head, Key, Lease, Service as Store, StoreError, Write } from "../../Store.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../ThreadError.ts"

export type WriteError = StoreError | ThreadConflictError

/** A lease is renewed this many times in its length, so that it outlasts a few slow or failed renewals. */
const RENEWALS = 5

export class LogWriter {
  readonly store: Store
  readonly lease: Lease
  /** The head as it was when the lease was granted. */
  readonly head: Head
  /** The highest `seq` given out. */
  last: number
  /** The highest `seq` known to be stored. */
  stored: number
  /** After a failed write nobody knows what the log holds, so nothing more is added to it. */
  failure: WriteError | undefined
  released = false
  private queued: Array<Entry> = []
  private extra: Write | undefined
  private readonly turn = Semaphore.makeUnsafe(1)

  constructor(store: Store, head: Head, owner: string) {
    this.store = store
    this.head = head
    this.lease = { graph: head.graph, id: head.id, epoch: head.epoch, owner }
    this.last = this.stored = head.last
  }

  /** Queues an entry for the next `flush`, and gives its `seq`. */
  add(kind: Entry["kind"], data: string): number {
    this.queued.push({ seq: ++this.last, kind, data })
    return this.last
  }

  /** Stores what is queued. Entries that parallel tasks queue during one write share the next. */
  flush(extra?: Write): Effect.Effect<void, WriteError> {
    if (extra) this.extra = { ...this.extra, ...extra }
    return this.turn.withPermits(1)(
      Effect.suspend(() => {
        if (this.failure) return Effect.fail(this.failure)
        if (this.queued.length === 0 && this.extra === undefined) return Effect.void
        const { last } = this
        const write = { ...this.extra, entries: this.queued }
        this.queued = []
        this.extra = undefined
        return Effect.matchEffect(this.write(write), {
          onFailure: (error) => Effect.fail((this.failure = error)),
          onSuccess: () => Effect.sync(() => void (this.stored = last))
        })
      })
    )
  }

  /** Writes past the queue, and even after a failure. */
  write(write: Write): Effect.Effect<void, WriteError> {
    return Effect.flatMap(this.store.write(this.lease, write), (result) => {
      if (result === "void") return Effect.fail(this.takenOver())
      this.released ||= write.release === true
      return Effect.void
    })
  }

  takenOver(): ThreadConflictError {
    return new ThreadConflictError({ thread: this.lease.id, reason: "taken-over" })
  }
}

export interface LeaseOptions {
  readonly millis: number
  readonly create?: boolean | undefined
  /** Called when a renewal finds that the run should stop. */
  readonly onStop?: ((why: "cancel-requested" | "void") => void) | undefined
}

/** Holds a thread's lease during `use`. Unless `use` has released it, it is released with the head as it then is. */
export const withLease = <A, E, R>(
  store: Store,
  key: Key,
  { create = false, millis, onStop }: LeaseOptions,
  use: (writer: LogWriter) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | WriteError | ThreadNotFoundError, R> => {
  const acquire = Effect.suspend(() => {
    const owner = crypto.randomUUID()
    return Effect.flatMap(
      store.acquire(key, { owner, millis, create }),
      (head): Effect.Effect<LogWriter, WriteError | ThreadNotFoundError> => {
        if (head === "held") return Effect.fail(new ThreadConflictError({ thread: key.id, reason: "busy" }))
        return head === "missing"
          ? Effect.fail(new ThreadNotFoundError({ thread: key.id }))
          : Effect.succeed(new LogWriter(store, head, owner))
      }
    )
  })

  const keepAlive = (writer: LogWriter): Effect.Effect<never> =>
    Effect.sleep(millis / RENEWALS).pipe(
      Effect.andThen(Effect.exit(Effect.suspend(() => store.renew(writer.lease, millis)))),
      Effect.map(
        (exit) => Exit.isSuccess(exit) && exit.value !== "renewed" && !writer.released && onStop?.(exit.value)
      ),
      Effect.forever
    )

  const release = (writer: LogWriter): Effect.Effect<void> => {
    if (writer.released) return Effect.void
    // A thread whose first input was refused never existed. If this fails, the lease runs out by itself.
    const unborn = writer.head.status === undefined && writer.last === 0
    return Effect.ignore(unborn ? store.delete(writer.lease) : writer.write({ release: true }))
  }

  return Effect.acquireUseRelease(
    acquire,
    (writer) => {
      if (writer.head.status === undefined && !create)
        return Effect.fail<E | ThreadNotFoundError>(new ThreadNotFoundError({ thread: key.id }))
      return Effect.scopedWith((scope) =>
        Effect.andThen(Effect.forkIn(keepAlive(writer), scope, { startImmediately: true }), use(writer))
      )
    },
    release
  )
}
