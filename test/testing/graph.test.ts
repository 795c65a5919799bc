import { assert, it } from "@effect/vitest"
import { Context, Effect, Layer, Schema } from "effect"
import { START, State, StateGraph, Task } from "effect-stategraph"
import { TestGraph } from "effect-stategraph/testing"

class Outbox extends Context.Service()("Outbox") {}
const drill = {
  layer: Layer.sync(Outbox, () => []),
  sideEffects: Outbox.useSync((sent) => sent.toSorted()),
  answer: () => true
}
const send = (mail) => Outbox.useSync((sent) => sent.push(mail))
const Log = State.make({
  log: State.append(Schema.String),
  note: Schema.optionalKey(Schema.Struct({ kept: Schema.Int }))
})

const diamond = (left, right, last = () => Effect.void) =>
  StateGraph.make(Log)
    .addNode("left", left)
    .addNode("right", right)
    .addNode("last", last)
    .addEdge(START, "left")
    .addEdge(START, "right")
    .addEdge(["left", "right"], "last")
    .compile()
const says = (text) => () => Effect.succeed({ log: [text] })
const careful = (mail) => () =>
  Effect.as(
    Task.once("mail", Schema.Int, () => send(mail)),
    { log: [mail] }
  )

it.effect("asserts a path, on a graph with one node replaced", () =>
  Effect.gen(function* () {
    const graph = TestGraph.replaceNode(
      diamond(says("l"), () => Effect.die("real")),
      "right",
      says("mock")
    )
    assert.deepEqual((yield* TestGraph.assertPath(graph, {}, [["right", "left"], "last"])).log, ["l", "mock"])
    const error = yield* Effect.flip(TestGraph.assertPath(graph, {}, ["left", "last"]))
    assert.equal(error.message, "Expected the path left -> last, but the run took left + right -> last")
    assert.throws(() => TestGraph.replaceNode(graph, "rihgt", says("x")), /no node "rihgt"/)
  })
)

it.effect("passes a sound graph under every order and every crash", () =>
  Effect.gen(function* () {
    const graph = diamond(careful("a"), careful("b"), () =>
      Effect.map(Task.ask("ok?", Schema.Boolean), (ok) => ({ log: [`${ok}`] }))
    )
    assert.equal(yield* TestGraph.checkOrders(graph, {}, drill), 20)
    assert.isAbove(yield* TestGraph.checkResume(graph, {}, drill), 6)
  })
)

it.effect("catches a result that depends on the order of parallel tasks", () =>
  Effect.gen(function* () {
    const racy = (mail) => () => Effect.map(send(mail), (place) => ({ log: [`${mail} ${place}`] }))
    const { findings } = yield* Effect.flip(TestGraph.checkOrders(diamond(racy("a"), racy("b")), {}, drill))
    assert.deepEqual([findings[0].what, findings[0].actual.log], ["result", ["a 2", "b 1"]])
  })
)

it.effect("catches a side effect outside Task.once", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(
      TestGraph.checkResume(
        diamond(says("l"), says("r"), () => Effect.asVoid(send("invoice"))),
        {},
        drill
      )
    )
    assert.match(
      error.message,
      /before the writes of last were stored: expected the side effects \["invoice"\], got \["invoice","invoice"\]/
    )
  })
)

it.effect("catches state that its Schema does not keep", () =>
  Effect.gen(function* () {
    const graph = diamond(
      () => Effect.succeed({ note: { kept: 1, lost: "x" } }),
      says("r"),
      ({ note }) => Effect.succeed({ log: [`${note.lost}`] })
    )
    assert.equal((yield* Effect.flip(TestGraph.checkResume(graph, {}, drill))).findings[0].what, "result")
  })
)

it.effect("does not pass a graph that fails undisturbed", () =>
  Effect.gen(function* () {
    for (const check of [TestGraph.checkOrders, TestGraph.checkResume]) {
      const { message } = yield* Effect.flip(
        check(
          diamond(says("l"), () => Effect.die("no script")),
          {},
          drill
        )
      )
      assert.match(message, /^undisturbed: .*no script/)
    }
  })
)
