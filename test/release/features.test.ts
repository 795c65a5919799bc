// The files were written by running write-features.ts on the release in their name. They are never rewritten.
import { assert, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Option, Schedule, Schema } from "effect"
import { Memory, Messages, Thread } from "effect-stategraph"
import { readFileSync } from "node:fs"
import { copyOf, freshPgvector, freshPostgres, hasPgvector, hasPostgres, withDump } from "../support/stores.ts"
import {
  boss,
  by,
  desk,
  Desks,
  Facts,
  Jobs,
  localAt,
  memoryAt,
  onDay,
  Paid,
  readAll,
  replayOf,
  runnerAt,
  StoredDesk,
  Tools,
  values,
  world
} from "./features.ts"
import { answering, OutOfStock } from "./graphs.ts"

const files = `${import.meta.dirname}/0.2.0`
const asReleased = JSON.parse(readFileSync(`${files}.json`, "utf8"))

const databases = [
  { name: "SQLite", threads: copyOf(`${files}.db`), memories: copyOf(`${files}.db`) },
  {
    name: "PostgreSQL",
    threads: hasPostgres && Effect.sync(() => withDump(freshPostgres(), `${files}.sql`)),
    memories: hasPgvector && Effect.sync(() => withDump(freshPgvector(), `${files}-memory.sql`))
  }
]

// The files were written on the 5th, and their timers are due on the 8th.
const [BEFORE, AFTER] = [onDay(6), onDay(9)]

const testsOn =
  (copy, layerAt) =>
  (title, body, clock = BEFORE) =>
    it.live.skipIf(!copy)(title, () =>
      Effect.flatMap(copy, (database) => {
        world.effects.length = 0
        return Effect.gen(body).pipe(Effect.provide(layerAt(database)), Effect.provide(clock))
      })
    )

/** Waits until a thread is done with that many lines in its log, and gives them. */
const logOf = (id: string, lines = 1) =>
  Desks.use((desks) => Effect.option(desks.state(id))).pipe(
    Effect.repeat({
      until: ({ value }) => value?.status === "done" && value.state.log.length >= lines,
      schedule: Schedule.spaced(50)
    }),
    Effect.map(({ value }) => value.state.log)
  )

const signed = (name: string) => ["read", "stamped", `signed by ${name}`]

