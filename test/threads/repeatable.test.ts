import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Option, Schema } from "effect"
import { START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { chain, Log, mortal, open, says, withStore } from "./fixtures.ts"

const repeatable = (key, work) => Task.once(key, Schema.String, work, { repeatable: true })
const logging = (effect) => () => Effect.map(effect, (entry) => ({ log: [entry] }))

/** A side effect that hangs the first time, and a way to kill a process that is in the middle of it. */
const hanging = () => {
  const keys = []
  const started = Deferred.makeUnsafe()
  const effect = repeatable("x", (key) =>
    keys.push(key) === 1 ? Effect.andThen(Deferred.succeed(started, null), Effect.never) : Effect.succeed("done")
  )
  const crash = Effect.fnUntraced(function* (graph, store) {
    const { kill, threads } = yield* mortal(graph, store)
    yield* Effect.forkChild(threads.start("t", {}, { requestId: "r" }))
    yield* Deferred.await(started)
    yield* kill
    yield* TestClock.adjust("1 minute")
  })
  return { keys, effect, crash }
}

it.effect(
  "stores a repeatable side effect in one write, whether it succeeds or fails, and another in two",
  withStore(function* (store) {
    const writesOf = Effect.fnUntraced(function* (id, effect) {
      let writes = 0
      const counting = { ...store, write: (...args) => (writes++, store.write(...args)) }
      yield* (yield* open(chain({ a: logging(effect) }), { store: counting })).start(id, {})
      return writes
    })
    const done = () => Effect.succeed("done")
    const failing = Effect.orElseSucceed(
      repeatable("x", () => Effect.fail("no")),
      () => "failed"
    )
    const plain = yield* writesOf("plain", done())
    assert.equal(yield* writesOf("repeatable", repeatable("x", done)), plain + 1)
    assert.equal(yield* writesOf("failing", failing), plain + 1)
    assert.equal(yield* writesOf("other", Task.once("x", Schema.String, done)), plain + 2)
  })
)

const places = {
  "a node": (effect) => chain({ a: logging(effect) }),
  "a subgraph": (effect) => chain({ inner: chain({ a: logging(effect) }) }),
  "a called graph": (effect) => {
    const child = chain({ a: logging(effect) })
    return chain({ a: () => Task.call("child", child, {}) })
  },
  "the router of an input": (effect) =>
    StateGraph.make(Log)
      .addNode("a", says("done"))
      .addConditionalEdges(START, () => Effect.as(effect, "a"), ["a"])
      .compile()
}

const routing = places["the router of an input"]
const plain = Effect.succeed("done")
const twice = Effect.andThen(
  repeatable("x", () => plain),
  repeatable("y", () => plain)
)

for (const [place, graphOf, requestId, more] of [
  ["the router of an input", routing, undefined, 0],
  ["the router of a subgraph's input", (effect) => chain({ inner: routing(effect) }), "r", 0],
  ["the router of a request that may come again, and one to store the run's id", routing, "r", 1]
])
  it.effect(
    `spends one write on each in ${String(place)}`,
    withStore(function* (store) {
      let writes = 0
      const counting = { ...store, write: (...args) => (writes++, store.write(...args)) }
      yield* (yield* open(graphOf(plain), { store: counting })).start("plain", {}, { requestId })
      writes = -writes
      yield* (yield* open(graphOf(twice), { store: counting })).start("t", {}, { requestId })
      assert.equal(writes, 2 + more)
    })
  )

for (const [place, graphOf] of Object.entries(places))
  it.effect(
    `keeps the idempotency key of a repeatable side effect in ${place} across a crash`,
    withStore(function* (store) {
      const { crash, effect, keys } = hanging()
      yield* crash(graphOf(effect), store)
      const { output } = yield* (yield* open(graphOf(effect))).start("t", {}, { requestId: "r" })
      assert.deepEqual([output.log, keys], [["done"], [keys[0], keys[0]]])
      yield* (yield* open(graphOf(effect))).start("another", {})
      assert.notEqual(keys[2], keys[0])
    })
  )

it.effect(
  "keeps that key when migrations rename its node and the subgraph around it",
  withStore(function* (store) {
    const { crash, effect, keys } = hanging()
    yield* crash(chain({ inner: chain({ a: logging(effect) }) }), store)
    const migrations = [
      { nodes: { inner: "nested" }, subgraphs: { nested: { nodes: { a: "b" } } } },
      { subgraphs: { nested: { nodes: { b: "c" } } } }
    ]
    yield* (yield* open(chain({ nested: chain({ c: logging(effect) }) }), { migrations })).continue("t")
    assert.deepEqual(keys, [keys[0], keys[0]])
  })
)

const known = Effect.map(
  Task.recorded("x", Schema.String),
  Option.getOrElse(() => "never started")
)

it.effect(
  "tells onAbandon of a repeatable side effect that a crash cut off",
  withStore(function* (store) {
    const { crash, effect } = hanging()
    const graph = StateGraph.make(Log)
      .addNode("a", logging(effect), { onAbandon: logging(known) })
      .addEdge(START, "a")
      .compile()
    yield* crash(graph, store)
    assert.deepEqual((yield* (yield* open(graph)).start("t", {}, { abandon: true })).output.log, ["unknown", "done"])
  })
)

it.effect(
  "tells a node that asks before it starts one",
  withStore(function* (store) {
    const { crash, effect } = hanging()
    const graph = chain({ a: logging(Effect.tap(known, effect)) })
    yield* crash(graph, store)
    assert.deepEqual((yield* (yield* open(graph)).continue("t")).output.log, ["unknown"])
  })
)

it.effect(
  "remembers a repeatable side effect that a cancellation interrupted",
  withStore(function* () {
    const started = yield* Deferred.make()
    const stuck = repeatable("x", () => Effect.andThen(Deferred.succeed(started, null), Effect.never))
    const threads = yield* open(chain({ a: logging(stuck) }))
    yield* threads.submit("t", { input: {} })
    yield* Deferred.await(started)
    yield* threads.cancel("t")
    assert.deepEqual((yield* (yield* open(chain({ a: logging(known) }))).continue("t")).output.log, ["unknown"])
  })
)
