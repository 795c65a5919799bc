import { assert, it } from "@effect/vitest"
import { Deferred, Effect } from "effect"
import { Agent, Checkpointer, Messages, ModelNode, START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { chain, entries, mortal, open, passing } from "../threads/fixtures.ts"
import { call, calls, question, results, scenario, tool } from "./fixtures.ts"

const toolkit = Toolkit.make(tool("look").annotate(Tool.Idempotent, true), tool("refund"))
const three = [call("look", 1), call("look", 2), call("look", 3)]

/** The writes of a turn with one round of calls, beyond those of a round that runs none. */
const writesFor = (made, options = {}) =>
  scenario(
    [calls(call("unknown", 0)), "done", calls(...made), "done"],
    function* (ran) {
      const store = yield* Checkpointer.Checkpointer
      let writes = 0
      const counting = { ...store, write: (...args) => (writes++, store.write(...args)) }
      const threads = yield* open(Agent.make({ toolkit, ...options }), { store: counting })
      yield* threads.start("none", question)
      writes = -writes
      yield* passing("10 seconds", threads.start("t", question))
      assert.lengthOf(ran, made.length)
      return writes
    },
    { look: ({ n }) => Effect.as(Effect.sleep(n * 100), n) }
  )

it.effect("spends one write on each repeatable call, and two on another", () =>
  Effect.gen(function* () {
    assert.equal(yield* writesFor([call("look", 1)]), 1)
    assert.equal(yield* writesFor(three), 3)
    assert.equal(yield* writesFor(three, { concurrency: 1 }), 3)
    assert.equal(yield* writesFor([call("refund", 1)]), 2)
  })
)

it.effect("spends one write on an approval rule's verdict", () =>
  Effect.gen(function* () {
    assert.equal(yield* writesFor([call("look", 1)], { approval: { look: () => false } }), 2)
  })
)

const PAGE = "The text of the page"
const finding = { look: () => Effect.succeed(PAGE) }
const around = () => StateGraph.make(State.make({ messages: Messages.field }))

it.effect("stores a repeatable call's result once, at the top and in a called graph", () =>
  scenario(
    [calls(call("look", 1)), "done", calls(call("look", 2)), "done"],
    function* () {
      const agent = Agent.make({ toolkit })
      const calling = chain({ ask: () => Effect.as(Task.call("helper", agent, question), {}) })
      for (const [id, graph, input] of [
        ["top", agent, question],
        ["called", calling, {}]
      ]) {
        yield* (yield* open(graph)).start(id, input)
        const log = yield* entries(yield* Checkpointer.Checkpointer, id)
        assert.lengthOf(
          log.filter(({ data }) => data.includes(PAGE)),
          1,
          id
        )
      }
    },
    finding
  )
)

it.effect("keeps a repeatable call's result if its node fails after it", () =>
  scenario(
    [calls(call("look", 1))],
    function* (ran) {
      const [model, tools] = [ModelNode.make({ toolkit }), ToolNode.make({ toolkit })]
      const graphWith = (after) =>
        around()
          .addNode("model", model)
          .addNode("tools", (state) => Effect.tap(tools(state), after))
          .addEdge(START, "model")
          .addEdge("model", "tools")
          .compile()
      assert.equal(yield* Effect.flip((yield* open(graphWith(Effect.fail("late")))).start("t", question)), "late")
      const { output } = yield* (yield* open(graphWith(Effect.void))).continue("t")
      assert.deepEqual([results(output), ran], [[PAGE], ["look 1"]])
    },
    finding
  )
)

for (const [concurrency, third] of [
  [1, "was not run"],
  [3, "may have taken effect"]
])
  it.effect(`tells the model what a crash left of repeatable calls that ran ${concurrency} at a time`, () => {
    const started = Deferred.makeUnsafe()
    const hang = Effect.andThen(Deferred.succeed(started, null), Effect.never)
    return scenario(
      [calls(...three), "done"],
      function* () {
        const agent = Agent.make({ toolkit, concurrency })
        const { kill, threads } = yield* mortal(agent, yield* Checkpointer.Checkpointer)
        yield* Effect.forkChild(threads.start("t", question))
        yield* Effect.all([Deferred.await(started), TestClock.adjust(1), kill, TestClock.adjust("1 minute")])
        const told = results((yield* (yield* open(agent)).start("t", question, { abandon: true })).output)
        assert.equal(told[0], 1)
        assert.include(told[1], "may have taken effect")
        assert.include(told[2], third)
      },
      { look: ({ n }) => (n === 1 ? Effect.succeed(n) : hang) }
    )
  })
