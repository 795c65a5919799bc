/**
 * Makes sure that what was authorized is done to the thread that the `Authorization` was asked about. An id can be taken,
 * or deleted and taken again, in between.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import { Forbidden, type Unauthorized } from "effect/http-api/HttpApiError"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Checkpoint from "../../graph/Checkpoint.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import { otherMetadata } from "../../threads/internal.ts"
import type { Metadata, ReadError } from "../../threads/Thread.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../threads/ThreadError.ts"
import { hostOf, type Server } from "./server.ts"

/** How often a request is authorized while its thread's metadata keeps changing. */
const ATTEMPTS = 3

/** A thread as it was when the request was authorized. */
export interface Seen {
  readonly id: string
  /** Absent if there was no such thread. */
  readonly metadata: Metadata | undefined
  /** What the thread must still have. */
  readonly ifMetadata: Metadata | undefined
}

export const demand = (
  decision: Effect.Effect<boolean, Unauthorized, HttpServerRequest>
): Effect.Effect<void, Unauthorized | Forbidden, HttpServerRequest> =>
  Effect.flatMap(decision, (allowed) => (allowed ? Effect.void : Effect.fail(new Forbidden())))

/** The same error from a node's own work is no reason to take the turn again. */
const isAnotherThread = <E>(cause: Cause.Cause<E>): boolean => {
  const error = Cause.squash(cause)
  return (
    error instanceof InvalidInputError && error.field === "ifMetadata" && Option.isNone(Checkpoint.fromCause(cause))
  )
}

/** Absent if none of the keys is kept. */
export const pick = (metadata: Metadata | undefined, keeps: (key: string) => boolean): Metadata | undefined => {
  const kept = Record.filter(metadata ?? {}, (_, key) => keeps(key))
  return Record.isEmptyRecord(kept) ? undefined : kept
}

/** A key that a thread has gained counts too, since it may give the thread an owner. */
export const isSame = (before: Seen, now: Seen): boolean =>
  (before.metadata === undefined) === (now.metadata === undefined) && Equal.equals(before.ifMetadata, now.ifMetadata)

export const makeAccess = ({ offered, threads }: Server) => {
  const hasMetadata = hostOf(threads)?.store.catalog !== undefined

  // A bad id is refused by the operation, once the caller has been allowed it.
  const metadataOf = (id: string): Effect.Effect<Metadata | undefined, ReadError> =>
    hasMetadata
      ? Effect.catchIf(
          threads.metadata(id),
          (error) => error instanceof ThreadNotFoundError || error instanceof InvalidInputError,
          () => Effect.undefined
        )
      : Effect.succeed({})

  const look = (id: string): Effect.Effect<Seen, ReadError> =>
    Effect.map(metadataOf(id), (metadata) => ({
      id,
      metadata,
      ifMetadata: pick(metadata, (key) => !offered.writableKeys.includes(key))
    }))

  /** Runs `act`, which authorizes and then acts on condition. If the thread has changed hands, all of it starts again. */
  const onThread = <A, E, R>(
    id: string,
    act: (seen: Seen) => Effect.Effect<A, E, R>,
    attempt = 1
  ): Effect.Effect<A, E | ReadError | ThreadConflictError, R> =>
    look(id).pipe(
      Effect.flatMap(act),
      Effect.catchCauseIf(isAnotherThread, (): Effect.Effect<A, E | ReadError | ThreadConflictError, R> =>
        attempt < ATTEMPTS
          ? onThread(id, act, attempt + 1)
          : Effect.fail(new ThreadConflictError({ thread: id, reason: "busy", detail: "keeps changing hands" }))
      )
    )

  /** What was allowed for a free id must not be done to a thread that has been made since. */
  const mustExist = ({ id, metadata }: Seen): Effect.Effect<void, ReadError> =>
    metadata === undefined ? Effect.andThen(threads.metadata(id), Effect.fail(otherMetadata(id))) : Effect.void

  /**
   * Fails unless the thread is still the same. It goes after a read, before anything is shown. It also goes before a
   * write, because `ifMetadata` cannot demand that a thread has no owner.
   */
  const confirm = (seen: Seen): Effect.Effect<void, ReadError> =>
    Effect.flatMap(look(seen.id), (now) => (isSame(seen, now) ? Effect.void : Effect.fail(otherMetadata(seen.id))))

  return { look, onThread, mustExist, confirm }
}
