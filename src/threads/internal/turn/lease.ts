/**
 * One writer at a time: takes a thread's lease, keeps it alive, and gives it back.
 */
import { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { InvalidInputError } from "../../../graph/GraphError.ts"
import { randomId } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import { type Metadata, StoreError } from "../../Store.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { matches, otherMetadata } from "../metadata.ts"
import { keyOf } from "../spec.ts"
import { report } from "../telemetry.ts"
import { LogWriter, type WriteError } from "./writer.ts"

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

const renewalOf = (
  { leaseMillis, store }: Host,
  writer: LogWriter,
  { onCancel, onLost }: LeaseOptions
): Effect.Effect<void> =>
  Effect.suspend(() =>
    Effect.matchEffect(store.renew(writer.lease, leaseMillis), {
      onFailure: ({ message }) => report("failedRenewal", writer.lease, `The lease was not renewed. ${message}`),
      onSuccess: (result) => {
        if (result === "cancel-requested" && !writer.head.cancelRequested) onCancel?.()
        if (result !== "void" || writer.leaseIs !== "held") return Effect.void
        return Effect.catch(writer.lose(), (error) => Effect.sync(() => onLost?.(error)))
      }
    })
  )

const acquire = Effect.fnUntraced(function* (host: Host, id: string, options: LeaseOptions) {
  const { keepAlive, leaseMillis: millis, spec, store } = host
  const { create = false, metadata } = options
  const owner = randomId()
  const head = yield* store.acquire(keyOf(spec, id), { owner, millis, create, metadata })
  if (head === "held") return yield* new ThreadConflictError({ thread: id, reason: "busy" })
  if (head === "missing") return yield* new ThreadNotFoundError({ thread: id })
  const { context } = Unsafe.currentFiber()
  const writer = new LogWriter(store, Context.get(context, Clock), head, owner)
  const renew = renewalOf(host, writer, options)
  return { writer, renew, stopRenewing: keepAlive(writer.clock, context, renew) }
})

const release = ({ store }: Host, writer: LogWriter): Effect.Effect<void> => {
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

const isDamage = (error: unknown): boolean => error instanceof StoreError && error.reason === "damaged"

/** A log that another owner has deleted or pruned meanwhile no longer fits the head, and only looks damaged. */
const unlessLost = <E>(
  writer: LogWriter,
  renew: Effect.Effect<void>,
  damage: E
): Effect.Effect<never, E | WriteError> =>
  writer.leaseIs === "held"
    ? Effect.flatMap(renew, (): Effect.Effect<never, E | WriteError> =>
        writer.leaseIs === "gone" ? writer.lose() : Effect.fail(damage)
      )
    : Effect.fail(damage)

/**
 * Holds a thread's lease during `use`, which can also renew it ahead of time. Unless `use` has released the lease, it is
 * released with the head as it then is.
 */
export const withLease = <A, E, R>(
  host: Host,
  id: string,
  options: LeaseOptions,
  use: (writer: LogWriter, renew: Effect.Effect<void>) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | WriteError | ThreadNotFoundError | InvalidInputError, R> =>
  Effect.acquireUseRelease(
    acquire(host, id, options),
    ({ renew, writer }): Effect.Effect<A, E | WriteError | ThreadNotFoundError | InvalidInputError, R> => {
      const { metadata, status } = writer.head
      if (status === undefined && !options.create) return Effect.fail(new ThreadNotFoundError({ thread: id }))
      // Before the log is read, so that not even an error tells of another user's thread.
      if (!matches(metadata, options.ifMetadata)) return Effect.fail(otherMetadata(id))
      return Effect.catchIf(use(writer, renew), isDamage, (damage) => unlessLost(writer, renew, damage))
    },
    ({ stopRenewing, writer }) => Effect.flatMap(stopRenewing, () => release(host, writer))
  )
