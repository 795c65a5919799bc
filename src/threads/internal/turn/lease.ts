/**
 * One writer at a time: takes a thread's lease, keeps it alive, and gives it back.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { InvalidInputError } from "../../../graph/GraphError.ts"
import { randomId } from "../../../graph/internal.ts"
import type { Metadata } from "../../Store.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { matches, otherMetadata } from "../metadata.ts"
import { keyOf } from "../spec.ts"
import { report } from "../telemetry.ts"
import { LogWriter, type WriteError } from "./writer.ts"

/** A lease is renewed this many times in its length, so that it outlasts a few slow or failed renewals. */
const RENEWALS = 5

export interface LeaseOptions {
  readonly create?: boolean | undefined
  /** That of a thread which `create` makes. */
  readonly metadata?: Metadata | undefined
  /** The values that the thread must have. */
  readonly ifMetadata?: Metadata | undefined
  /** Called when a renewal finds that a cancellation was requested after the lease was granted. */
  readonly onCancel?: (() => void) | undefined
  /** Called when a renewal finds that another owner has the thread. */
  readonly onLost?: ((error: ThreadConflictError) => void) | undefined
}

export const isBusy = (error: unknown): error is ThreadConflictError =>
  error instanceof ThreadConflictError && error.reason === "busy"

/**
 * Holds a thread's lease during `use`, which can also renew it ahead of time. Unless `use` has released the lease, it is
 * released with the head as it then is.
 */
export const withLease = <A, E, R>(
  { leaseMillis: millis, spec, store }: Host,
  id: string,
  { create = false, ifMetadata, metadata, onCancel, onLost }: LeaseOptions,
  use: (writer: LogWriter, renew: Effect.Effect<void>) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | WriteError | ThreadNotFoundError | InvalidInputError, R> => {
  const acquire = Effect.gen(function* () {
    const owner = randomId()
    const head = yield* store.acquire(keyOf(spec, id), { owner, millis, create, metadata })
    if (head === "held") return yield* new ThreadConflictError({ thread: id, reason: "busy" })
    if (head === "missing") return yield* new ThreadNotFoundError({ thread: id })
    return new LogWriter(store, yield* Clock.Clock, head, owner)
  })

  const renew = (writer: LogWriter): Effect.Effect<void> =>
    Effect.matchEffect(
      Effect.suspend(() => store.renew(writer.lease, millis)),
      {
        onFailure: ({ message }) => report("failedRenewal", writer.lease, `The lease was not renewed. ${message}`),
        onSuccess: (result) => {
          if (result === "cancel-requested" && !writer.head.cancelRequested) onCancel?.()
          if (result !== "void" || writer.leaseIs !== "held") return Effect.void
          return Effect.catch(writer.lose(), (error) => Effect.sync(() => onLost?.(error)))
        }
      }
    )

  // All leases are renewed at the same moments, so that a store can send the renewals together.
  const period = Math.ceil(millis / RENEWALS)
  const nextRenewal = Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.sleep(period - (now % period)))

  // A renewal that hangs on its connection must not hold up the next.
  const keepAlive = (writer: LogWriter): Effect.Effect<never> =>
    nextRenewal.pipe(
      Effect.andThen(Effect.forkChild(renew(writer), { startImmediately: true })),
      Effect.flatMap((renewal) => Effect.timeoutOption(Fiber.await(renewal), period)),
      Effect.forever
    )

  const release = (writer: LogWriter): Effect.Effect<void> => {
    if (writer.leaseIs === "gone") return Effect.void
    // A thread whose first input was refused never existed. If this fails, the lease runs out by itself.
    const neverExisted = writer.head.status === undefined && writer.last === 0
    const { lease } = writer
    const letGo = Effect.suspend(() => store.write(lease, { release: true }))
    if (!neverExisted) return Effect.ignore(letGo)
    return Effect.ignore(
      Effect.flatMap(store.delete(lease, { unlessInbox: true }), (result) => (result === "void" ? letGo : Effect.void))
    )
  }

  return Effect.acquireUseRelease(
    acquire,
    (writer): Effect.Effect<A, E | ThreadNotFoundError | InvalidInputError, R> => {
      if (writer.head.status === undefined && !create) return Effect.fail(new ThreadNotFoundError({ thread: id }))
      // Before the log is read, so that not even an error tells of another user's thread.
      if (!matches(writer.head.metadata, ifMetadata)) return Effect.fail(otherMetadata(id))
      return Effect.scopedWith((scope) =>
        Effect.andThen(Effect.forkIn(keepAlive(writer), scope, { startImmediately: true }), use(writer, renew(writer)))
      )
    },
    release
  )
}
