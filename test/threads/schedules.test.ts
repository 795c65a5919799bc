import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Option, Schema } from "effect"
import { Checkpointer, State, Task, Thread } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { makeOwnStore } from "../release/own-store.ts"
import { answering, chain, observed, open, outage, says, scheduled, withStore } from "./fixtures.ts"

const HOUR = 3_600_000
const HOURLY = "0 * * * *"
const iso = (time) => new Date(time).toISOString().slice(0, 16)
const idle = chain({ work: () => Effect.void })
const asking = chain({ ask: () => Effect.asVoid(Task.ask("Go on?", Schema.Boolean)) })
const context = Schema.Struct({ user: Schema.String })

const ids = (threads) => Effect.map(threads.list(), (all) => all.map(({ id }) => id))
const logOf = (threads, id = "t") => Effect.map(threads.state(id), ({ state }) => state.log)
const read = (threads, id = "s") => Effect.map(threads.getSchedule(id), Option.getOrThrow)

/** Changes a schedule's stored text. */
const rewrite = Effect.fnUntraced(function* ({ schedules }, id, change) {
  const { data, revision } = Option.getOrThrow(yield* schedules.get("graph", id))
  yield* schedules.set("graph", { id, replaces: revision, revision: `${revision}!`, due: 0, data: change(data) })
})

describe("firing", () => {
  it.effect(
    "makes a thread for each firing, under the schedule's context, and shows the next and the last",
    withStore(function* () {
      const graph = chain({ work: () => Thread.Current.useSync(({ context }) => ({ log: [context.user] })) })
      const threads = yield* scheduled(graph, { context })
      const options = { cron: "0 9 * * *", timeZone: "Asia/Tokyo" }
      const made = yield* threads.setSchedule("s", { log: ["go"] }, { ...options, context: { user: "ada" } })
      assert.deepInclude(made, { ...options, input: { log: ["go"] }, context: { user: "ada" }, next: 24 * HOUR })
      yield* TestClock.adjust("3 days")
      const expected = [2, 3, 4].map((day) => `s@1970-01-0${day}T00:00:00Z`)
      assert.deepEqual(yield* ids(threads), expected)
      for (const id of expected) assert.deepEqual(yield* logOf(threads, id), ["go", "ada"])
      assert.deepInclude(yield* read(threads), { next: 96 * HOUR, last: { at: 72 * HOUR, thread: expected[2] } })
    })
  )

  it.effect(
    "sends each firing to a fixed thread once among three schedulers, until it is deleted",
    withStore(function* () {
      const [threads] = yield* Effect.all([scheduled(idle), scheduled(idle), scheduled(idle)])
      yield* threads.setSchedule("s", { log: [1] }, { cron: HOURLY, thread: "t", overlap: "allow" })
      yield* TestClock.adjust("48 hours")
      assert.deepEqual([yield* threads.deleteSchedule("s"), yield* threads.deleteSchedule("s")], [true, false])
      yield* TestClock.adjust("5 hours")
      assert.lengthOf(yield* logOf(threads), 48)
      assert.isTrue(Option.isNone(yield* threads.getSchedule("s")))
    })
  )

  for (const lost of ["request", "reply"])
    it.effect(
      `fires once when the ${lost} of its write is lost`,
      withStore(function* (store) {
        let calls = 0
        const add = (...args) =>
          calls++ > 0
            ? store.inbox.add(...args)
            : Effect.andThen(lost === "reply" ? store.inbox.add(...args) : Effect.void, Effect.fail(outage))
        const { logs } = yield* observed(
          Effect.gen(function* () {
            const threads = yield* scheduled(idle, { store: { ...store, inbox: { ...store.inbox, add } } })
            yield* threads.setSchedule("s", { log: [1] }, { cron: HOURLY, thread: "t", overlap: "allow" })
            yield* TestClock.adjust("90 minutes")
            assert.deepEqual(yield* logOf(threads), [1])
          })
        )
        assert.deepEqual(logs, ["A schedule will be tried again. down"])
      })
    )

  it.effect(
    "sends nothing for a schedule that was deleted or replaced while its firing was on its way",
    withStore(function* (store) {
      const add = (...args) => Effect.delay(store.inbox.add(...args), "5 seconds")
      const threads = yield* scheduled(idle, { store: { ...store, inbox: { ...store.inbox, add } } })
      for (const id of ["gone", "new"]) yield* threads.setSchedule(id, { log: ["old"] }, { cron: HOURLY, thread: id })
      yield* TestClock.adjust(HOUR + 1000)
      yield* threads.deleteSchedule("gone")
      yield* threads.setSchedule("new", { log: ["new"] }, { cron: HOURLY, thread: "new" })
      yield* TestClock.adjust("1 minute")
      assert.deepEqual([yield* ids(threads), yield* logOf(threads, "new")], [["new"], ["new"]])
    })
  )

  it.effect(
    "fires more schedules than one batch holds, and reads none while they are not due",
    withStore(function* (store) {
      let rows = 0
      const due = (options) =>
        Effect.tap(store.schedules.due(options), ({ schedules }) => Effect.sync(() => (rows += schedules.length)))
      const threads = yield* scheduled(idle, { store: { ...store, schedules: { ...store.schedules, due } } })
      for (let index = 0; index < 130; index++) yield* threads.setSchedule(`s${index}`, {}, { cron: HOURLY })
      yield* TestClock.adjust(HOUR - 1)
      assert.equal(rows, 0)
      yield* TestClock.adjust(1)
      yield* Effect.repeat(Effect.andThen(Effect.yieldNow, threads.list({ status: "done", limit: 1000 })), {
        until: (done) => done.length === 130
      })
      assert.equal(rows, 130)
    })
  )
})

