import { describe, expect, it } from "@effect/vitest"
import { BigDecimal, Cause, Effect, Exit, Fiber, Scheduler, Schema } from "effect"
import { Budget, Checkpoint, Loop, Send, START, State, StateGraph } from "effect-stategraph"

const within = (limits, body) => Effect.provide(Effect.gen(body), Budget.layer(limits))
const pay = (cost) => Budget.spend(cost, Effect.void)
const expectUsage = (unit, expected) => Effect.map(Budget.usage(unit), (usage) => expect(usage).toMatchObject(expected))

describe("reserving", () => {
  it.effect("refuses with the figures, starts nothing and holds no unit", () =>
    within({ tokens: 10, pages: 5 }, function* () {
      yield* pay({ tokens: 3 })
      yield* Budget.reserve({ tokens: 4 })
      const error = yield* Effect.flip(Budget.spend({ pages: 1, tokens: 5 }, Effect.die("started")))
      expect(error).toMatchObject({
        _tag: "BudgetExceededError",
        unit: "tokens",
        limit: 10,
        spent: 3,
        reserved: 4,
        asked: 5
      })
      expect(error.message).toBe("The budget of 10 tokens cannot cover 5 more: 3 spent, 4 reserved")
      yield* expectUsage("pages", { spent: 0, reserved: 0 })
    })
  )

  it.effect("answers canAfford without spending, and takes zero as a limit", () =>
    within({ tokens: 1, money: 0 }, function* () {
      const costs = [{ tokens: 1 }, { tokens: 1 }, { tokens: 2 }, { money: 0 }, { money: 1e-9 }, { other: 1e9 }]
      expect(yield* Effect.forEach(costs, Budget.canAfford)).toEqual([true, true, false, true, false, true])
      yield* expectUsage("tokens", { spent: 0, reserved: 0 })
      yield* expectUsage("money", { limit: 0 })
    })
  )

  it.effect("takes any name as a unit", () =>
    within({ ["__proto__"]: 1 }, function* () {
      yield* pay({ ["__proto__"]: 1, constructor: 2 })
      expect(yield* Budget.canAfford({ ["__proto__"]: 1 })).toBe(false)
      yield* expectUsage("constructor", { limit: undefined, spent: 2 })
    })
  )

  it.effect.each(["modelcalls", "tool_calls", "token", "Money"])("refuses %s, which would limit nothing", (unit) =>
    Effect.map(Effect.flip(Budget.make({ [unit]: 1 })), (error) => expect(error.message).toContain("Spell the unit"))
  )

  it.effect.each([-1, NaN, Infinity, "3", null, BigDecimal.make(1n, -400)])("refuses bad amount %#", (bad) =>
    within({ tokens: 1 }, function* () {
      expect(yield* Effect.flip(Budget.make({ money: bad }))).toMatchObject({
        _tag: "InvalidLimitError",
        option: "money"
      })
      expect((yield* Effect.flip(Budget.setLimits({ tokens: 9, money: bad })))._tag).toBe("InvalidLimitError")
      expect(Cause.hasDies(yield* Effect.flip(Effect.sandbox(pay({ tokens: bad }))))).toBe(true)
      yield* expectUsage("tokens", { limit: 1, spent: 0, reserved: 0 })
    })
  )
})

describe("settling", () => {
  it.effect("records the true amount, below or above the reservation", () =>
    within({ tokens: 10 }, function* () {
      const call = (used) => Budget.spend({ tokens: 5, modelCalls: 1 }, Effect.succeed(used), (tokens) => ({ tokens }))
      expect(yield* call(2)).toBe(2)
      yield* call(20)
      yield* expectUsage("tokens", { spent: 22, reserved: 0, estimated: 0 })
      yield* expectUsage("modelCalls", { spent: 2, estimated: 0 })
      expect(yield* Budget.canAfford({ tokens: 0 })).toBe(false)
    })
  )

  it.effect("charges the reservation as an estimate when the true amount is not known", () =>
    within({}, function* () {
      expect(yield* Effect.flip(Budget.spend({ tokens: 1 }, Effect.fail("no")))).toBe("no")
      const fiber = yield* Effect.forkChild(Budget.spend({ tokens: 2 }, Effect.never), { startImmediately: true })
      yield* expectUsage("tokens", { reserved: 2 })
      yield* Fiber.interrupt(fiber)
      yield* Budget.spend({ tokens: 4 }, Effect.void, () => ({ tokens: undefined }))
      yield* Effect.exit(Budget.spend({ tokens: 8 }, Effect.void, () => ({ tokens: NaN })))
      yield* expectUsage("tokens", { spent: 15, estimated: 15, reserved: 0 })
    })
  )

  it.effect("releases work that never started, and counts only the first ending", () =>
    within({}, function* () {
      const released = yield* Effect.scoped(Budget.reserve({ tokens: 5 }))
      yield* released.settle()
      const { settle, start } = yield* Budget.reserve({ tokens: 5 })
      yield* Effect.all([start, settle({ tokens: 1 }), settle({ tokens: 3 })])
      yield* expectUsage("tokens", { spent: 1, estimated: 0, reserved: 0 })
    })
  )

  it.effect("counts money exactly", () =>
    within({ money: 0.3 }, function* () {
      yield* Effect.replicateEffect(pay({ money: 0.1 }), 3)
      yield* expectUsage("money", { spent: 0.3, reserved: 0 })
      expect(yield* Budget.canAfford({ money: 1e-30 })).toBe(false)
      yield* Budget.setLimits({ money: 1 })
      yield* Effect.replicateEffect(pay({ money: 1e-7 }), 1000)
      yield* pay({ money: BigDecimal.fromStringUnsafe("0.00000000000000000001") })
      const { spentExactly } = yield* Budget.usage("money")
      expect(BigDecimal.equals(spentExactly, BigDecimal.fromStringUnsafe("0.30010000000000000001"))).toBe(true)
    })
  )
})

