/**
 * Deletes the threads that have some metadata, whatever they are doing.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import type { Erased } from "../../../graph/internal.ts"
import type { Catalog, Head, Metadata } from "../../Store.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../ThreadError.ts"
import { abilityOf } from "../abilities.ts"
import type { Host } from "../host.ts"
import { damaged } from "../log/envelope.ts"
import { checkMetadata, matches } from "../metadata.ts"
import { POLL } from "../read/watch.ts"
import { keyOf } from "../spec.ts"
import { isBusy, withLease } from "../turn/lease.ts"
import type { Backend } from "./backend.ts"
import { deleteSchedules } from "./schedules.ts"

const PAGE = 100
const AT_ONCE = 16

/** Someone who keeps making threads must not keep the call from ending. */
const MOST_PASSES = 3

/** A dead owner's lease runs out within one. The others allow for turns that keep coming. */
const LEASES_TO_WAIT = 3

/** Says whether it deleted the thread. The id may have passed to another user since it was listed. */
const deleteOne = Effect.fnUntraced(function* (host: Host, backend: Backend, id: string, where: Metadata) {
  const { cache, leaseMillis, spec, store } = host
  // With `create`, a thread that has only messages so far gets a lease too.
  const attempt = withLease(host, id, { create: true }, (writer) =>
    Effect.map(writer.deleteIf({ ifMetadata: where }), (isDeleted) => (cache.remove(id), isDeleted))
  )
  const stillMatches = Effect.map(
    store.head(keyOf(spec, id)),
    Option.exists(({ metadata }) => matches(metadata, where))
  )
  yield* deleteSchedules(host, { thread: id })
  let until: number | undefined
  for (;;) {
    if (yield* Effect.catchIf(attempt, isBusy, () => Effect.succeed(false))) return true
    // If it still has the metadata, another has the lease, or took it over just now.
    if (!(yield* stillMatches)) return false
    if (until !== undefined && (yield* Clock.currentTimeMillis) > until)
      return yield* new ThreadConflictError({
        thread: id,
        reason: "busy",
        detail: "stayed in use, and was not deleted"
      })
    if (until !== undefined) yield* Effect.sleep(POLL)
    yield* Effect.catchIf(
      backend.cancel(id, stillMatches),
      (error) => error instanceof ThreadNotFoundError,
      () => Effect.void
    )
    until ??= (yield* Clock.currentTimeMillis) + LEASES_TO_WAIT * leaseMillis
  }
})

/** Deletes what has these values now, and gives the threads' ids. */
const pass = Effect.fnUntraced(function* (
  host: Host,
  backend: Backend,
  catalog: Catalog,
  where: Metadata
): Effect.fn.Return<ReadonlyArray<string>, unknown> {
  // Schedules go first, or a firing could bring a thread back.
  yield* deleteSchedules(host, { metadata: where })
  const deleted: Array<string> = []
  // One thread that cannot be deleted must not keep the others.
  let left: Erased<never> | undefined
  const leave = (error: unknown) => Effect.sync(() => ((left ??= Effect.fail(error)), false))
  const remove = ({ id, metadata }: Head) =>
    matches(metadata, where)
      ? Effect.catchIf(deleteOne(host, backend, id, where), isBusy, leave)
      : leave(damaged(id, "its metadata differs from the index, so deleteAll left it. Delete it by its id"))
  for (let after: string | undefined; ;) {
    const order = { by: "id", after } as const
    const page: ReadonlyArray<Head> = yield* catalog.find({
      graph: host.spec.name,
      where,
      status: "or none",
      order,
      limit: PAGE
    })
    const gone = yield* Effect.forEach(page, remove, { concurrency: AT_ONCE })
    deleted.push(...page.flatMap(({ id }, index) => (gone[index] ? id : [])))
    if (page.length < PAGE) return left ? yield* left : deleted
    after = page.at(-1)!.id
  }
})

export const deleteAll = Effect.fnUntraced(function* (
  host: Host,
  backend: Backend,
  given: unknown
): Effect.fn.Return<ReadonlyArray<string>, unknown> {
  const catalog = yield* abilityOf(host.store, "catalog", "deleteAll")
  const where = yield* checkMetadata("where", given)
  if (where === undefined)
    return yield* new InvalidInputError({ field: "where", message: "deleteAll needs at least one key in `where`" })

  const deleted = new Set<string>()
  // Until it has stopped, a turn may set a schedule or start a thread for its user.
  for (let passes = 0; passes < MOST_PASSES; passes++) {
    const ids = yield* pass(host, backend, catalog, where)
    if (ids.length === 0) break
    for (const id of ids) deleted.add(id)
  }
  return [...deleted]
})
