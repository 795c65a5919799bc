/**
 * The operations on a graph's schedules. `scheduler/fire.ts` fires them.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { ScheduleOptions } from "../../Scheduling.ts"
import type { ScheduleState, SendOptions } from "../../Service.ts"
import { type Metadata, type StoredSchedule, StoreError } from "../../Store.ts"
import { timesOf } from "../cron.ts"
import { abilityOf } from "../abilities.ts"
import { type Host, millisOf } from "../host.ts"
import { contentOf, parseSchedule, type ScheduleData, writeOf } from "../log/schedule.ts"
import { checkLabels, checkMetadata, matches } from "../metadata.ts"
import { checkId } from "../read/head.ts"
import { keyOf } from "../spec.ts"
import { warn } from "../telemetry.ts"
import { encodeMessage } from "./inbox.ts"

/** The id of a firing's thread is the schedule's with a time added, and must still be a valid one. */
const LONGEST_ID = 200

/** How often a schedule is set while others keep changing it first. */
const MOST_TRIES = 100

const PAGE = 100

const checkScheduleId = (id: string): Effect.Effect<void, InvalidInputError> =>
  typeof id === "string" && id.length > LONGEST_ID
    ? Effect.fail(
        new InvalidInputError({ field: "schedule id", message: `A schedule id has at most ${LONGEST_ID} characters` })
      )
    : checkId("schedule id", id)

interface Tagged {
  readonly thread?: string | undefined
  readonly metadata?: Metadata | undefined
}

/** The tags under which the store finds a schedule. */
const tagsOf = ({ metadata = {}, thread }: Tagged): ReadonlyArray<string> =>
  [...(thread === undefined ? [] : [[thread]]), ...Object.entries(metadata)].map((parts) => JSON.stringify(parts))

/** Deletes the schedules that have this thread or this metadata. It reads none of them, so damaged ones go too. */
export const deleteSchedules = Effect.fnUntraced(function* ({ spec, store: { schedules } }: Host, which: Tagged) {
  if (schedules === undefined) return
  const [graph, tags] = [spec.name, tagsOf(which)]
  for (let after: string | undefined; ;) {
    const page: ReadonlyArray<StoredSchedule> = yield* schedules.list({ graph, tags, after, limit: PAGE })
    yield* Effect.forEach(page, ({ id }) => schedules.delete(graph, id, tags), { discard: true })
    if (page.length < PAGE) return
    after = page.at(-1)!.id
  }
})

const checkThread = (thread: string | undefined) => (thread === undefined ? Effect.void : checkId("thread id", thread))

export const makeScheduleOperations = ({ spec, store }: Host) => {
  const graph = spec.name
  const ability = Effect.tap(abilityOf(store, "schedules", "A schedule"), abilityOf(store, "inbox", "A schedule"))

  const stateOf = (id: string, data: ScheduleData): ScheduleState => {
    const { cron, ifMetadata, last, maxDelay, message, metadata, next, overlap, thread, timeZone } = data
    const { context, input } = Result.getOrUndefined(contentOf(spec, id, data)) ?? {}
    const { limits, whenBusy } = message
    const budget = limits.budget && Record.map(limits.budget, Unsafe.toNumber)
    const sent = { input, context, whenBusy, ...limits, budget, metadata, ifMetadata }
    return { id, cron, timeZone, thread, overlap, maxDelay, ...sent, next, last }
  }
  const read = (stored: StoredSchedule) => Effect.map(parseSchedule(stored), (data) => stateOf(stored.id, data))

  const set = Effect.fnUntraced(function* (
    id: string,
    input: unknown,
    options: ScheduleOptions & SendOptions & { readonly context?: unknown }
  ): Effect.fn.Return<ScheduleState, unknown> {
    const schedules = yield* ability
    const { cron, overlap = "skip", thread, timeZone = "UTC" } = { ...options }
    yield* Effect.andThen(checkScheduleId(id), checkThread(thread))
    if (overlap !== "skip" && overlap !== "allow")
      return yield* new InvalidInputError({ field: "overlap", message: "overlap must be one of skip, allow" })
    const nextAfter = (time: number) =>
      Effect.map(Effect.fromResult(timesOf({ cron, timeZone }, time)), ({ next }) => next)
    const first = yield* nextAfter(yield* Clock.currentTimeMillis)
    const maxDelay = options.maxDelay === undefined ? undefined : yield* millisOf("maxDelay", options.maxDelay)
    const message = { ...(yield* encodeMessage(spec, input, options)), schedule: id }
    const { ifMetadata, metadata: given } = yield* checkLabels(store, options)
    // A firing makes a deleted thread again. Without its owner's metadata, `deleteAll` would miss it and the schedule.
    const head =
      given || thread === undefined ? undefined : Option.getOrUndefined(yield* store.head(keyOf(spec, thread)))

    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const stored = Option.getOrUndefined(yield* schedules.get(graph, id))
      // Setting a damaged schedule is the way to mend it.
      const old =
        stored &&
        (yield* Effect.catchIf(
          parseSchedule(stored),
          ({ reason }) => reason === "damaged",
          () => Effect.undefined
        ))
      const last = old?.last
      const sameThread = old?.thread === thread ? old : undefined
      // While the thread is gone, the schedule keeps what it took from it before.
      const inherited = thread === undefined ? undefined : (head ?? sameThread)?.metadata
      const metadata = given ?? (matches(inherited, ifMetadata) ? inherited : undefined)
      // A thread that the schedule has left holds up no firing.
      const sentTo = sameThread?.sentTo
      // A program that sets its schedules at each start must not lose the firing that it was down for. And a time that has
      // fired must not come again because this process's clock is behind.
      const keepsTimes = old?.cron === cron && old.timeZone === timeZone
      const next = keepsTimes ? old.next : last && last.at >= first ? yield* nextAfter(last.at) : first
      const data = { cron, timeZone, thread, overlap, maxDelay, message, metadata, ifMetadata, next, last, sentTo }
      if (yield* schedules.set(graph, writeOf(id, stored?.revision, data), tagsOf(data))) return stateOf(id, data)
    }
    const problem = `Schedule "${id}" was changed by others during each of ${MOST_TRIES} attempts to set it`
    return yield* new StoreError({ reason: "unavailable", message: problem })
  })

  const get = Effect.fnUntraced(function* (id: string) {
    yield* checkScheduleId(id)
    const stored = yield* (yield* ability).get(graph, id)
    return yield* Effect.transposeOption(Option.map(stored, read))
  })

  const list = Effect.fnUntraced(function* (options: {
    readonly where?: Metadata | undefined
    readonly thread?: string | undefined
    readonly after?: string | undefined
    readonly limit: number
  }) {
    const schedules = yield* ability
    let { after } = options
    if (after !== undefined) yield* checkScheduleId(after)
    yield* checkThread(options.thread)
    const tags = tagsOf({ thread: options.thread, metadata: yield* checkMetadata("where", options.where) })
    const found: Array<ScheduleState> = []
    // A short page would look like the last one, so schedules that cannot be read are made up for.
    for (;;) {
      const limit = options.limit - found.length
      const page = yield* schedules.list({ graph, tags, after, limit })
      for (const stored of page) {
        const state = yield* Effect.result(read(stored))
        if (Result.isSuccess(state)) found.push(state.success)
        else yield* warn(graph, state.failure.message)
      }
      if (page.length < limit || found.length === options.limit) return found
      after = page.at(-1)!.id
    }
  })

  const remove = Effect.fnUntraced(function* (id: string) {
    yield* checkScheduleId(id)
    return yield* (yield* ability).delete(graph, id, [])
  })

  return { set, get, list, remove }
}