describe("children", () => {
  it.effect("draw on their parent, and are refused by whichever falls short", () =>
    within({ tokens: 10 }, function* () {
      const [first, second] = yield* Effect.replicateEffect(Budget.make({ tokens: 7 }), 2)
      const on = (child, effect) => Effect.provideService(effect, Budget.Budget, child)
      yield* on(first, pay({ tokens: 6 }))
      expect(yield* Effect.flip(on(first, pay({ tokens: 2 })))).toMatchObject({ limit: 7, spent: 6 })
      yield* on(second, Budget.setLimits({ tokens: 99 }))
      expect(yield* Effect.flip(on(second, pay({ tokens: 5 })))).toMatchObject({ limit: 10, spent: 6 })
      yield* on(second, expectUsage("tokens", { spent: 0, reserved: 0 }))
      const grandchild = Effect.provide(Budget.spend({ tokens: 4 }, Effect.fail("no")), Budget.layer({}))
      yield* Effect.flip(on(second, grandchild))
      yield* on(second, expectUsage("tokens", { spent: 4 }))
      yield* expectUsage("tokens", { limit: 10, spent: 10, estimated: 4, reserved: 0 })
    })
  )

  it.effect("count earlier spending against themselves only", () =>
    within({}, function* () {
      const child = Budget.layer({ tokens: 5 }, { spent: { tokens: 4 } })
      expect(yield* Effect.provide(Budget.canAfford({ tokens: 2 }), child)).toBe(false)
      yield* expectUsage("tokens", { spent: 0 })
    })
  )
})

describe("in runs", () => {
  const empty = StateGraph.make(State.make({ log: State.append(Schema.String) }))
  const paid = (name, ran) => () =>
    Budget.spend(
      { modelCalls: 1 },
      Effect.sync(() => (ran.push(name), { log: [name] }))
    )
  const pair = (ran) =>
    empty.addNode("a", paid("a", ran)).addNode("b", paid("b", ran)).addEdge(START, "a").addEdge("a", "b").compile()

  it.effect("is shared by branches, subgraphs and nested runs", () =>
    within({}, function* () {
      const graph = empty
        .addSubgraph("sub", pair([]))
        .addNode("nested", () => pair([]).invoke({}))
        .addNode("sent", paid("sent", []))
        .addConditionalEdges(START, (state) => ["sub", "nested", Send.make("sent", state), Send.make("sent", state)])
        .compile()
      yield* graph.invoke({})
      yield* expectUsage("modelCalls", { spent: 6, reserved: 0 })
    })
  )

  it.effect("lets a graph go on with a larger budget, repeating nothing", () =>
    within({ modelCalls: 2 }, function* () {
      const ran = []
      const graph = empty
        .addNode("first", paid("first", ran))
        .addSubgraph("pair", pair(ran))
        .addEdge(START, "first")
        .addEdge("first", "pair")
        .compile()
      const { log } = yield* graph.invoke({}).pipe(
        Checkpoint.catchTag(graph, "BudgetExceededError", (_, checkpoint) => {
          expect([ran, checkpoint.next]).toEqual([["first", "a"], ["pair"]])
          return Effect.andThen(Budget.setLimits({ modelCalls: 3 }), graph.invoke(checkpoint))
        })
      )
      expect(log).toEqual(["first", "a", "b"])
      expect(ran).toEqual(log)
      yield* expectUsage("modelCalls", { limit: 3, spent: 3 })
    })
  )

  it.effect("lets a Loop go on in mid-iteration under a new budget", () =>
    Effect.gen(function* () {
      const ran = []
      const loop = Loop.make({
        graph: pair(ran),
        bind: (log) => ({ log }),
        update: (_, { log }) => log,
        done: (log) => log.length >= 6
      })
      const log = yield* loop.run([]).pipe(
        Effect.provide(Budget.layer({ modelCalls: 3 })),
        Loop.catchTag(loop, "BudgetExceededError", ({ spent }, { checkpoint, state }) => {
          expect([state, checkpoint.next]).toEqual([["a", "b"], ["b"]])
          const larger = Budget.layer({ modelCalls: 6 }, { spent: { modelCalls: spent } })
          return Effect.provide(loop.run(state, { checkpoint }), larger)
        })
      )
      expect(log.join("")).toBe("ababab")
      expect(ran).toEqual(log)
    })
  )
})

