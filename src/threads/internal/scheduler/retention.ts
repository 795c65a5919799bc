/**
 * Deletes the threads that have been at rest for too long. Each is checked again under its lease, and the store refuses
 * the delete if an item has arrived, so any number of schedulers may do this beside turns and senders.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { InvalidLimitError } from "../../../graph/GraphError.ts"
import type { Erased } from "../../../graph/internal.ts"
import type { RetentionOptions } from "../../Service.ts"
import type { Catalog, Head, RecencyCursor, Status, StoreError } from "../../Store.ts"
import { ThreadNotFoundError } from "../../ThreadError.ts"
import { abilityOf } from "../abilities.ts"
import { type Host, millisOf } from "../host.ts"
import { isSignal } from "../log/items.ts"
import { readItems } from "../read/inbox.ts"
import { warn } from "../telemetry.ts"
import { isBusy, withLease } from "../turn/lease.ts"

const BATCH = 100
const AT_ONCE = 8

const AT_REST = ["done", "failed", "stopped"] as const

/** It looks ten times in `age`, within these bounds. */
const LOOKS = 10
const SHORTEST_PAUSE = 1000
const LONGEST_PAUSE = 3_600_000

const expire = Effect.fnUntraced(function* (host: Host, listed: Head, cutoff: number): Effect.fn.Return<void, unknown> {
  const { cache, store } = host
  // A signal that nothing has received for the whole age must not keep its thread for ever.
  const items = yield* readItems(store, listed)
  if (!items.every((item) => isSignal(item) && item.at < cutoff)) return
  yield* withLease(
    host,
    listed.id,
    {},
    Effect.fnUntraced(function* (writer) {
      const { head } = writer
      if (head.status !== listed.status || head.updatedAt !== listed.updatedAt || head.meta !== listed.meta) return
      if (items.length > 0) yield* writer.write({ consume: items.map(({ id }) => id) })
      if (yield* writer.deleteIf({ unlessInbox: true })) cache.remove(head.id)
    })
  )
})

const willRetry =
  ({ spec }: Host, what: string) =>
  (error: unknown) =>
    warn(spec.name, `Retention will try ${what} again. ${(error as Error).message}`)

const sweep = Effect.fnUntraced(function* (host: Host, catalog: Catalog, status: Status, cutoff: number) {
  const tryOne = (head: Head): Erased<void> =>
    Effect.catch(expire(host, head, cutoff), (error) =>
      isBusy(error) || error instanceof ThreadNotFoundError ? Effect.void : willRetry(host, `"${head.id}"`)(error)
    )
  for (let before: RecencyCursor = { updatedAt: cutoff, id: "" }; ;) {
    const order = { by: "updated", before } as const
    const batch: ReadonlyArray<Head> = yield* catalog.find({
      graph: host.spec.name,
      where: {},
      status,
      order,
      limit: BATCH
    })
    yield* Effect.forEach(batch, tryOne, { concurrency: AT_ONCE, discard: true })
    if (batch.length < BATCH) return
    before = batch.at(-1)!
  }
})

/** Checks the options, and gives the work, which never ends. */
export const makeRetention = Effect.fnUntraced(function* (
  host: Host,
  options: RetentionOptions
): Effect.fn.Return<Effect.Effect<never>, StoreError | InvalidLimitError> {
  const age = yield* millisOf("retention.age", options.age)
  const { statuses = AT_REST } = options
  if (!Array.isArray(statuses) || !statuses.every((status) => AT_REST.includes(status))) {
    const message = `retention.statuses must be a list of some of ${AT_REST.join(", ")}`
    return yield* new InvalidLimitError({ option: "retention.statuses", message })
  }
  const catalog = yield* abilityOf(host.store, "catalog", "Retention")
  return Clock.currentTimeMillis.pipe(
    Effect.flatMap((now) => Effect.forEach(statuses, (status) => sweep(host, catalog, status, now - age))),
    Effect.catch(willRetry(host, "all threads")),
    Effect.andThen(Effect.sleep(Math.min(Math.max(age / LOOKS, SHORTEST_PAUSE), LONGEST_PAUSE))),
    Effect.forever
  )
})
