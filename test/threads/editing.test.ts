import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Random, Schema, Stream } from "effect"
import { Budget, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, chain, entries, Log, open, outage, says, withStore } from "./fixtures.ts"

const ask = () => Effect.map(Task.ask("?", Schema.Json), (answer) => ({ log: [answer] }))

it.effect(
  "new input is refused and the question stays usable, or the question is abandoned",
  withStore(function* (store) {
    const graph = StateGraph.make(Log)
      .addNode("review", ask, { onAbandon: says("declined") })
      .addEdge(START, "review")
      .compile()
    const threads = yield* open(graph)
    const first = yield* threads.start("t", { log: [1] })
    const before = yield* entries(store)
    assert.equal((yield* Effect.flip(threads.start("t", { log: ["refused"] }))).reason, "pending-work")
    assert.deepEqual(yield* entries(store), before)
    yield* threads.answer("t", answering(first, "yes"))

    const dropped = yield* threads.start("t", { log: [2] })
    const last = yield* threads.start("t", { log: [3] }, { abandon: true })
    assert.equal((yield* Effect.flip(threads.answer("t", answering(dropped, "late"))))._tag, "InvalidAnswerError")
    assert.deepEqual((yield* threads.answer("t", answering(last, "no"))).output.log, [1, "yes", 2, "declined", 3, "no"])
  })
)

it.effect(
  "updates as a node, in the place of its open question, and refuses a bad update",
  withStore(function* (store) {
    const threads = yield* open(chain({ a: ask, b: says("b") }))
    const paused = yield* threads.start("t", {})
    const before = [yield* entries(store), yield* threads.state("t")]
    for (const [node, values] of [
      ["nobody", {}],
      ["a", { typo: 1 }],
      ["a", { log: 1 }]
    ])
      assert.equal((yield* Effect.flip(threads.update("t", node, values)))._tag, "InvalidUpdateError")
    assert.deepEqual([yield* entries(store), yield* threads.state("t")], before)
    assert.equal((yield* Effect.flip(threads.update("none", "a", {})))._tag, "ThreadNotFoundError")

    assert.deepInclude(yield* threads.update("t", "a", { log: ["edit"] }), {
      state: { log: ["edit"] },
      next: ["b"],
      questions: []
    })
    assert.deepInclude((yield* threads.history("t"))[0], { source: "update", ran: ["a"] })
    assert.equal((yield* Effect.flip(threads.answer("t", answering(paused, 1))))._tag, "InvalidAnswerError")
    assert.deepEqual((yield* threads.continue("t")).output.log, ["edit", "b"])
  })
)

it.effect(
  "streams the checkpoints that history then gives, a page at a time",
  withStore(function* () {
    const threads = yield* open(chain({ a: says("a"), b: says("b"), c: says("c"), d: says("d") }))
    const events = yield* Stream.runCollect(threads.stream("t", { input: {} }))
    assert.deepEqual(events.at(-1).output.log, ["a", "b", "c", "d"])
    const pages = [yield* threads.history("t", { limit: 2 })]
    while (pages.at(-1).length > 0)
      pages.push(yield* threads.history("t", { limit: 2, before: pages.at(-1).at(-1).checkpointId }))
    assert.deepEqual(
      pages.map((page) => page.length),
      [2, 2, 1, 0]
    )
    assert.deepEqual(
      events.filter(({ _tag }) => _tag === "Committed"),
      pages
        .flat()
        .toReversed()
        .map((step) => ({ _tag: "Committed", ...step }))
    )
  })
)

it.effect(
  "migrates the unmerged write of a paused task's sibling",
  withStore(function* () {
    const release = (schema, amount) =>
      StateGraph.make(State.make({ amount: Schema.optionalKey(schema), log: State.append(Schema.Json) }))
        .addNode("price", () => Effect.succeed({ amount }))
        .addNode("review", ask)
        .addEdge(START, "price")
        .addEdge(START, "review")
        .compile()
    const paused = yield* (yield* open(release(Schema.String, "12"))).start("t", {})
    const changed = release(Schema.Int, 0)
    assert.include(yield* Effect.flip((yield* open(changed)).continue("t")), {
      _tag: "ThreadMismatchError",
      field: "amount"
    })
    const toNumber = (json) => ("amount" in json ? { ...json, amount: Number(json.amount) } : json)
    const threads = yield* open(changed, { migrations: [{ state: toNumber, update: toNumber }] })
    assert.deepEqual((yield* threads.answer("t", answering(paused, "ok"))).output, { amount: 12, log: ["ok"] })
  })
)

