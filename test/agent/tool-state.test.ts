import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Layer, Schema } from "effect"
import {
  Agent,
  Checkpointer,
  END,
  Messages,
  ModelNode,
  Send,
  START,
  State,
  StateGraph,
  Task,
  Thread,
  ToolNode
} from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { Toolkit } from "effect/ai"
import { TestRunner } from "effect/cluster"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, mortal, open } from "../threads/fixtures.ts"
import { Boom, call, calls, question, results, scenario, tool, toolkit } from "./fixtures.ts"

const Shop = State.make({
  cart: State.append(Schema.Int),
  total: State.reduce(Schema.BigInt, { initial: 0n, combine: (sum, more) => sum + more }),
  latest: Schema.optionalKey(Schema.Date)
})
const Desk = State.make({ messages: Messages.field, ...Shop.fields })
const buy = ({ n }) => Effect.as(ToolNode.write(Shop, { cart: [n], total: BigInt(n), latest: new Date(n) }), n)
const buying = { look: buy, refund: buy }
const shopOf = ({ cart, latest, total }) => [cart, total, latest?.getTime()]
const agent = Agent.make({ state: Shop, toolkit, approval: { refund: true } })
const approve = { decision: "approve" }
const pausing = [calls(call("look", 1), call("refund", 2), call("look", 3)), "Done."]

const own = StateGraph.make(Desk)
  .addNode("model", ModelNode.make({ toolkit }))
  .addNode("tools", ToolNode.make({ state: Shop, toolkit, approval: { refund: true } }), {
    onAbandon: ToolNode.onAbandon
  })
  .addEdge(START, "model")
  .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
  .addEdge("tools", "model")
  .compile()
const parent = StateGraph.make(Desk).addSubgraph("agent", agent)
const shapes = {
  "an agent": agent,
  "a graph of one's own": own,
  "a subgraph": parent.addEdge(START, "agent").compile(),
  "a Send": parent.addConditionalEdges(START, ({ messages }) => Send.make("agent", { messages }), ["agent"]).compile()
}

it.effect("writes merge in call order, whichever call ends first, and the next round reads them", () => {
  const second = Deferred.makeUnsafe()
  return scenario(
    [calls(call("look", 1), call("look", 2)), calls(call("refund", 0)), "Done."],
    function* () {
      const output = yield* Agent.make({ state: Shop, toolkit }).invoke({ ...question, cart: [9] })
      assert.deepEqual(shopOf(output), [[9, 1, 2], 3n, 2])
      assert.deepEqual(results(output).at(-1), [9, 1, 2])
    },
    {
      look: (params) =>
        params.n === 1
          ? Effect.andThen(Deferred.await(second), buy(params))
          : Effect.tap(buy(params), Deferred.succeed(second, 0)),
      refund: () => Effect.map(ToolNode.read(Shop), ({ cart }) => cart)
    }
  )
})

it.effect("a call that fails writes nothing, whether the failure is returned or is tried again", () => {
  const kit = Toolkit.make(tool("soft", { failureMode: "return" }), tool("hard"))
  let starts = 0
  const handlers = kit.toLayer({
    soft: (params) => Effect.andThen(buy(params), Effect.fail(new Boom())),
    hard: (params) => Effect.tap(buy(params), () => (starts++ === 0 ? Effect.fail(new Boom()) : Effect.void))
  })
  return scenario([calls(call("soft", 1), call("hard", 2)), "Done."], function* () {
    const threads = yield* open(Agent.make({ state: Shop, toolkit: kit }), { errors: Boom })
    assert.instanceOf(yield* Effect.flip(threads.start("t", question)), Boom)
    assert.deepEqual(shopOf((yield* threads.continue("t")).output), [[2], 2n, 2])
  }).pipe(Effect.provide(handlers))
})