for (const { memories, name, threads } of databases)
  describe(`a ${name} database written by 0.2.0`, () => {
    const test = testsOn(threads, (database) => localAt(database, files))
    const withScheduler = testsOn(threads, (database) =>
      Layer.provideMerge(Thread.layerScheduler(Desks), localAt(database, files))
    )

    test("shows every thread, step, inbox, account and schedule as that release did", function* () {
      const all = yield* readAll
      expect(Object.keys(all.threads)).toEqual(Object.keys(asReleased[name].threads))
      expect(all).toMatchObject(asReleased[name])
    })

    test("goes on inside a called graph, with its large and labelled values", function* () {
      const desks = yield* Desks
      const repeat = yield* desks.start("called", { job: "call", ...values }, { ...by("ada"), requestId: "first" })
      assert.equal(repeat._tag, "Paused")
      const { output } = yield* answering(desks, "called", "D")
      expect([output, world.effects]).toEqual([{ job: "call", ...values, log: signed("D") }, []])
    })

    test("goes on from a fork inside a called graph, and keeps the other branch", function* () {
      const desks = yield* Desks
      assert.deepEqual([(yield* answering(desks, "forked", "B")).output.log, world.effects], [signed("B"), []])
      const steps = yield* desks.history("forked", { branches: true })
      assert.deepEqual(
        steps.flatMap(({ state }) => state.log[2] ?? []),
        ["signed by B", "signed by A"]
      )
    })

    test("lets a sub-agent's call be approved, and adds to its spend", function* () {
      const jobs = yield* Jobs
      const { output } = yield* answering(jobs, "delegated", { decision: "approve" })
      assert.deepEqual([Messages.answer(output.messages), world.effects], ["The tea is on its way.", ["pay 450"]])
      const { spentByPath } = yield* jobs.state("delegated")
      assert.deepEqual(
        spentByPath.map(({ path, spent }) => [path, spent.modelCalls]),
        [
          [[], 2],
          [["tools", "buyer"], 2]
        ]
      )
    })

    test("knows how a turn failed, and goes on from there", function* () {
      const desks = yield* Desks
      assert.deepEqual(yield* Effect.flip(desks.wait("failed")), new OutOfStock({ item: "tea" }))
      assert.deepEqual((yield* desks.continue("failed")).output.log, ["fetched"])
    })

    test("holds an account to its limit, and goes on under the stored context", function* () {
      const desks = yield* Desks
      assert.equal((yield* Effect.flip(desks.continue("capped")))._tag, "BudgetExceededError")
      yield* desks.setAccountLimits("bo", { money: 4 })
      assert.deepEqual((yield* desks.continue("capped")).output.log, ["Hello, bo", "Hello, bo"])
      assert.deepEqual((yield* desks.account("bo")).spent, { money: 4 })
    })

    test("finds and deletes threads and schedules by their metadata", function* () {
      const desks = yield* Desks
      expect(yield* desks.list({ where: { title: "Lease", user: "ada" } })).toMatchObject([{ id: "called" }])
      assert.lengthOf(yield* desks.deleteAll({ where: { user: "ada" } }), 7)
      expect([yield* desks.list(), yield* desks.listSchedules()]).toMatchObject([
        [{ id: "capped" }, { id: "served" }],
        []
      ])
    })

    withScheduler("takes a signal and an answer before their deadlines", function* () {
      const desks = yield* Desks
      yield* desks.signal("unpaid", Paid, 7n)
      assert.deepEqual(yield* logOf("unpaid"), ["paid 7"])
      assert.deepEqual((yield* answering(desks, "unconfirmed", "yes")).output.log, ["yes"])
      assert.equal((yield* desks.state("asleep")).status, "paused")
    })

    withScheduler(
      "wakes its timers, empties its inbox once, and fires its schedule",
      function* () {
        const desks = yield* Desks
        assert.deepEqual([yield* logOf("unpaid"), yield* logOf("unconfirmed")], [["too late"], ["too late"]])
        assert.deepEqual(yield* logOf("daily@2026-01-09T08:00:00Z"), ["Hello, ada"])
        assert.deepEqual(yield* logOf("asleep", 2), [`paid ${10n ** 20n}`, "Hello, cy"])

        yield* desks.signal("asleep", Paid, 10n ** 20n, { requestId: "webhook" })
        assert.isEmpty((yield* desks.inbox("asleep")).items)
      },
      AFTER
    )

    testsOn(threads, runnerAt)("carries out the cluster's pending message, and no answered one", function* () {
      const desks = yield* Desks
      assert.deepEqual([yield* logOf("unsent"), yield* logOf("served")], [["Hello, di"], ["Hello, di"]])
      assert.deepEqual(yield* desks.metadata("unsent"), { user: "di" })
      assert.deepEqual((yield* desks.account("di")).spent, { money: 4 })
    })

    const withMemory = testsOn(memories, memoryAt)

    withMemory("finds its memories by key, field, words and meaning, beside new ones", function* () {
      const facts = yield* Memory.open(Facts, "ada")
      const keysOf = (items) => items.map(({ key }) => key)
      assert.deepEqual(Option.getOrThrow(yield* facts.get("trip")).value, { text: "Is away this week", since: 2026 })
      assert.deepEqual(keysOf((yield* facts.list({ where: { since: { lt: 2025 } } })).items), ["pet", "sport"])
      yield* facts.put("home", { text: "Lives in Łódź", since: 2010 })
      assert.deepEqual(keysOf(yield* facts.search("runs lodz", { by: "words" })), ["sport", "home"])
      const [nearest] = yield* facts.search("cat", { by: "meaning" })
      assert.equal(nearest.value.text, "Adopted a kitten")
    })

    withMemory(
      "forgets the memory that has expired",
      function* () {
        const { items } = yield* (yield* Memory.open(Facts, "ada")).list()
        expect(items).toMatchObject([{ key: "pet" }, { key: "sport" }])
      },
      AFTER
    )
  })

describe("files that 0.2.0 gave its users to keep", () => {
  const test = testsOn(Effect.void, () => Layer.merge(Tools, replayOf(files)))

  test("a checkpoint as data goes on inside its called graph", function* () {
    const checkpoint = yield* Schema.decodeEffect(StoredDesk)(readFileSync(`${files}-checkpoint.json`, "utf8"))
    const output = yield* desk.invoke(checkpoint, { answers: { [checkpoint.questions[0].id]: "D" } })
    expect([output, world.effects]).toEqual([{ job: "call", ...values, log: signed("D") }, []])
  })

  test("a recording answers every prompt of an agent and its sub-agent", function* () {
    const { checkpoint } = yield* boss.run({ messages: "We need tea." })
    const answers = { [checkpoint.questions[0].id]: { decision: "approve" } }
    const { messages } = yield* boss.invoke(checkpoint, { answers })
    assert.deepEqual([Messages.answer(messages), world.effects], ["The tea is on its way.", ["quote", "pay 450"]])
  })
})
