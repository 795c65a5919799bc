// What happens when two things meet on one thread, such as a cancel and a write, or a read and a turn.
import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Schema, Scope, Stream } from "effect"
import { Budget, END, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, Log, open, outage, says, withStore } from "./fixtures.ts"

it.effect(
  "a cancel that comes while a step is being stored takes effect after that step",
  withStore(function* (store) {
    const [stored, reply] = [yield* Deferred.make(), yield* Deferred.make()]
    let ran = false
    const hold = Effect.andThen(Deferred.succeed(stored, null), Deferred.await(reply))
    const slow = { ...store, write: (...args) => Effect.tap(store.write(...args), () => (ran ? hold : Effect.void)) }
    const a = () => Effect.sync(() => ((ran = true), { log: ["a"] }))
    const threads = yield* open(chain({ a, b: says("b") }), { store: slow })

    const abort = new AbortController()
    const turn = yield* Effect.forkChild(Effect.flip(threads.start("t", {}, { signal: abort.signal })))
    yield* Deferred.await(stored)
    abort.abort()
    yield* TestClock.adjust(1)
    yield* Deferred.succeed(reply, null)

    assert.deepInclude(yield* Fiber.join(turn), { _tag: "RunAbortedError", state: { log: ["a"] } })
    assert.deepEqual((yield* threads.continue("t")).output.log, ["a", "b"])
  })
)

it.effect(
  "a node whose router failed does not run again when the thread goes on",
  withStore(function* () {
    let [runs, routes] = [0, 0]
    const graph = StateGraph.make(Log)
      .addNode("a", () => Effect.sync(() => ({ log: [++runs] })))
      .addEdge(START, "a")
      .addConditionalEdges("a", () => (routes++ === 0 ? Effect.fail("no route") : Effect.succeed(END)), [END])
      .compile()
    assert.equal(yield* Effect.flip((yield* open(graph)).start("t", {})), "no route")
    assert.deepEqual((yield* (yield* open(graph)).continue("t")).output.log, [1])
  })
)

it.effect(
  "a read that a whole turn overtakes gives the status and the state of one moment",
  withStore(function* (store) {
    const graph = chain({ a: () => Effect.map(Task.ask("Well?", Schema.String), (text) => ({ log: [text] })) })
    const writer = yield* open(graph)
    const paused = yield* writer.start("t", {})
    const overtake = yield* Effect.cached(writer.answer("t", answering(paused, "yes")))
    const read = (...args) => Effect.andThen(overtake, store.read(...args))
    const reader = yield* open(graph, { store: { ...store, read } })
    assert.deepInclude(yield* reader.state("t"), { status: "done", state: { log: ["yes"] }, questions: [] })
  })
)

it.effect(
  "a turn whose owner died before it saw a cancel is stopped by whoever recovers it, and runs nothing",
  withStore(function* (store) {
    let starts = 0
    const started = yield* Deferred.make()
    const graph = chain({
      a: () => (++starts > 1 ? says("a")() : Effect.andThen(Deferred.succeed(started, null), Effect.never))
    })
    const owner = yield* Scope.make()
    yield* (yield* Scope.provide(open(graph), owner)).submit("t", { input: {} })
    yield* Deferred.await(started)
    yield* store.requestCancel({ graph: "graph", id: "t" })
    yield* Scope.close(owner, Exit.void)

    const threads = yield* open(graph)
    yield* threads.recover()
    const { error, status } = yield* threads.state("t")
    assert.deepEqual([status, error?.tag, starts], ["stopped", "RunAbortedError", 1])
  })
)

it.effect(
  "a field that a later release adds keeps the initial value that the thread ran with",
  withStore(function* () {
    const release = (fields) =>
      open(chain({ a: says("a") }, {}, State.make({ log: State.append(Schema.Json), ...fields })))
    const plan = (initial) => ({ plan: State.last(Schema.String, { initial }) })
    yield* (yield* release({})).start("t", {})
    yield* (yield* release(plan("free"))).start("t", {})
    assert.deepEqual((yield* (yield* release(plan("trial"))).state("t")).state, { log: ["a", "a"], plan: "free" })
  })
)

it.effect(
  "what a node spends from a budget of its own is stored with the thread",
  withStore(function* () {
    const a = () => Effect.provide(Budget.spend({ tokens: 3 }, Effect.void), Budget.layer({ tokens: 5 }))
    const threads = yield* open(chain({ a }), { budget: { tokens: 10 } })
    yield* threads.start("t", {})
    assert.deepEqual((yield* threads.state("t")).spent, { tokens: 3 })
  })
)

it.effect(
  "a turn that is taken over keeps the limits of its request",
  withStore(function* () {
    const started = yield* Deferred.make()
    const a = () => Effect.flatMap(Deferred.succeed(started, null), (first) => (first ? Effect.never : says("a")()))
    const graph = chain({ a, b: says("b") })
    const owner = yield* Scope.make()
    yield* (yield* Scope.provide(open(graph), owner)).submit("t", { input: {}, maxSupersteps: 1 })
    yield* Effect.andThen(Deferred.await(started), Scope.close(owner, Exit.void))

    const threads = yield* open(graph)
    yield* threads.recover()
    assert.deepInclude(yield* threads.state("t"), { status: "stopped", state: { log: ["a"] }, next: ["b"] })
  })
)

for (const [name, change] of Object.entries({
  "an update": (threads) => threads.update("t", "a", { log: ["edit"] }),
  "a fork": (threads) => Effect.flatMap(threads.history("t"), ([step]) => threads.fork("t", step.checkpointId))
}))
  it.effect(
    `${name} that a delete follows at once says that it was applied`,
    withStore(function* (store) {
      const graph = chain({ a: says("a") })
      const other = yield* open(graph)
      yield* other.start("t", {})
      const write = (lease, what) =>
        Effect.tap(store.write(lease, what), () => (what.release ? other.delete("t") : Effect.void))
      const error = yield* Effect.flip(change(yield* open(graph, { store: { ...store, write } })))
      assert.deepInclude(error, { _tag: "ThreadConflictError", reason: "already-applied" })
      assert.match(error.message, /changed as asked, and then deleted/)
    })
  )

it.effect(
  "a repeat that joins a turn and then takes it over streams the steps that were stored in between",
  withStore(function* (store) {
    const gate = yield* Deferred.make()
    // The first owner loses its connection just after it has sent the commit of `b`.
    let connection = "up"
    const write = (lease, what) => {
      if (lease.epoch > 1 || connection === "up") return store.write(lease, what)
      const sent = connection === "failing" ? store.write(lease, what) : Effect.void
      connection = "down"
      return Effect.andThen(sent, Effect.fail(outage))
    }
    const graph = chain({
      a: () => Deferred.await(gate),
      b: () => Effect.sync(() => void (connection = "failing")),
      c: says("c")
    })
    const threads = yield* open(graph, { store: { ...store, write } })
    const request = { input: {}, requestId: "r" }
    yield* threads.submit("t", request)
    const reader = yield* Effect.forkChild(Stream.runCollect(threads.stream("t", request)))
    yield* TestClock.adjust(1)
    yield* Effect.andThen(Deferred.succeed(gate, undefined), TestClock.adjust("15 seconds"))

    const commits = (yield* Fiber.join(reader)).filter(({ _tag }) => _tag === "Committed")
    assert.deepEqual(
      commits.flatMap(({ ran }) => ran),
      ["a", "b", "c"]
    )
  })
)
