import { assert, describe, it } from "@effect/vitest"
import { Effect, Latch, Schema } from "effect"
import { Budget, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { chain, mortal, open, outage, passing, withStore } from "./fixtures.ts"

const capped = (terms = {}) => ({
  context: Schema.String,
  account: ({ context }) => ({ key: context, limits: { money: 3 }, ...terms })
})
const spending = (work = Effect.void, actual?) => chain({ a: () => Budget.spend({ money: 1 }, work, actual) })
const tagOf = (turn) => Effect.match(turn, { onSuccess: ({ _tag }) => _tag, onFailure: ({ _tag }) => _tag })
const ann = { context: "ann", abandon: true }

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "grants twenty threads in four processes no more than their account's limit, and leaves other accounts alone",
      withStore(function* () {
        let ran = 0
        const graph = chain({
          call: () =>
            Effect.asVoid(Task.call("k", spending(Effect.delay(Effect.asVoid(Effect.sync(() => ran++)), 5)), {}))
        })
        const processes = yield* Effect.replicateEffect(open(graph, capped()), 4)
        const ends = yield* Effect.forEach(
          Array.from({ length: 20 }),
          (_, n) => tagOf(processes[n % 4].start(`t${n}`, {}, ann)),
          { concurrency: 20 }
        )
        assert.deepEqual([ran, ends.filter((end) => end === "BudgetExceededError").length], [3, 17])
        assert.equal(yield* tagOf(processes[0].start("bob", {}, { context: "bob" })), "Done")
        assert.deepEqual(yield* processes[1].account("ann"), {
          spent: { money: 3 },
          limits: { money: 3 },
          resetsAt: undefined
        })
      }, layer)
    )
  })
}

it.effect(
  "stops a thread at the limit without charging it, and lets it go on once the limit is raised",
  withStore(function* () {
    const threads = yield* open(spending(), capped({ limits: { money: 0.5 } }))
    assert.include(yield* Effect.flip(threads.start("t", {}, ann)), {
      _tag: "BudgetExceededError",
      account: "ann",
      limit: 0.5,
      asked: 1
    })
    assert.deepInclude(yield* threads.state("t"), { status: "stopped", spent: { money: 0 } })
    assert.deepEqual((yield* threads.account("ann")).limits, { money: 0.5 })
    yield* threads.setAccountLimits("ann", { money: 1 })
    assert.equal((yield* threads.continue("t"))._tag, "Done")
    assert.deepEqual((yield* threads.setAccountLimits("ann", { money: undefined })).limits, { money: 0.5 })
  })
)

it.effect(
  "settles at the true amount, gives back what never started, and tells a node what it can afford",
  withStore(function* () {
    const a = () =>
      Effect.gen(function* () {
        for (const money of [0.1, 2.2]) yield* Budget.spend({ money: 1 }, Effect.void, () => ({ money }))
        yield* Effect.scoped(Budget.reserve({ money: 0.5 }))
        return { log: [yield* Budget.canAfford({ money: 0.7 }), yield* Budget.canAfford({ money: 0.71 })] }
      })
    const threads = yield* open(chain({ a }), capped())
    assert.deepEqual(
      [(yield* threads.start("t", {}, ann)).output.log, (yield* threads.account("ann")).spent],
      [[true, false], { money: 2.3 }]
    )
  })
)

it.effect(
  "keeps the reservation of a process that died, and starts no work when the account cannot be stored",
  withStore(function* (store) {
    let dead = false
    const records = { ...store.records, set: (...args) => (dead ? Effect.fail(outage) : store.records.set(...args)) }
    const { kill, threads } = yield* mortal(spending(Effect.never), { ...store, records }, capped())
    yield* Effect.andThen(threads.submit("t", { input: {}, ...ann }), TestClock.adjust(1))
    dead = true
    yield* kill
    const guarded = chain({ a: () => Effect.ignore(Budget.spend({ money: 1 }, Effect.die("started"))) })
    const other = yield* open(guarded, { ...capped(), store: { ...store, records } })
    assert.strictEqual(yield* Effect.flip(other.start("u", {}, ann)), outage)
    assert.deepEqual((yield* other.account("ann")).spent, { money: 1 })
  })
)

