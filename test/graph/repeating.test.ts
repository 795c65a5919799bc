// What must count once, however often a node or a subgraph comes round.
import { expect, it } from "@effect/vitest"
import { Effect, Schedule, Schema } from "effect"
import { Send, START, Task } from "effect-stategraph"
import { answer, counter, failure, flaky, make, parallel, say, single } from "./fixtures.ts"

it.effect("several tasks of one source are one arrival at a join", () =>
  Effect.gen(function* () {
    const graph = make()
      .addNode("a", say("a"))
      .addNode("first", say("first"))
      .addNode("b", say("b"))
      .addNode("join", say("join"))
      .addConditionalEdges(START, ({ log, n }) => [Send.make("a", { log, n }), Send.make("a", { log, n }), "first"])
      .addEdge("first", "b")
      .addEdge(["a", "b"], "join")
      .compile()
    expect((yield* graph.invoke({})).log).toEqual(["first", "a", "a", "b", "join"])
  })
)

it.effect("a subgraph's retry does not run the tasks that had finished", () =>
  Effect.gen(function* () {
    let runs = 0
    const steady = () => Effect.sync(() => ({ n: ++runs }))
    const inner = parallel({ a: steady, b: flaky(1, { log: ["b"] }) }).compile()
    const state = yield* single(inner, { retry: Schedule.recurs(1) }).invoke({}, { concurrency: 1 })
    expect([state, runs]).toEqual([{ log: ["b"], n: 1 }, 1])
  })
)

it.effect("a subgraph cannot raise the step limit of its parent", () =>
  Effect.gen(function* () {
    const graph = parallel({ inner: counter(10).compile({ recursionLimit: 20 }) }).compile({ recursionLimit: 3 })
    expect(yield* Effect.flip(graph.invoke({}))).toMatchObject({
      _tag: "GraphRecursionError",
      limit: 3,
      path: ["inner"]
    })
  })
)

it.effect("an order to run a side effect again is good for one run", () =>
  Effect.gen(function* () {
    let starts = 0
    const pay = Task.once("pay", Schema.Int, () => Effect.suspend(() => Effect.die(`cut short ${++starts}`)))
    const graph = single(() => Effect.map(pay, (n) => ({ n })))
    const asked = yield* graph.run((yield* failure(graph.run({}))).checkpoint)
    const { checkpoint } = yield* failure(graph.run(asked.checkpoint, answer(asked, "rerun")))
    expect(yield* graph.run(checkpoint)).toMatchObject({ _tag: "Paused", questions: [{ kind: "unknown-outcome" }] })
    expect(starts).toBe(2)
  })
)
