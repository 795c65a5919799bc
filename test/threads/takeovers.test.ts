import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Budget, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { chain, Log, mortal, observed, open, outage, says, withStore } from "./fixtures.ts"

/** One life of a process: it does `work`, is killed a moment later, and its leases run out. */
const life = Effect.fnUntraced(function* (graph, store, work, options?) {
  const { kill, threads } = yield* mortal(graph, store, options)
  yield* Effect.forkChild(Effect.exit(work(threads)))
  yield* TestClock.adjust(100)
  yield* kill
  yield* TestClock.adjust("10 seconds")
})
const recover = (threads) => threads.recover()

const ways = {
  recover,
  "a repeated request": (threads) => threads.start("t", {}, { requestId: "r" }),
  continue: (threads) => threads.continue("t")
}
for (const [way, takeOver] of Object.entries(ways)) {
  it.effect(
    `fails a thread that is taken over by ${way} too often without progress, and lets it go on by hand`,
    withStore(function* (store) {
      let [starts, work] = [0, Effect.never]
      // Neither a reservation nor a side effect that starts again is progress.
      const stuck = () =>
        Budget.spend(
          { tokens: 1 },
          Task.once("x", Schema.Void, () => (starts++, work), { repeatable: true })
        )
      const graph = chain({ a: says("a"), stuck })
      const options = { maxTakeovers: 3, budget: {} }
      const { count, logs } = yield* observed(
        Effect.gen(function* () {
          yield* life(graph, store, (threads) => threads.start("t", {}, { requestId: "r" }), options)
          for (let n = 0; n < 4; n++) yield* life(graph, store, takeOver, options)
        })
      )
      const threads = yield* open(graph, options)
      const { error, status } = yield* threads.state("t")
      assert.deepEqual(
        [starts, status, error.tag, count("stategraph_takeovers_total")],
        [4, "failed", "TooManyTakeovers", 3]
      )
      assert.include(error.message, "3 times without any progress in stuck")
      assert.include(logs, error.message)
      assert.include(yield* Effect.flip(threads.wait("t")), { _tag: "RunFailedError", tag: "TooManyTakeovers" })
      work = Effect.void
      assert.deepEqual((yield* threads.continue("t")).output.log, ["a"])
    })
  )
}

const slowly = (n) => Effect.delay(Effect.succeed(n), 70)
const eight = [1, 2, 3, 4, 5, 6, 7, 8]
const inSteps = chain(Object.fromEntries(eight.map((n) => [`n${n}`, () => slowly({ log: [n] })])))
const healthy = {
  supersteps: inSteps,
  "a subgraph's supersteps": chain({ inner: inSteps }),
  "recorded side effects": chain({
    a: () =>
      Effect.map(
        Effect.forEach(eight, (n) => Task.once(`${n}`, Schema.Int, () => slowly(n), { repeatable: true })),
        (log) => ({ log })
      )
  })
}
for (const [progress, graph] of Object.entries(healthy)) {
  it.effect(
    `never fails work that is killed again and again while it makes progress in ${progress}`,
    withStore(function* (store) {
      yield* life(graph, store, (threads) => threads.start("t", {}))
      for (let n = 0; n < 8; n++) yield* life(graph, store, recover, { maxTakeovers: 1 })
      assert.deepInclude(yield* (yield* open(graph)).state("t"), { status: "done", state: { log: eight } })
    })
  )
}

it.effect(
  "tries a suspect alone, so that the threads that died beside it finish",
  withStore(function* (store) {
    let kill
    const graph = chain({
      work: ({ log }) =>
        log[0] === "a-poison"
          ? Effect.andThen(
              Effect.delay(
                Effect.suspend(() => Effect.forkDetach(kill)),
                100
              ),
              Effect.never
            )
          : Effect.sleep(1000)
    })
    const ids = ["a-poison", "b", "c", "d"]
    for (let n = 0; n < 8; n++) {
      const process = yield* mortal(graph, store, { maxTakeovers: 4 })
      kill = process.kill
      if (n === 0) for (const id of ids) yield* process.threads.submit(id, { input: { log: [id] } })
      else yield* Effect.forkChild(Effect.exit(process.threads.recover()))
      yield* TestClock.adjust("20 seconds")
    }
    const listed = yield* (yield* open(graph)).list()
    assert.deepEqual(
      listed.map(({ status }) => status),
      ["failed", "done", "done", "done"]
    )
  })
)