const periods = [
  // The day on which daylight saving time begins has 23 hours.
  { period: "day", timeZone: "Europe/Berlin", from: "2026-03-28T23:30:00Z", resets: "2026-03-29T22:00:00Z" },
  { period: "month", timeZone: "America/New_York", from: "2026-02-01T04:59:00Z", resets: "2026-02-01T05:00:00Z" },
  { period: "month", from: "2026-01-31T12:00:00Z", resets: "2026-02-01T00:00:00Z" }
]
for (const { from, resets, ...terms } of periods) {
  it.effect(
    `starts again from zero with each ${terms.period} in ${terms.timeZone ?? "UTC"}`,
    withStore(function* () {
      const threads = yield* open(spending(), capped({ ...terms, limits: { money: 1 } }))
      yield* Effect.andThen(TestClock.setTime(Date.parse(from)), threads.start("t", {}, ann))
      assert.equal((yield* threads.account("ann")).resetsAt, Date.parse(resets))
      yield* TestClock.setTime(Date.parse(resets) - 1)
      assert.equal(yield* tagOf(threads.start("t", {}, ann)), "BudgetExceededError")
      yield* TestClock.adjust(1)
      assert.deepEqual([(yield* threads.account("ann")).spent, yield* tagOf(threads.continue("t"))], [{}, "Done"])
    })
  )
}

it.effect(
  "gives a new period nothing back of what the last one reserved",
  withStore(function* () {
    const slow = yield* open(
      spending(Effect.sleep("2 minutes"), () => ({ money: 0 })),
      capped({ period: "day" })
    )
    const quick = yield* open(spending(), capped({ period: "day" }))
    yield* Effect.all([
      TestClock.setTime(86_400_000 - 60_000),
      slow.submit("slow", { input: {}, ...ann }),
      TestClock.adjust("1 minute")
    ])
    yield* Effect.andThen(quick.start("quick", {}, ann), passing("1 minute", slow.wait("slow")))
    assert.deepEqual((yield* quick.account("ann")).spent, { money: 1 })
  })
)

it.effect(
  "refuses a thread while another holds the credit, which comes back if that one's work never starts",
  withStore(function* (store) {
    const terms = capped({ limits: { money: 1 } })
    const [reserved, fails] = [yield* Latch.make(), yield* Latch.make()]
    const stalled = reserved.open.pipe(Effect.andThen(fails.await), Effect.andThen(Effect.fail(outage)))
    const write = (lease, write) =>
      write.entries?.some(({ kind }) => kind === "note") ? stalled : store.write(lease, write)
    const [cutOff, other] = [
      yield* open(spending(), { ...terms, store: { ...store, write } }),
      yield* open(spending(), terms)
    ]

    yield* Effect.andThen(cutOff.submit("cut off", { input: {}, ...ann }), reserved.await)
    assert.equal(yield* tagOf(other.start("t", {}, ann)), "BudgetExceededError")
    yield* Effect.andThen(fails.open, Effect.exit(cutOff.wait("cut off")))
    assert.deepEqual([(yield* other.account("ann")).spent, yield* tagOf(other.continue("t"))], [{ money: 0 }, "Done"])
  })
)

it.effect(
  "refuses bad terms, and a store that keeps no records",
  withStore(function* ({ records: _, ...plain }) {
    const refusal = (terms) =>
      Effect.flatMap(open(spending(), capped(terms)), (threads) => Effect.flip(threads.start("t", {}, ann)))
    const refusals = yield* Effect.forEach(
      [{ timeZone: "Mars" }, { period: "week" }, { limits: { money: -1 } }, { key: "" }],
      refusal
    )
    assert.deepEqual(
      refusals.map(({ field, option }) => option ?? field),
      ["timeZone", "period", "money", "account key"]
    )
    assert.include((yield* Effect.flip(open(spending(), { ...capped(), store: plain }))).message, "`records`")
  })
)