for (const [name, graph] of Object.entries(shapes)) {
  for (const { layer, name: store, skip } of stores) {
    it.live.skipIf(skip)(`in ${name} on ${store}, writes outlast a sibling's pause and a restart`, () =>
      scenario(
        pausing,
        function* (ran) {
          yield* Effect.gen(function* () {
            const paused = yield* (yield* open(graph)).start("t", question)
            const { output } = yield* (yield* open(graph)).answer("t", answering(paused, approve))
            assert.deepEqual(shopOf(output), [[1, 2, 3], 6n, 3])
            assert.deepEqual(ran, ["look 1", "look 3", "refund 2"])
          }).pipe(Effect.scoped, Effect.provide(layer, { local: true }))
        },
        buying
      )
    )
  }

  it.effect(`in ${name}, finished calls keep their writes when the work is abandoned`, () =>
    scenario(
      pausing,
      function* () {
        const { checkpoint } = yield* graph.run(question)
        assert.deepEqual(shopOf(yield* graph.invoke({ messages: "Never mind." }, { after: checkpoint })), [
          [1, 3],
          4n,
          3
        ])
      },
      buying
    )
  )
}

it.live("writes outlast a pause on the cluster", () =>
  scenario(
    pausing,
    function* () {
      const Threads = Thread.define("shop", agent)
      const output = yield* Threads.use((threads) =>
        Effect.flatMap(threads.start("t", { ...question, total: 4n }), (paused) =>
          threads.answer("t", answering(paused, approve))
        )
      ).pipe(Effect.provide(Layer.provide(ClusterThreads.layer(Threads), TestRunner.layer)))
      assert.deepEqual(shopOf(output.output), [[1, 2, 3], 10n, 3])
    },
    buying
  )
)

it.effect("a write outlasts a crash, and whoever settles the unknown sibling cannot write", () => {
  const hanging = Deferred.makeUnsafe()
  const serial = Agent.make({ state: Shop, toolkit, concurrency: 1 })
  return scenario(
    [calls(call("look", 1), call("refund", 2)), "Done."],
    function* (ran) {
      const { kill, threads: first } = yield* mortal(serial, yield* Checkpointer.Checkpointer)
      yield* Effect.forkChild(first.start("t", question))
      yield* Deferred.await(hanging)
      yield* kill
      yield* TestClock.adjust("5 minutes")
      const threads = yield* open(serial)
      const paused = yield* threads.continue("t")
      const forged = { result: { isFailure: false, result: 2, writes: [{ cart: [99] }] } }
      assert.equal((yield* Effect.flip(threads.answer("t", answering(paused, forged))))._tag, "InvalidAnswerError")
      const { output } = yield* threads.answer("t", answering(paused, "rerun"))
      assert.deepEqual(shopOf(output), [[1, 2], 3n, 2])
      assert.deepEqual(ran, ["look 1", "refund 2", "refund 2"])
    },
    {
      look: buy,
      refund: (params, ran) =>
        Effect.tap(buy(params), () =>
          ran.length === 2 ? Effect.andThen(Deferred.succeed(hanging, 0), Effect.never) : Effect.void
        )
    }
  )
})

it.effect("a hand-over takes along the writes of every round, and keeps private fields private", () =>
  scenario(
    [calls(call("look", 1)), calls(call("look", 2), { name: "transfer_to_till" })],
    function* () {
      const { cart, latest } = Shop.fields
      const output = yield* StateGraph.make(State.make({ messages: Messages.field, cart, latest }))
        .addSubgraph("agent", Agent.make({ state: Shop, toolkit, handoffs: { till: "To pay" } }), { ends: ["till"] })
        .addNode("till", () => Effect.succeed({ cart: [0] }))
        .addEdge(START, "agent")
        .compile()
        .invoke({ ...question, cart: [9] })
      assert.deepEqual(shopOf(output), [[9, 1, 2, 0], undefined, 2])
    },
    buying
  )
)

it.effect("an agent with a typed answer gives its state too", () =>
  scenario(
    [calls(call("look", 1)), calls({ name: "final_answer", params: { answer: 5 } })],
    function* () {
      const output = yield* Agent.make({ state: Desk, toolkit, answer: Schema.Int }).invoke(question)
      assert.deepEqual([output.answer, ...shopOf(output)], [5, [1], 1n, 1])
    },
    buying
  )
)

describe("a write is refused by name", () => {
  for (const [field, update] of Object.entries({
    nope: { nope: 1 },
    cart: { cart: ["tea"] },
    messages: { messages: "Hi" }
  })) {
    it.effect(field, () =>
      scenario(
        [calls(call("look", 1))],
        function* () {
          const error = yield* Effect.flip(agent.invoke(question))
          assert.deepEqual([error._tag, error.field], ["InvalidUpdateError", field])
        },
        { look: () => Effect.as(ToolNode.write(Shop, update), 1) }
      )
    )
  }
})