it.effect(
  "lets a repeated request finish the turn of a dead owner",
  withStore(function* (store) {
    const reached = yield* Deferred.make()
    const hang = Effect.flatMap(Deferred.succeed(reached, 0), (first) => (first ? Effect.never : says("b")()))
    const graph = chain({ a: says("a"), b: () => hang })
    const dead = yield* open(graph, { store: { ...store, renew: () => Effect.never } })
    yield* Effect.andThen(dead.submit("t", { input: { log: [1] }, requestId: "r" }), Deferred.await(reached))
    const repeat = yield* Effect.forkChild((yield* open(graph)).start("t", { log: [1] }, { requestId: "r" }))
    yield* TestClock.adjust("11 seconds")
    assert.deepEqual((yield* Fiber.join(repeat)).output.log, [1, "a", "b"])
  })
)

for (const landed of [false, true]) {
  it.effect(
    `applies a repeated request once, whichever write failed ${landed ? "after" : "before"} it was stored`,
    withStore(function* (store) {
      const graph = chain({ a: says("a"), b: says("b") })
      const threads = yield* open(graph)
      for (const earlier of [[], [0, "a", "b"]]) {
        for (let failAt = 1; failAt <= 3; failAt++) {
          const id = `${earlier.length}-${failAt}`
          if (earlier.length > 0) yield* threads.start(id, { log: [0] })
          let writes = 0
          const write = (...args) =>
            ++writes === failAt
              ? Effect.andThen(landed ? store.write(...args) : Effect.void, Effect.fail(outage))
              : store.write(...args)
          const send = (through) => through.start(id, { log: [1] }, { requestId: "r" })
          assert.strictEqual(yield* Effect.flip(send(yield* open(graph, { store: { ...store, write } }))), outage)
          assert.deepEqual((yield* send(threads)).output.log, [...earlier, 1, "a", "b"], id)
          assert.include(yield* threads.state(id), { status: "done", error: undefined })
        }
      }
    })
  )
}

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "keeps every checkpoint and the spend through random turns, updates, forks and prunes",
      withStore(function* () {
        const paid = () => Budget.spend({ calls: 1 }, says("b")())
        const threads = yield* open(chain({ a: says("a"), b: paid, c: ask }), { budget: {} })
        const known = new Map()
        let spent = 0
        const { state: initial } = (yield* threads.start("t", {})).checkpoint
        assert.deepEqual(initial.log, ["a", "b"])
        yield* Effect.gen(function* () {
          const before = yield* threads.state("t")
          const steps = yield* threads.history("t", { branches: true, limit: 1000 })
          for (const { checkpointId, next, state } of steps) {
            if (!known.has(checkpointId)) known.set(checkpointId, { next, state })
            assert.deepEqual({ next, state }, known.get(checkpointId))
          }
          assert.equal((yield* threads.history("t"))[0].checkpointId, before.checkpointId)
          assert.isAtLeast(before.spent.calls, spent)
          spent = before.spent.calls

          const { log } = before.state
          const action = yield* Random.choice(["start", "go on", "update", "fork", "prune"])
          if (action === "start") {
            const { checkpoint } = yield* threads.start("t", { log: [spent] }, { abandon: true })
            assert.deepEqual(checkpoint.state.log, [...log, spent, "a", "b"])
          } else if (action === "go on") {
            if (before.questions.length === 0) yield* threads.continue("t")
            else assert.deepEqual((yield* threads.answer("t", answering(before, "c"))).output.log, [...log, "c"])
          } else if (action === "update") {
            assert.deepEqual((yield* threads.update("t", "a", { log: ["u"] })).state.log, [...log, "u"])
          } else if (action === "fork") {
            const { checkpointId, next, state } = yield* Random.choice(steps)
            assert.deepInclude(yield* threads.fork("t", checkpointId), { next, state, spent: before.spent })
          } else {
            const keep = yield* Random.nextIntBetween(1, 8)
            yield* threads.prune("t", { keep })
            assert.deepEqual(yield* threads.state("t"), before)
            assert.deepEqual(
              (yield* threads.history("t", { branches: true })).map(({ checkpointId }) => checkpointId),
              steps.slice(0, keep).map(({ checkpointId }) => checkpointId)
            )
          }
        }).pipe(Effect.replicateEffect(name === "memory" ? 300 : 60), Random.withSeed(name))
      }, layer)
    )
  })
}