describe("1,000 parallel reservations with failures and interruptions", () => {
  const seeded = (seed) => (below) => (seed = (seed * 48_271) % 2_147_483_647) % below
  const turns = (count) => Effect.replicateEffect(Effect.yieldNow, count, { discard: true })

  it.live.each([1, 2, 3, 4, 5, 6, 7, 8])("grant nothing beyond a limit and leak nothing: seed %i", (seed) => {
    const pick = seeded(seed * 7919)
    // In cents, so that the test's own sums are exact.
    const limits = { root: 1500, a: 400, b: 700, c: 9999 }
    return within({ money: limits.root / 100 }, function* () {
      const budgets = { root: yield* Budget.Budget }
      for (const name of "abc") budgets[name] = yield* Budget.make({ money: limits[name] / 100 })
      const books = Object.fromEntries(Object.keys(limits).map((name) => [name, { taken: 0, estimated: 0, peak: 0 }]))
      const endings = new Set()

      const job = () => {
        const [owner, cost, fate, wait, length] = ["abc"[pick(3)], 1 + pick(9), pick(5), pick(20), pick(6)]
        const actual = pick(cost + 1)
        const book = (taken, estimated) => {
          for (const entry of [books[owner], books.root]) {
            entry.peak = Math.max(entry.peak, (entry.taken += taken))
            entry.estimated += estimated
          }
        }
        const outcome = [Effect.fail("failed"), Effect.die("died")][fate] ?? Effect.void
        // The test's books change only while the budget holds at least as much, so they never overstate it.
        const work = Effect.gen(function* () {
          const { settle, start } = yield* Budget.reserve({ money: cost / 100, calls: 1 })
          let started = false
          yield* Effect.acquireRelease(
            Effect.sync(() => book(cost, 0)),
            (_, exit) =>
              Effect.suspend(() => {
                endings.add(`${started ? "started" : "held"} ${Exit.hasInterrupts(exit) ? "interrupted" : exit._tag}`)
                if (Exit.isFailure(exit)) return Effect.sync(() => (started ? book(0, cost) : book(-cost, 0)))
                book(actual - cost, 0)
                return settle({ money: actual / 100 })
              })
          )
          yield* turns(length)
          yield* Effect.uninterruptible(Effect.map(start, () => (started = true)))
          yield* Effect.andThen(turns(length), outcome)
        }).pipe(
          Effect.scoped,
          Effect.tapErrorTag("BudgetExceededError", () => Effect.sync(() => endings.add("refused"))),
          Effect.provideService(Budget.Budget, budgets[owner])
        )
        const patience = pick(30)
        const raced = fate > 2 ? Effect.raceFirst(work, turns(patience)) : work
        return Effect.exit(Effect.andThen(turns(wait), raced)).pipe(
          // Fibers then also switch in the middle of the library's own steps.
          Effect.provideService(Scheduler.MaxOpsBeforeYield, 5 + pick(40))
        )
      }
      yield* Effect.all(Array.from({ length: 1000 }, job), { concurrency: "unbounded" })

      for (const [name, { estimated, peak, taken }] of Object.entries(books)) {
        expect(peak).toBeLessThanOrEqual(limits[name])
        yield* Effect.all([
          expectUsage("money", { reserved: 0, spent: taken / 100, estimated: estimated / 100 }),
          expectUsage("calls", { reserved: 0 })
        ]).pipe(Effect.provideService(Budget.Budget, budgets[name]))
      }
      expect([...endings]).toEqual(
        expect.arrayContaining([
          "refused",
          "held interrupted",
          "started interrupted",
          "started Failure",
          "started Success"
        ])
      )
    })
  })

  it.live("leak nothing through spend, wherever it is interrupted", () =>
    within({ tokens: 300 }, function* () {
      const pick = seeded(11)
      let begun = 0
      const work = Effect.suspend(
        () => (begun++, Effect.andThen(turns(pick(3)), pick(3) ? Effect.void : Effect.fail("no")))
      )
      const job = () =>
        Effect.exit(Effect.raceFirst(Budget.spend({ tokens: 1 }, work), turns(pick(8)))).pipe(
          Effect.provideService(Scheduler.MaxOpsBeforeYield, 4 + pick(20))
        )
      yield* Effect.all(Array.from({ length: 1000 }, job), { concurrency: "unbounded" })
      const { reserved, spent } = yield* Budget.usage("tokens")
      expect(reserved).toBe(0)
      expect(begun).toBeGreaterThan(100)
      expect(spent).toBeGreaterThanOrEqual(begun)
      expect(spent).toBeLessThanOrEqual(300)
    })
  )
})
