/**
 * Fires the schedules that are due. A firing is one write, which puts a message in an inbox and advances the schedule if
 * nobody has changed it since it was read. So any number of schedulers may run, and a crash leaves nothing half done.
 * `wake.ts` then starts the message like any other.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { randomId } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Firing } from "../../Scheduling.ts"
import { type Inbox, type Schedules, type StoredSchedule, StoreError } from "../../Store.ts"
import { InboxFullError } from "../../ThreadError.ts"
import { timesOf } from "../cron.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { isMessage, printItem } from "../log/items.ts"
import { contentOf, parseSchedule, type ScheduleData, writeOf } from "../log/schedule.ts"
import { otherMetadata } from "../metadata.ts"
import type { Backend } from "../operations/backend.ts"
import { interruptFor, MOST_ITEMS } from "../operations/inbox.ts"
import { readItems } from "../read/inbox.ts"
import { keyOf } from "../spec.ts"
import { warn } from "../telemetry.ts"
import { awaitWork, keepRunning, REST } from "./loop.ts"

/** How many schedules are read and fired at once. */
const BATCH = 100

/** How long a schedule that cannot be fired is put off, so that it holds up no other. */
const PUT_OFF_MILLIS = 60_000

/** Says how the firing before is unfinished, if it is. */
const overlapOf = Effect.fnUntraced(function* ({ spec, store }: Host, id: string, { sentTo, thread }: ScheduleData) {
  if (sentTo === undefined) return undefined
  const key = keyOf(spec, sentTo)
  // The inbox is read first, because a message leaves it in the write that makes its thread run.
  const items = yield* Effect.catchIf(
    readItems(store, key),
    (error) => error instanceof StoreError && error.reason !== "unavailable",
    () => Effect.undefined
  )
  if (items === undefined) return `The inbox of thread "${sentTo}" has an item that cannot be read`
  const waits = items.some((item) => isMessage(item) && item.schedule === id)
  // A fixed thread may be busy with other work, and the firing can wait behind that.
  if (!waits && thread !== undefined) return undefined
  const status = Option.getOrUndefined(yield* store.head(key))?.status
  const behind = status === undefined || status === "done" ? "" : `, behind a turn that is ${status}`
  if (waits) return `The firing before still waits in the inbox of thread "${sentTo}"${behind}`
  return status === "running" || status === "paused"
    ? `Thread "${sentTo}" of the firing before is still ${status}`
    : undefined
})

const refusalOf = Effect.fnUntraced(function* (
  host: Host,
  id: string,
  data: ScheduleData,
  { at, thread }: Firing,
  now: number
): Effect.fn.Return<Firing["refused"], { readonly message: string }> {
  if (now - at > (data.maxDelay ?? Infinity))
    return { reason: "late", message: `It was ${now - at} ms late, and maxDelay is ${data.maxDelay} ms` }
  // While a release is rolled out, a message for the newer graph waits in the inbox for a process that has that graph.
  const content = data.message.version > host.spec.migrations.length ? undefined : contentOf(host.spec, thread, data)
  if (content && Result.isFailure(content)) {
    const message = `Declare a migration, or set the schedule again, since it does not fit the graph: ${content.failure}`
    return { reason: "mismatch", message }
  }
  const overlap = data.overlap === "skip" ? yield* overlapOf(host, id, data) : undefined
  return overlap === undefined ? undefined : { reason: "overlap", message: overlap }
})

export const fireDueSchedules = Effect.fnUntraced(function* (
  host: Host,
  backend: Backend,
  inbox: Inbox,
  schedules: Schedules
): Effect.fn.Return<never, never, Scope.Scope> {
  const graph = host.spec.name
  const changed = yield* Latch.make()
  yield* schedules.watch(graph, () => Unsafe.open(changed))

  const fire = Effect.fnUntraced(function* (stored: StoredSchedule) {
    const { id, revision } = stored
    const data = yield* parseSchedule(stored)
    const now = yield* Clock.currentTimeMillis
    // The clock may have been set back since the schedule was found to be due.
    const { latest: at, next } = yield* Effect.fromResult(timesOf(data, Math.max(now, data.next), data.next))
    const thread = data.thread ?? `${id}@${new Date(at).toISOString().replace(".000", "")}`

    const refuse = Effect.fnUntraced(function* (refused: NonNullable<Firing["refused"]>) {
      const write = writeOf(id, revision, { ...data, next, last: { at, thread, refused } })
      if (yield* schedules.set(graph, write))
        yield* warn(graph, `A firing of schedule "${id}" was refused. ${refused.message}`)
    })
    const refused = yield* refusalOf(host, id, data, { at, thread }, now)
    if (refused) return yield* refuse(refused)

    const { ifMetadata, message, metadata } = data
    const schedule = writeOf(id, revision, { ...data, next, last: { at, thread }, sentTo: thread })
    const added = yield* inbox.add(
      keyOf(host.spec, thread),
      { data: printItem(message), group: groupOf(message.context) },
      { create: true, limit: MOST_ITEMS, schedule, metadata, ifMetadata }
    )
    if (added === "full")
      return yield* refuse({ reason: "inbox-full", message: new InboxFullError({ thread, limit: MOST_ITEMS }).message })
    // If instead the schedule has changed, the refusal is not stored either.
    if (added === "missing")
      return yield* ifMetadata
        ? refuse({ reason: "other-metadata", message: otherMetadata(thread).message })
        : Effect.void
    if (message.whenBusy === "interrupt")
      yield* Effect.forkScoped(Effect.ignore(interruptFor(host, backend, thread, added.id), { log: "Warn" }))
  })

  const fireOrPutOff = (stored: StoredSchedule) =>
    Effect.catchIf(
      fire(stored),
      (error) => !(error instanceof StoreError && error.isRetryable),
      Effect.fnUntraced(function* ({ message }) {
        const due = (yield* Clock.currentTimeMillis) + PUT_OFF_MILLIS
        if (yield* schedules.set(graph, { ...stored, replaces: stored.revision, revision: randomId(), due }))
          yield* warn(graph, `Schedule "${stored.id}" will be tried again in a minute. ${message}`)
      })
    )

  let tried = new Set<string>()
  const round = Effect.gen(function* () {
    Unsafe.close(changed)
    const { next, schedules: due } = yield* schedules.due({ graph, limit: BATCH })
    const isStuck = due.length > 0 && due.every(({ revision }) => tried.has(revision))
    tried = new Set(isStuck ? [] : due.map(({ revision }) => revision))
    if (isStuck) return yield* Effect.sleep(REST)
    if (due.length > 0) {
      const results = yield* Effect.forEach(due, (one) => Effect.result(fireOrPutOff(one)), { concurrency: BATCH })
      const failed = results.find(Result.isFailure)
      return yield* failed ? warn(graph, `A schedule will be tried again. ${failed.failure.message}`) : Effect.void
    }
    yield* awaitWork(changed, next)
  })

  return yield* keepRunning(round, graph, "The schedules will be read again.")
})