describe("overlap", () => {
  it.effect(
    "refuses a firing while the thread of the one before is paused or running, and says why",
    withStore(function* () {
      const graph = chain({
        ask: () => Effect.asVoid(Task.ask("Go on?", Schema.Boolean)),
        work: () => Effect.sleep("90 minutes")
      })
      const threads = yield* scheduled(graph, { lease: "1 day" })
      yield* threads.setSchedule("s", {}, { cron: HOURLY })
      yield* TestClock.adjust("3 hours")
      const [first, ...others] = yield* ids(threads)
      assert.isEmpty(others)
      const refused = (status) => ({
        reason: "overlap",
        message: `Thread "${first}" of the firing before is still ${status}`
      })
      assert.deepInclude((yield* read(threads)).last, { at: 3 * HOUR, refused: refused("paused") })
      yield* threads.submit(first, { answers: answering(yield* threads.state(first), true) })
      yield* TestClock.adjust("1 hour")
      assert.deepEqual((yield* read(threads)).last.refused, refused("running"))
      yield* TestClock.adjust("1 hour")
      assert.deepEqual(yield* ids(threads), [first, "s@1970-01-01T05:00:00Z"])
    })
  )

  it.effect(
    "goes on after a firing that failed, and beside an unfinished one if that is allowed",
    withStore(function* () {
      const graph = chain({
        work: ({ log }) => (log[0] ? Effect.fail(new Error("no")) : Effect.asVoid(Task.ask("?", Schema.Boolean)))
      })
      const threads = yield* scheduled(graph)
      yield* threads.setSchedule("a", { log: [true] }, { cron: HOURLY })
      yield* threads.setSchedule("b", { log: [false] }, { cron: HOURLY, overlap: "allow" })
      yield* TestClock.adjust("2 hours")
      assert.deepEqual(
        (yield* threads.list()).map(({ status }) => status),
        ["failed", "failed", "paused", "paused"]
      )
    })
  )

  it.effect(
    "lets one firing of each schedule wait behind a fixed thread's work",
    withStore(function* () {
      const threads = yield* scheduled(asking)
      yield* threads.start("t", {})
      yield* threads.send("t", { log: ["typed"] })
      for (const id of ["r", "s"]) yield* threads.setSchedule(id, { log: [id] }, { cron: HOURLY, thread: "t" })
      yield* TestClock.adjust("4 hours")
      assert.deepEqual(
        (yield* threads.inbox("t")).items.map(({ input }) => input.log[0]),
        ["typed", "r", "s"]
      )
      assert.include((yield* read(threads)).last.refused.message, 'still waits in the inbox of thread "t"')
    })
  )

  it.effect(
    "interrupts a fixed thread's running turn if asked to",
    withStore(function* () {
      const graph = chain({ work: ({ log }) => (log.length === 1 ? Effect.never : says("done")()) })
      const threads = yield* scheduled(graph, { lease: "10 minutes" })
      yield* threads.setSchedule("s", { log: ["go"] }, { cron: HOURLY, thread: "t", whenBusy: "interrupt" })
      yield* TestClock.adjust("150 minutes")
      assert.deepEqual(yield* logOf(threads), ["go", "go", "done"])
    })
  )

  it.effect(
    "refuses a firing when the inbox is full",
    withStore(function* (store) {
      const add = (key, item, options) => store.inbox.add(key, item, { ...options, limit: 1 })
      const threads = yield* scheduled(asking, { store: { ...store, inbox: { ...store.inbox, add } } })
      yield* threads.setSchedule("s", {}, { cron: HOURLY, thread: "t", overlap: "allow" })
      yield* TestClock.adjust("3 hours")
      const { last, next } = yield* read(threads)
      assert.deepEqual([last.refused.reason, next], ["inbox-full", 4 * HOUR])
    })
  )
})