describe("several writes to one reducer", () => {
  const twice = (field, write, body) =>
    scenario(
      [calls(call("look", 1), call("look", 2)), "Done."],
      function* () {
        body(yield* Effect.result(Agent.make({ state: State.make({ field }), toolkit }).invoke(question)))
      },
      { look: ({ n }) => Effect.as(ToolNode.write(State.make({ field }), { field: write(n) }), n) }
    )
  const List = Schema.Array(Schema.Int)

  it.effect("give what the reducer gives in call order", () =>
    twice(
      State.reduce(List, { initial: [0], combine: (old, more) => [...more, ...old] }),
      (n) => [n],
      ({ success }) => assert.deepEqual(success.field, [2, 1, 0])
    )
  )

  it.effect("each pass through a reducer that takes one change at a time", () =>
    twice(
      State.reduce(List, { initial: [], update: Schema.Int, combine: (old, n) => [...old, n] }),
      (n) => n,
      ({ success }) => assert.deepEqual(success.field, [1, 2])
    )
  )
})

describe("a reducer that takes one change at a time", () => {
  const Log = State.make({
    messages: Messages.field,
    log: State.reduce(Schema.Array(Schema.Int), {
      initial: [],
      update: Schema.Int,
      combine: (old, n) => (n < 0 ? Effect.fail(new Boom()) : [...old, n])
    })
  })
  const note = ({ n }) => Effect.as(ToolNode.write(Log, { log: n }), n)
  const noting = { look: note, refund: note }
  const alone = Agent.make({ state: Log, toolkit, approval: { refund: true } })
  const nested = StateGraph.make(Log).addSubgraph("agent", alone).addEdge(START, "agent").compile()

  for (const [name, graph] of Object.entries({ "an agent": alone, "a subgraph": nested })) {
    it.effect(`in ${name}, gets each finished call's write when the work is abandoned`, () =>
      scenario(
        pausing,
        function* () {
          const { checkpoint } = yield* graph.run(question)
          assert.deepEqual((yield* graph.invoke({ messages: "Never mind." }, { after: checkpoint })).log, [1, 3])
        },
        noting
      )
    )

    it.effect(`in ${name}, fails the run by refusing a write, and new input keeps the others`, () =>
      scenario(
        [calls(call("look", 1), call("look", -1), call("look", 3)), "Done."],
        function* () {
          const threads = yield* open(graph, { errors: Boom })
          assert.instanceOf(yield* Effect.flip(threads.start("t", question)), Boom)
          assert.deepEqual(
            (yield* threads.start("t", { messages: "Never mind." }, { abandon: true })).output.log,
            [1, 3]
          )
        },
        noting
      )
    )
  }

  it.effect("gets each write of a turn at a hand-over, across a pause and a restart", () =>
    scenario(
      [
        calls(call("look", 1), call("look", 2)),
        calls(call("refund", 3), call("look", 4), { name: "transfer_to_till" })
      ],
      function* () {
        const seller = Agent.make({ state: Log, toolkit, approval: { refund: true }, handoffs: { till: "To pay" } })
        const graph = StateGraph.make(Log)
          .addSubgraph("agent", seller, { ends: ["till"] })
          .addNode("till", () => Effect.succeed({ log: 5 }))
          .addEdge(START, "agent")
          .compile()
        const paused = yield* (yield* open(graph)).start("t", { ...question, log: 0 })
        const { output } = yield* (yield* open(graph)).answer("t", answering(paused, approve))
        assert.deepEqual(output.log, [0, 1, 2, 3, 4, 5])
      },
      noting
    )
  )
})

it("an agent's state cannot have another kind of messages", () => {
  assert.throws(() => Agent.make({ state: State.make({ messages: Schema.String }) }), /must be Messages.field/)
})

it.effect("a handler that asks a question writes once", () =>
  scenario(
    [calls(call("look", 1)), "Done."],
    function* () {
      const paused = yield* agent.run(question)
      assert.deepEqual(shopOf(yield* agent.invoke(paused.checkpoint, { answers: answering(paused, 7) })), [[1], 1n, 1])
    },
    { look: (params) => Effect.andThen(buy(params), Task.ask("Sure?", Schema.Int)) }
  )
)
