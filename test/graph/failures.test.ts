import { expect, it } from "@effect/vitest"
import { Effect, Option, Schedule, Schema } from "effect"
import { Checkpoint, END, State, StateGraph, Task } from "effect-stategraph"
import { counter, failure, flaky, parallel, say, single } from "./fixtures.ts"

it.live("retries a failure or a timeout, then recovers", () =>
  Effect.gen(function* () {
    expect((yield* single(flaky(2, { n: 1 }), { retry: Schedule.recurs(2) }).invoke({})).n).toBe(1)
    expect((yield* Effect.flip(single(flaky(3), { retry: Schedule.recurs(2) }).invoke({})))._tag).toBe("Boom")
    const attempts = []
    const hang = () => Task.Task.use(({ attempt }) => (attempts.push(attempt), Effect.never))
    const recover = (error) => Effect.succeed({ log: [error._tag] })
    expect((yield* single(hang, { timeout: 1, retry: Schedule.recurs(1), recover }).invoke({})).log).toEqual([
      "NodeTimeoutError"
    ])
    expect(attempts).toEqual([1, 2])
    expect((yield* failure(single(() => Effect.die("bug"), { recover }).invoke({}))).error).toBe("bug")
  })
)

it.live("retries a subgraph from where it failed", () =>
  Effect.gen(function* () {
    let calls = 0
    const inner = parallel({ a: () => Effect.sync(() => ({ n: ++calls })) })
      .addNode("b", flaky(1, { log: ["b"] }))
      .addEdge("a", "b")
      .compile()
    expect(yield* single(inner, { retry: Schedule.recurs(1) }).invoke({})).toEqual({ n: 1, log: ["b"] })
  })
)

it.live("goes on after a failure, keeping finished siblings", () =>
  Effect.gen(function* () {
    let calls = 0
    const fail = flaky(1, { log: ["a"] })
    const graph = parallel({
      a: () => Effect.andThen(Effect.yieldNow, fail),
      b: () => Effect.sync(() => ({ log: [`b${++calls}`] }))
    }).compile()
    const state = yield* graph.invoke({}).pipe(
      Checkpoint.catchTag(graph, "Boom", (_, checkpoint) => {
        expect(checkpoint).toMatchObject({ state: { log: ["b1"] }, next: ["a"] })
        return graph.invoke(checkpoint)
      })
    )
    expect(state.log).toEqual(["a", "b1"])
  })
)

it.live("goes on after a router or a reducer fails, without running the node again", () =>
  Effect.gen(function* () {
    let calls = 0
    const merge = flaky(1, 7)
    const Fields = State.make({ n: State.reduce(Schema.Int, { initial: 0, combine: merge }) })
    const graph = parallel({ a: () => Effect.sync(() => ({ n: ++calls })) }, StateGraph.make(Fields))
      .addConditionalEdges("a", flaky(1, END))
      .compile()
    const first = yield* failure(graph.invoke({}))
    const second = yield* failure(graph.invoke(first.checkpoint))
    expect([yield* graph.invoke(second.checkpoint), calls]).toEqual([{ n: 7 }, 1])
  })
)

it.live("keeps a checkpoint for each run that an error passed through", () =>
  Effect.gen(function* () {
    const inner = single(flaky(1))
    const outer = single(() => inner.invoke({ n: 2 }))
    const { cause } = yield* failure(outer.invoke({ n: 1 }))
    expect([outer, inner].map((graph) => Option.getOrThrow(Checkpoint.fromCause(cause, graph)).state.n)).toEqual([1, 2])
    expect(Checkpoint.fromCause(cause, single(say("")))).toEqual(Option.none())
  })
)

it.live("gives a checkpoint to a mended graph, but not to one that lacks its node", () =>
  Effect.gen(function* () {
    const { checkpoint } = yield* failure(single(flaky(1)).invoke({}))
    expect((yield* single(say("mended")).invoke(checkpoint)).log).toEqual(["mended"])
    expect((yield* Effect.flip(counter(1).compile().invoke(checkpoint))).message).toContain('no node "a"')
  })
)