describe("downtime", () => {
  it.effect(
    "fires once for all that were missed, also if the program sets its schedules again when it starts",
    withStore(function* () {
      const threads = yield* open(idle)
      yield* threads.setSchedule("s", {}, { cron: HOURLY })
      yield* TestClock.adjust("330 minutes")
      yield* threads.setSchedule("s", {}, { cron: HOURLY })
      yield* scheduled(idle)
      yield* TestClock.adjust("30 minutes")
      assert.deepEqual(yield* ids(threads), ["s@1970-01-01T05:00:00Z", "s@1970-01-01T06:00:00Z"])
    })
  )

  it.effect(
    "refuses the latest firing if it is later than maxDelay",
    withStore(function* () {
      const threads = yield* open(idle)
      yield* threads.setSchedule("patient", {}, { cron: HOURLY, maxDelay: "30 minutes" })
      yield* threads.setSchedule("s", {}, { cron: HOURLY, maxDelay: "29 minutes" })
      yield* TestClock.adjust("330 minutes")
      yield* scheduled(idle)
      yield* TestClock.adjust(0)
      const { last, next } = yield* read(threads)
      assert.deepEqual([last.at, last.refused.reason, next], [5 * HOUR, "late", 6 * HOUR])
      assert.deepEqual(yield* ids(threads), ["patient@1970-01-01T05:00:00Z"])
    })
  )

  it.effect(
    "starts new times from now, and never before the last firing",
    withStore(function* () {
      const threads = yield* scheduled(idle)
      yield* threads.setSchedule("s", {}, { cron: HOURLY })
      yield* TestClock.adjust("1 hour")
      yield* TestClock.setTime(HOUR - 5000)
      const { last, next } = yield* threads.setSchedule("s", {}, { cron: "0,30 * * * *" })
      assert.deepEqual([last.at, next], [HOUR, 1.5 * HOUR])
    })
  )
})

// Berlin's clocks skip 02:00 to 03:00 on 28 March 2027, at 01:00 UTC, and repeat it on 31 October, from 01:00 UTC.
describe("daylight saving", () => {
  const cases = [
    ["fires a skipped time an hour later", "30 2 * * *", "03-27", ["03-28T01:30"]],
    ["fires once for several skipped times", "0,30 2 * * *", "03-27", ["03-28T01:00"]],
    ["fires once if the later time is named too", "30 2,3 * * *", "03-27", ["03-28T01:30"]],
    ["fires a repeated time the first time only", "30 2 * * *", "10-30", ["10-31T00:30"]],
    ["stays hourly in spring", "30 * * * *", "03-27", ["03-27T23:30", "03-28T00:30", "03-28T01:30", "03-28T02:30"]],
    ["stays hourly in autumn", "30 * * * *", "10-30", ["10-30T23:30", "10-31T00:30", "10-31T01:30", "10-31T02:30"]]
  ]
  for (const [name, cron, day, expected] of cases)
    it.effect(
      name,
      withStore(function* () {
        yield* TestClock.setTime(Date.parse(`2027-${String(day)}T23:00Z`))
        const threads = yield* scheduled(idle)
        yield* threads.setSchedule("s", {}, { cron, timeZone: "Europe/Berlin" })
        yield* TestClock.adjust("4 hours")
        assert.deepEqual(
          (yield* threads.list()).map(({ updatedAt }) => iso(updatedAt).slice(5)),
          expected
        )
      })
    )
})

