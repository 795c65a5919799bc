import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Command, START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { chain, Log, mortal, open, outage, says, withStore } from "./fixtures.ts"

const handingOver = (ran) => {
  const leave = () => Effect.sync(() => (ran.push("leave"), Command.parent({ goto: "b", update: { log: ["left"] } })))
  return StateGraph.make(Log)
    .addSubgraph("sub", chain({ first: says("first"), leave }), { ends: ["b"] })
    .addNode("b", says("b"))
    .addEdge(START, "sub")
    .compile()
}

const leaving = (threads, id) =>
  Effect.map(threads.history(id, { inner: true, tasks: true }), (steps) =>
    steps.filter(({ ran }) => ran[0] === "leave")
  )

it.effect(
  "lists the inner step that ends in Command.parent, and a fork there hands over without running it again",
  withStore(function* () {
    const ran = []
    const threads = yield* open(handingOver(ran))
    yield* threads.start("t", {})
    const [{ checkpointId, inner, next, step, tasks }] = yield* leaving(threads, "t")
    assert.deepEqual([inner.path, step, next, tasks[0].updates], [["sub"], 2, [], [{ log: ["left"] }]])
    yield* threads.fork("t", checkpointId)
    assert.deepEqual([(yield* threads.continue("t")).output.log, ran], [["left", "b"], ["leave"]])
  })
)

it.effect(
  "lists that step once after a death at any write",
  withStore(function* (store) {
    for (let fatal = 2, died = true; died; fatal++) {
      let writes = 0
      const write = (...args) => ((died = ++writes >= fatal), died ? Effect.fail(outage) : store.write(...args))
      const id = `t${fatal}`
      const { kill, threads } = yield* mortal(handingOver([]), { ...store, write })
      yield* Effect.all([Effect.exit(threads.start(id, {})), kill, TestClock.adjust("10 seconds")])
      const restarted = yield* open(handingOver([]))
      assert.deepEqual((yield* restarted.continue(id)).output.log, ["left", "b"])
      assert.lengthOf(yield* leaving(restarted, id), 1)
    }
  })
)

it.effect(
  "gives a side effect that had failed before a fork's inner step a new idempotency key",
  withStore(function* () {
    const keys = []
    const charge = Task.once("charge", Schema.Void, (key) => (keys.push(key) === 1 ? Effect.fail("no") : Effect.void))
    const child = chain({ wait: says("waited") })
    const node = () => Effect.catch(charge, () => Effect.andThen(Task.call("child", child, {}), charge))
    const threads = yield* open(chain({ sub: chain({ node }) }))
    yield* threads.start("t", {})
    const step = (yield* threads.history("t", { inner: true })).find(({ ran }) => ran[0] === "wait")
    yield* threads.fork("t", step.checkpointId)
    yield* threads.continue("t")
    assert.deepEqual([keys.length, keys[1] === keys[0], keys[2] === keys[0]], [3, true, false])
  })
)
