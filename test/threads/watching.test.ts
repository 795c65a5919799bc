import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Stream } from "effect"
import { TestClock } from "effect/testing"
import { chain, open, outage, passing, says, withStore } from "./fixtures.ts"

/** An owner whose turns wait for `go`, and another process that counts what it asks of the store. */
const setUp = Effect.fnUntraced(function* (store, ids, changes = {}) {
  const go = yield* Deferred.make()
  const graph = chain({ a: () => Effect.as(Deferred.await(go), { log: ["a"] }), b: says("b") })
  const owner = yield* open(graph)
  for (const id of ids) yield* owner.submit(id, { input: { log: [id] } })

  let queries = 0
  const own = { ...store, ...changes }
  const counting = Object.fromEntries(
    ["head", "list", "read"].map((name) => [name, (...args) => (queries++, own[name](...args))])
  )
  const threads = yield* open(graph, { store: { ...own, ...counting } })
  const queriesIn = (time) => Effect.suspend(() => ((queries = 0), Effect.map(TestClock.adjust(time), () => queries)))
  const all = (read, of = ids) =>
    Effect.tap(Effect.forkChild(Effect.forEach(of, read, { concurrency: "unbounded" })), TestClock.adjust(50))
  return { threads, queriesIn, all, finish: Deferred.succeed(go, null) }
})

const fifty = Array.from({ length: 50 }, (_, index) => `t${index}`)

it.effect(
  "asks the store once for all the readers of a thread, and tells each of every commit",
  withStore(function* (store) {
    const { all, finish, queriesIn, threads } = yield* setUp(store, ["t"])
    const readers = yield* all(() => Stream.runCollect(threads.attach("t", { after: 0 })), fifty)
    assert.equal(yield* queriesIn("1 second"), 10)
    yield* finish
    assert.isAtMost(yield* queriesIn("1 second"), 10)
    for (const events of yield* Fiber.join(readers))
      assert.deepEqual(
        events.map(({ output, step }) => output?.log ?? step),
        [0, 1, 2, ["t", "a", "b"]]
      )
    assert.equal(yield* queriesIn("1 second"), 0)
  })
)

it.effect(
  "asks once for the readers of many threads",
  withStore(function* (store) {
    const { all, finish, queriesIn, threads } = yield* setUp(store, fifty)
    const readers = yield* all(threads.wait)
    assert.equal(yield* queriesIn("1 second"), 10)
    yield* finish
    const outcomes = yield* passing("1 second", Fiber.join(readers))
    assert.deepEqual(
      outcomes.map(({ output }) => output.log[0]),
      fifty
    )
  })
)

for (const [trouble, changes] of Object.entries({
  "many other threads run": {},
  "the list fails": { list: () => Effect.fail(outage) }
}))
  it.effect(
    `follows its threads when ${trouble}`,
    withStore(function* (store) {
      const { all, finish, threads } = yield* setUp(store, fifty, changes)
      const readers = yield* all(threads.wait, fifty.slice(-5))
      yield* TestClock.adjust("1 second")
      yield* finish
      assert.lengthOf(yield* passing("1 second", Fiber.join(readers)), 5)
    })
  )

it.effect(
  "goes on when a reader leaves or its thread cannot be read, and stops with the last",
  withStore(function* (store) {
    let broken = "none"
    const head = (key) => (key.id === broken ? Effect.fail(outage) : store.head(key))
    const { all, queriesIn, threads } = yield* setUp(store, ["a", "b"], { head })
    const [first, second, other] = yield* Effect.forEach(["a", "a", "b"], (id) => all(threads.wait, [id]))
    yield* Fiber.interrupt(first)
    broken = "b"
    assert.equal(yield* passing("1 second", Effect.flip(Fiber.join(other))), outage)
    assert.equal(yield* queriesIn("1 second"), 10)
    yield* Fiber.interrupt(second)
    assert.equal(yield* queriesIn("1 second"), 0)
  })
)