describe("what is stored", () => {
  const Renamed = State.make({ lines: State.append(Schema.Json) })
  const renamed = chain({ work: () => Effect.void }, undefined, Renamed)
  const migrations = [{ fields: { log: "lines" } }]

  it.effect(
    "refuses input that no longer fits, and passes it through a migration once there is one",
    withStore(function* () {
      yield* (yield* open(idle)).setSchedule("s", { log: ["go"] }, { cron: HOURLY, thread: "t" })
      yield* Effect.scoped(
        Effect.gen(function* () {
          const threads = yield* scheduled(renamed)
          yield* TestClock.adjust("1 hour")
          const { input, last } = yield* read(threads)
          assert.deepEqual([input, last.refused.reason, yield* ids(threads)], [undefined, "mismatch", []])
        })
      )
      const threads = yield* scheduled(renamed, { migrations })
      yield* TestClock.adjust("1 hour")
      assert.deepEqual((yield* read(threads)).input, { lines: ["go"] })
      assert.deepEqual((yield* threads.state("t")).state, { lines: ["go"] })
    })
  )

  it.effect(
    "loses no firing of a newer graph's schedule to an older process",
    withStore(function* () {
      const threads = yield* open(renamed, { migrations })
      yield* threads.setSchedule("s", { lines: ["go"] }, { cron: HOURLY, thread: "t" })
      yield* Effect.scoped(Effect.andThen(scheduled(idle), TestClock.adjust("1 hour")))
      yield* scheduled(renamed, { migrations })
      yield* TestClock.adjust("2 minutes")
      assert.deepEqual((yield* threads.state("t")).state, { lines: ["go"] })
    })
  )

  it.effect(
    "fires and lists the rest beside a damaged schedule and one of a newer format",
    withStore(function* (store) {
      const threads = yield* open(idle)
      const set = (id) => threads.setSchedule(id, {}, { cron: "*/2 * * * *", thread: id })
      yield* Effect.forEach(["a", "b", "c", "d"], set)
      yield* rewrite(store, "a", (data) => data.replace("*/2", "*/3"))
      yield* rewrite(store, "b", (data) => data.replace('"v":2', '"v":3'))
      const { logs } = yield* observed(Effect.scoped(Effect.andThen(scheduled(idle), TestClock.adjust("2 minutes"))))
      assert.deepEqual(yield* ids(threads), ["c", "d"])
      assert.lengthOf(logs, 6)
      assert.include(logs[0], 'Schedule "a" is damaged')
      assert.deepEqual(
        (yield* threads.listSchedules({ limit: 1 })).map(({ id }) => id),
        ["c"]
      )
      assert.equal((yield* Effect.flip(threads.getSchedule("a"))).reason, "damaged")
      assert.equal((yield* set("a")).next, 240_000)
      assert.equal((yield* Effect.flip(set("b"))).reason, "newer-format")
      assert.isTrue(yield* threads.deleteSchedule("b"))
    })
  )
})

