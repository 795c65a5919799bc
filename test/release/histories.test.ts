// The files were written by running histories.ts on the release in their name. They are never rewritten.
import { assert, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Stream } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlClient } from "effect/sql"
import { readFileSync } from "node:fs"
import { decodeReply, endAs } from "../../src/cluster/internal/wire.ts"
import { specOf } from "../../src/threads/internal.ts"
import { copyOf, freshPostgres, hasPostgres, withDump } from "../support/stores.ts"
import { answering, Orders, OutOfStock, world } from "./graphs.ts"
import { day, Diaries, localAt, order, readAll, runnerAt } from "./histories.ts"

const files = `${import.meta.dirname}/0.1.0-histories`
const asReleased = JSON.parse(readFileSync(`${files}.json`, "utf8"))

const databases = {
  SQLite: copyOf(`${files}.db`),
  PostgreSQL: Effect.sync(() => withDump(freshPostgres(), `${files}.sql`))
}

const upTo = (count: number) => Array.from({ length: count }, (_, page) => page)
const idsOf = (steps) => steps.map(({ checkpointId }) => checkpointId)
const signed = (name: string, last = "receipt") => ["packed", "read", `signed by ${name}`, last]
const eventually = (read, until) => Effect.repeat(read, { until, schedule: Schedule.spaced(50) })

/** A thread's history, read in small pages. */
const paged = Effect.fnUntraced(function* (threads, id, options) {
  const steps = []
  for (;;) {
    const page = yield* threads.history(id, { ...options, limit: 7, before: steps.at(-1)?.checkpointId })
    if (page.length === 0) return steps
    steps.push(...page)
  }
})