it.effect(
  "cancels a suspect that waits for its turn to be tried",
  withStore(function* (store) {
    const graph = chain({ a: () => Effect.never })
    yield* life(graph, store, (threads) => Effect.forEach(["a", "b"], (id) => threads.submit(id, { input: {} })))
    yield* Effect.forkChild((yield* open(graph, { maxTakeovers: 1 })).recover())
    yield* TestClock.adjust(1)
    const other = yield* open(graph)
    yield* Effect.forkChild(other.cancel("b"))
    yield* TestClock.adjust("3 seconds")
    assert.deepEqual(
      (yield* other.list()).map(({ status }) => status),
      ["running", "stopped"]
    )
  })
)

for (const thread of ["a new thread", "a thread with a past"]) {
  it.effect(
    `refuses a repeated input whose entry router keeps killing the process, on ${thread}`,
    withStore(function* (store) {
      let starts = 0
      const graph = StateGraph.make(State.make({ bad: Schema.Boolean }))
        .addNode("a", () => Effect.void)
        .addConditionalEdges(START, ({ bad }) => (bad ? (starts++, Effect.never) : Effect.succeed("a")), ["a"])
        .compile()
      const threads = yield* open(graph, { maxTakeovers: 2 })
      if (thread !== "a new thread") yield* threads.start("t", { bad: false })
      const send = (on) => on.start("t", { bad: true }, { requestId: "r" })
      for (let n = 0; n < 3; n++) yield* life(graph, store, send, { maxTakeovers: 2 })
      assert.deepEqual([(yield* Effect.flip(send(threads))).tag, starts], ["TooManyTakeovers", 3])
      assert.equal((yield* threads.start("t", { bad: false }, { requestId: "next" }))._tag, "Done")
    })
  )
}

it.effect(
  "does not count input that its reducer refuses in good order",
  withStore(function* () {
    const field = State.reduce(Schema.Int, { initial: 0, combine: (_, n) => (n > 0 ? Effect.fail("no") : n) })
    const threads = yield* open(chain({ a: () => Effect.void }, {}, State.make({ n: field })), { maxTakeovers: 1 })
    yield* threads.start("t", {})
    for (let n = 0; n < 4; n++) assert.equal(yield* Effect.flip(threads.start("t", { n: 1 }, { requestId: "r" })), "no")
  })
)

const siblings = StateGraph.make(Log)
  .addNode("a", says("a"))
  .addNode("b", () => Effect.never)
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile()

for (const next of ["state", "cancel", "update", "cancel and update"]) {
  it.effect(
    `keeps a finished sibling's write through a crash and then ${next}`,
    withStore(function* (store) {
      yield* life(siblings, store, (threads) => threads.start("t", {}))
      const threads = yield* open(siblings)
      if (next.includes("cancel")) yield* threads.cancel("t")
      if (next.includes("update")) yield* threads.update("t", "b", { log: ["b"] })
      assert.deepEqual((yield* threads.state("t")).state.log, next.includes("update") ? ["a", "b"] : ["a"])
    })
  )
}

it.effect(
  "keeps a finished sibling's write when the store fails on a later one",
  withStore(function* (store) {
    let writes = 0
    const graph = StateGraph.make(Log)
      .addNode("a", says("a"))
      .addNode("b", () => Task.once("x", Schema.Void, () => Effect.void))
      .addEdge(START, "a")
      .addEdge(START, "b")
      .compile()
    const write = (...args) => (++writes === 3 ? Effect.fail(outage) : store.write(...args))
    const threads = yield* open(graph, { store: { ...store, write } })
    yield* Effect.flip(threads.start("t", {}))
    assert.deepInclude(yield* threads.state("t"), { status: "failed", state: { log: ["a"] } })
  })
)

it.effect(
  "recovers the healthy threads beside one whose head is unreadable, and deletes that one",
  withStore(function* (store) {
    let work = Effect.never
    const graph = chain({ a: () => work })
    yield* life(graph, store, (threads) => Effect.forEach(["a", "b", "c"], (id) => threads.submit(id, { input: {} })))
    const { epoch } = yield* store.acquire({ graph: "graph", id: "b" }, { owner: "x", millis: 1, create: false })
    yield* store.write(
      { graph: "graph", id: "b", epoch, owner: "x" },
      { head: { status: "running", meta: "{" }, release: true }
    )
    work = Effect.void
    const threads = yield* open(graph)
    const { logs } = yield* observed(Effect.map(threads.recover(), (ids) => assert.deepEqual(ids, ["a", "c"])))
    assert.include(logs[0], 'Thread "b" was not recovered')
    yield* threads.delete("b")
    assert.lengthOf(yield* threads.list(), 2)
  })
)