describe("metadata", () => {
  const of = (user) => ({ cron: HOURLY, metadata: { user, kind: "digest" } })
  const listed = (threads, options?) => Effect.map(threads.listSchedules(options), (page) => page.map(({ id }) => id))

  it.effect(
    "finds a user's schedules, and the threads that they made",
    withStore(function* () {
      const threads = yield* scheduled(idle)
      for (const id of ["a", "b", "c"]) yield* threads.setSchedule(id, {}, of("ada"))
      yield* threads.setSchedule("b", {}, of("bob"))
      yield* TestClock.adjust("1 hour")
      assert.deepEqual(yield* listed(threads, { where: { user: "ada", kind: "digest" } }), ["a", "c"])
      assert.deepEqual((yield* read(threads, "b")).metadata, of("bob").metadata)
      const [made, ...others] = yield* threads.list({ where: { user: "bob" } })
      assert.deepEqual([made.id, others], ["b@1970-01-01T01:00:00Z", []])
      assert.equal((yield* Effect.flip(threads.listSchedules({ where: { user: undefined } }))).field, "where")
    })
  )

  it.effect(
    "refuses a firing into a thread that has passed to another user",
    withStore(function* () {
      const threads = yield* scheduled(idle)
      yield* threads.setSchedule("s", { log: [1] }, { ...of("ada"), thread: "t", ifMetadata: { user: "ada" } })
      yield* TestClock.adjust("1 hour")
      yield* threads.setMetadata("t", { user: "bob" })
      yield* TestClock.adjust("1 hour")
      assert.deepEqual([(yield* read(threads)).last.refused.reason, yield* logOf(threads)], ["other-metadata", [1]])
    })
  )

  it.effect(
    "leaves no schedule to bring back the threads of a deleted user, not even by a firing that is on its way",
    withStore(function* (store) {
      const add = (...args) => Effect.delay(store.inbox.add(...args), "5 seconds")
      const threads = yield* scheduled(idle, { store: { ...store, inbox: { ...store.inbox, add } } })
      yield* threads.start("chat", {}, { metadata: { user: "ada" } })
      yield* threads.setSchedule("into-chat", {}, { cron: HOURLY, thread: "chat" })
      yield* threads.setSchedule("bob", {}, { ...of("bob"), thread: "bob" })
      yield* threads.setSchedule("ada", {}, of("ada"))
      for (let index = 0; index < 110; index++)
        yield* threads.setSchedule(`later${index}`, {}, { ...of("ada"), cron: "0 3 * * *" })
      yield* TestClock.adjust(2 * HOUR + 1000)
      assert.deepEqual(yield* threads.deleteAll({ where: { user: "ada" } }), ["ada@1970-01-01T01:00:00Z", "chat"])
      yield* TestClock.adjust("2 hours")
      assert.deepEqual([yield* ids(threads), yield* listed(threads)], [["bob"], ["bob"]])
    })
  )
})

it.effect(
  "lists schedules in pages, also those of one thread",
  withStore(function* () {
    const threads = yield* open(idle)
    for (const [id, thread] of [["c", "t"], ["a", "t"], ["b", "u"], ["d"]])
      yield* threads.setSchedule(id, {}, { cron: HOURLY, thread })
    const list = (options) => Effect.map(threads.listSchedules(options), (page) => page.map(({ id }) => id).join(""))
    const pages = [undefined, { limit: 3 }, { after: "c" }, { thread: "t" }, { thread: "t", after: "a" }]
    assert.deepEqual(yield* Effect.forEach(pages, list), ["abcd", "abc", "d", "ac", "c"])
  })
)

it.effect(
  "refuses bad options with an error that names them, and stores nothing",
  withStore(function* () {
    const threads = yield* open(idle, { context })
    const good = { cron: HOURLY, context: { user: "ada" } }
    const bad = [
      ...["", "@daily", "61 * * * *", "0 0 30 2 *", `${"1,".repeat(600)}1 * * * *`, undefined].map((cron) => ({
        cron
      })),
      ...["Mars/Olympus", "", 2].map((timeZone) => ({ timeZone })),
      { overlap: "queue" },
      { whenBusy: "skip" },
      { maxDelay: 0 },
      { metadata: { user: 1 } },
      { maxSupersteps: 0 },
      { context: undefined }
    ]
    for (const options of bad) {
      const { field, option } = yield* Effect.flip(threads.setSchedule("s", {}, { ...good, ...options }))
      assert.deepEqual([field ?? option], Object.keys(options))
    }
    const others = [
      threads.setSchedule("s", { typo: 1 }, good),
      threads.setSchedule("s", {}, { ...good, thread: "" }),
      threads.setSchedule("s".repeat(201), {}, good),
      threads.getSchedule("\0"),
      threads.deleteSchedule(""),
      threads.listSchedules({ after: "\ud800" })
    ]
    for (const call of others) assert.equal((yield* Effect.flip(call))._tag, "InvalidInputError")
    assert.isEmpty(yield* threads.listSchedules())
  })
)

it.effect(
  "names what a store of the first release lacks",
  withStore(
    function* () {
      const threads = yield* open(idle)
      const calls = [
        threads.setSchedule("s", {}, { cron: HOURLY }),
        threads.listSchedules(),
        threads.deleteSchedule("s")
      ]
      for (const call of calls) assert.include((yield* Effect.flip(call)).message, "a store that has `schedules`")
    },
    Layer.sync(Checkpointer.Checkpointer, makeOwnStore)
  )
)