for (const [name, copy] of Object.entries(databases))
  describe.skipIf(name === "PostgreSQL" && !hasPostgres)(`a ${name} database written by 0.1.0`, () => {
    const released = asReleased[name]
    const test = (title, body, layerAt: (database: string) => Layer.Layer<any, any> = localAt) =>
      it.live(title, () =>
        Effect.flatMap(copy, (database) => {
          world.effects.length = 0
          return Effect.provide(Effect.gen(body), layerAt(database))
        })
      )

    test("shows every thread and every step as that release did", function* () {
      const all = yield* readAll
      expect(Object.keys(all)).toEqual(Object.keys(released))
      expect(all).toMatchObject(released)
      for (const id in all)
        expect(all[id].steps.map(({ state }) => state)).toEqual(released[id].steps.map(({ state }) => state))
    })

    test("goes on from a pause in a subgraph, a cut-off side effect and a failure", function* () {
      const threads = yield* Orders
      assert.deepEqual(yield* Effect.flip(threads.wait("failed")), new OutOfStock({ item: "unicorn" }))
      yield* Effect.flip(threads.continue("failed"))
      assert.deepEqual((yield* threads.state("failed")).state.prices, { tea: 10n ** 20n })

      assert.sameMembers(yield* threads.recover(), ["cut-off", "pending"])
      assert.deepEqual((yield* answering(threads, "cut-off", { result: "found" })).output.log, signed("C", "found"))
      assert.deepEqual((yield* answering(threads, "paused", "D")).output.log, signed("D"))
      assert.deepEqual(world.effects, ["charge"])

      // The superstep began in one format and ended in the other.
      const steps = yield* threads.history("paused", { inner: true, tasks: true })
      assert.deepEqual(
        steps.map(({ answered, ran }) => (answered ? "an answer" : ran.join())),
        ["charge", "pack,review", "sign", "an answer", "price,price", "__start__"]
      )
      assert.deepEqual(steps[1].tasks[0].updates, [{ log: ["packed"] }])
      yield* threads.fork("paused", steps[2].checkpointId)
      assert.deepEqual((yield* threads.continue("paused")).output.log, signed("D"))
    })

    test("tells the story of a long thread whose old notes are gone", function* () {
      const threads = yield* Diaries
      const log = yield* (yield* Checkpointer.Checkpointer).read({ graph: "diaries", id: "long" }, { from: 0 })
      assert.isAbove(log.filter(({ kind }) => kind === "full").length, 3)
      assert.isBelow(log.length, log.at(-1).seq / 2)

      const whole = { inner: true, tasks: true }
      assert.deepEqual(idsOf(yield* paged(threads, "long", whole)), released.long.idsOnBranch)
      for (const number of [30, 31]) yield* threads.start("long", day(number))
      const steps = yield* paged(threads, "long", whole)
      assert.deepEqual(steps, yield* threads.history("long", whole))
      assert.deepEqual(steps[0].state, { text: "Day 31", pages: upTo(32) })
      assert.deepEqual(
        steps.filter(({ inner }) => inner).map(({ ran }) => ran[0]),
        ["trim", "number", "__start__", "trim", "number", "__start__"]
      )
      const old = steps.filter(({ graphHash }) => graphHash === undefined)
      assert.deepEqual(idsOf(old), released.long.idsOnBranch)
      // That release kept no writes, so none may be made up.
      assert.isEmpty(old.flatMap(({ tasks }) => tasks.flatMap(({ updates }) => updates ?? [])))

      const events = yield* Stream.runCollect(threads.attach("long", { after: 0 }))
      assert.deepEqual(idsOf(events.slice(0, -1)), idsOf(steps.filter(({ inner }) => !inner)).toReversed())
    })

    test("forks from either format to the other", function* () {
      const threads = yield* Diaries
      for (const id of ["long", "forked", "pruned"]) {
        const { now, steps } = released[id]
        const count = now.state.pages.length
        yield* threads.start(id, day(200))
        const { checkpointId: recent } = yield* threads.state(id)
        const oldest = steps.findLast(({ next }) => next.length === 0)
        assert.deepEqual((yield* threads.fork(id, oldest.checkpointId)).state, oldest.state)
        assert.deepEqual((yield* threads.start(id, day(201))).output.pages, upTo(oldest.state.pages.length + 1))
        assert.deepEqual((yield* threads.fork(id, recent)).state.pages, upTo(count + 1))
        assert.deepEqual(idsOf(yield* paged(threads, id, { tasks: true })).slice(3), released[id].idsOnBranch)
        assert.includeMembers(idsOf(yield* paged(threads, id, { branches: true, inner: true })), idsOf(steps))
      }
    })

    test("is pruned on either side of the border between the formats", function* () {
      const threads = yield* Diaries
      for (const id of ["long", "forked", "pruned"]) {
        const whole = { branches: true, inner: true, tasks: true }
        yield* threads.prune(id, { keep: 4 })
        assert.deepEqual((yield* threads.state(id)).state, released[id].now.state)
        yield* threads.start(id, day(200))
        const before = yield* threads.history(id, whole)
        for (const keep of [5, 3, 2, 1]) {
          yield* threads.prune(id, { keep })
          const after = yield* threads.history(id, whole)
          assert.lengthOf(
            after.filter(({ inner }) => !inner),
            keep
          )
          assert.deepEqual(after.slice(0, -1), before.slice(0, after.length - 1))
        }
        const { output } = yield* threads.start(id, day(201))
        assert.deepEqual(output.pages, upTo(released[id].now.state.pages.length + 2))
      }
    })

    test("keeps the progress of unfinished threads through a prune", function* () {
      const threads = yield* Orders
      for (const id of ["paused", "cut-off"]) yield* threads.prune(id, { keep: id === "paused" ? 1 : 2 })
      assert.deepEqual((yield* answering(threads, "paused", "D")).output.log, signed("D"))
      assert.equal((yield* threads.continue("cut-off")).questions[0].kind, "unknown-outcome")
      assert.deepEqual(world.effects, ["charge"])
    })

    test("knows the request ids that it has seen", function* () {
      const threads = yield* Diaries
      const repeat = (id, number) => threads.start(id, day(number), { requestId: `day ${number}` })
      assert.deepEqual((yield* repeat("long", 29)).output, released.long.now.state)
      assert.deepEqual((yield* repeat("pruned", 11)).output, released.pruned.now.state)
      yield* threads.start("long", day(30))
      for (const [id, number] of [
        ["long", 29],
        ["long", 3],
        ["pruned", 0],
        ["forked", 11]
      ])
        assert.equal((yield* Effect.flip(repeat(id, number))).reason, "already-applied")

      const orders = yield* Orders
      const { questions } = yield* orders.answer("cut-off", { answered: "C" }, { requestId: "signature" })
      assert.deepEqual([questions[0].kind, world.effects], ["unknown-outcome", []])
    })

    test(
      "carries out the cluster's pending messages, and no answered one",
      function* () {
        const threads = yield* Orders
        const paused = (id) => eventually(Effect.option(threads.state(id)), (state) => state.value?.status === "paused")
        assert.equal((yield* paused("pending")).value.questions[0].kind, "unknown-outcome")
        yield* paused("unsent")
        assert.equal((yield* threads.start("unsent", order, { requestId: "order" }))._tag, "Paused")
        assert.deepEqual((yield* answering(threads, "pending", { result: "found" })).output.log, signed("C", "found"))
        assert.deepEqual((yield* answering(threads, "unsent", "E")).output.log, signed("E"))
        assert.sameMembers(world.effects, ["pack", "read", "charge"])
        assert.equal((yield* threads.state("answered")).checkpointId, released.answered.now.checkpointId)
      },
      runnerAt
    )

    // Only a caller that is still waiting reads a reply, so no public operation can ask for a stored one.
    test("reads the cluster's stored replies", function* () {
      const sql = yield* SqlClient.SqlClient
      const rows = yield* sql`select payload from cluster_replies order by id`
      const outcomes = yield* Effect.forEach(rows, ({ payload }) =>
        Effect.flatMap(decodeReply("t", JSON.parse(payload).value), (reply) =>
          endAs(specOf(Orders), "t", reply, Effect.die("The reply holds its checkpoint"))
        )
      )
      assert.deepEqual(
        outcomes.map(({ output, questions }) => output?.log ?? questions[0].question),
        ["Who signs?", "Who signs?", signed("A")]
      )
    })
  })
