import { assert, it } from "@effect/vitest"
import { Effect, Exit, Schema, Stream } from "effect"
import { START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { TestGraph } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

const asked = ({ questions }) => questions.map(({ question }) => question)

it.effect("gives a node its answers in order, and runs its side effect once", () =>
  Effect.gen(function* () {
    let charges = 0
    const node = Effect.gen(function* () {
      const receipt = yield* Task.once("charge", Schema.Int, () => Effect.sync(() => ++charges))
      const size = yield* Task.ask("Size?", Schema.Int)
      yield* Task.emit(size)
      return { receipt, gift: yield* Task.ask("Gift?", Schema.Boolean) }
    })
    const done = yield* TestGraph.runTask(node, { answers: [3, true] })
    assert.deepInclude(done, { _tag: "Done", value: { receipt: 1, gift: true }, emitted: [3, 3] })
    assert.deepEqual([asked(done), charges], [["Size?", "Gift?"], 1])

    const paused = yield* TestGraph.runTask(node, { answers: [3] })
    assert.deepEqual([paused._tag, asked(paused), charges], ["Paused", ["Size?", "Gift?"], 2])
  })
)

it.effect("runs parallel children and called graphs, with their questions and events", () =>
  Effect.gen(function* () {
    const child = StateGraph.make(State.make({ n: State.last(Schema.Int, { initial: 0 }) }))
      .addNode("ask", () => Effect.map(Task.ask("Inner?", Schema.Int), (n) => ({ n })))
      .addNode("tell", ({ n }) => Task.emit(n))
      .addEdge(START, "ask")
      .addEdge("ask", "tell")
      .compile()
    const both = Task.all({ inner: Task.call("child", child, {}), own: Task.ask("Own?", Schema.String) })
    const half = yield* TestGraph.runTask(both)
    assert.sameMembers(asked(half), ["Inner?", "Own?"])
    const answers = asked(half).map((question) => (question === "Own?" ? "yes" : 7))
    assert.equal((yield* TestGraph.runTask(both, { answers: answers.slice(0, 1) }))._tag, "Paused")
    assert.deepInclude(yield* TestGraph.runTask(both, { answers }), {
      value: { inner: { n: 7 }, own: "yes" },
      emitted: [7]
    })
  })
)

it.effect("fails as the task does, and on an answer that does not fit", () =>
  Effect.gen(function* () {
    assert.equal(yield* Effect.flip(TestGraph.runTask(Effect.fail("own"))), "own")
    assert.isTrue(Exit.hasDies(yield* Effect.exit(TestGraph.runTask(Effect.die("bug")))))
    const error = yield* Effect.flip(TestGraph.runTask(Task.ask("?", Schema.Int), { answers: ["seven"] }))
    assert.equal(error._tag, "InvalidAnswerError")
  })
)

const Shop = State.make({ cart: State.append(Schema.String) })

it.effect("runs a tool on a state, and keeps the writes of only the start that ended", () =>
  Effect.gen(function* () {
    const keys = []
    const toolkit = Toolkit.make(
      Tool.make("add", {
        parameters: Schema.Struct({ item: Schema.String }),
        success: Schema.Int,
        dependencies: [ToolNode.access(Shop), ToolNode.Call, Task.Pause]
      })
    )
    const add = Effect.fnUntraced(function* ({ item }) {
      keys.push((yield* ToolNode.Call).idempotencyKey)
      yield* ToolNode.write(Shop, { cart: [item] })
      yield* ToolNode.write(Shop, { cart: [yield* Task.ask("And?", Schema.String)] })
      return (yield* ToolNode.read(Shop)).cart.length
    })
    const options = { state: Shop, input: { cart: ["milk"] }, answers: ["jam"] }
    const state = { cart: ["milk", "tea", "jam"] }
    assert.deepInclude(yield* TestGraph.runTask(add({ item: "tea" }), options), { value: 1, state })
    assert.equal(keys[0], keys[1])

    const handlers = yield* Effect.provide(toolkit, toolkit.toLayer({ add }))
    const handled = Effect.flatMap(handlers.handle("add", { item: "tea" }), Stream.runCollect)
    const done = yield* TestGraph.runTask(handled, options)
    assert.deepEqual([done.value[0].result, done.state], [1, state])
    assert.notEqual(keys[2], keys[0])
  })
)

it.effect("refuses a tool's write that does not fit the state", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(TestGraph.runTask(ToolNode.write(Shop, { cart: [1] }), { state: Shop }))
    assert.include(error, { _tag: "InvalidUpdateError", field: "cart" })
  })
)
