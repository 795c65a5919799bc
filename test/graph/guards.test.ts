import { expect, it } from "@effect/vitest"
import { Effect, Schedule, Stream } from "effect"
import { StateGraph, Task } from "effect-stategraph"
import { makeDice } from "../simulation/dice.ts"
import { counter, parallel, say, single } from "./fixtures.ts"

it.live("an endless loop fails typed, and goes on without repeating a step", () =>
  Effect.gen(function* () {
    let calls = 0
    const graph = counter(Infinity, () => Effect.sync(() => (calls++, { n: 1 }))).compile()
    const error = yield* Effect.flip(graph.invoke({}, { recursionLimit: 10 }))
    expect(error).toMatchObject({ _tag: "GraphRecursionError", limit: 10, state: { n: 10 }, next: ["tick"] })
    const later = yield* Effect.flip(graph.invoke(error.checkpoint, { recursionLimit: 20 }))
    expect([later.state.n, calls]).toEqual([30, 30])
  })
)

it.live("limit N allows exactly N supersteps", () =>
  Effect.gen(function* () {
    const graph = counter(5).compile()
    expect((yield* graph.invoke({}, { recursionLimit: 5 })).n).toBe(5)
    expect((yield* Effect.flip(graph.invoke({}, { recursionLimit: 4 }))).state.n).toBe(4)
  })
)

it.live("the compiled limit holds, awaited or streamed, and a run's own wins", () =>
  Effect.gen(function* () {
    const limits = new Set()
    const graph = counter(100, () => Task.Task.useSync(({ limit }) => (limits.add(limit), { n: 1 }))).compile({
      recursionLimit: 256
    })
    expect((yield* graph.invoke({})).n).toBe(100)
    expect((yield* Stream.runCollect(graph.stream({}))).at(-1).output.n).toBe(100)
    expect([...limits]).toEqual([256])
    expect((yield* Effect.flip(graph.invoke({}, { recursionLimit: 7 }))).limit).toBe(7)
  })
)

it.live("has a ceiling only where no other guard applies", () =>
  Effect.gen(function* () {
    const graph = counter(10_001).compile()
    expect(yield* Effect.flip(graph.invoke({}))).toMatchObject({ _tag: "SafetyCeilingError", limit: 10_000 })
    expect((yield* graph.invoke({}, { recursionLimit: 20_000 })).n).toBe(10_001)
    expect((yield* graph.run({}, { maxSupersteps: 20_000 }))._tag).toBe("Done")
    expect(yield* Effect.flip(single(graph).run({}, { maxSupersteps: 20_000 }))).toMatchObject({
      _tag: "SafetyCeilingError",
      path: ["a"]
    })
  })
)

it.live("suspends at maxSupersteps, unless recursionLimit falls on the same step", () =>
  Effect.gen(function* () {
    const graph = counter(5).compile()
    expect(yield* graph.run({}, { maxSupersteps: 2, recursionLimit: 3 })).toMatchObject({
      _tag: "Suspended",
      state: { n: 2 }
    })
    expect((yield* Effect.flip(graph.run({}, { maxSupersteps: 2, recursionLimit: 2 })))._tag).toBe(
      "GraphRecursionError"
    )
  })
)

it.live("gives a subgraph the limit, which neither retry nor recover escapes", () =>
  Effect.gen(function* () {
    const graph = single(counter(40).compile(), { retry: Schedule.recurs(3), recover: () => Effect.void })
    expect((yield* graph.invoke({}, { recursionLimit: 40 })).n).toBe(40)
    const error = yield* Effect.flip(graph.invoke({}, { recursionLimit: 39 }))
    expect(error).toMatchObject({ _tag: "GraphRecursionError", path: ["a"] })
    expect((yield* graph.invoke(error.checkpoint, { recursionLimit: 1 })).n).toBe(40)
  })
)

it.live("names the cycle, without the steps that led to it", () =>
  Effect.gen(function* () {
    const graph = parallel({ intro: say("") })
      .addNode("a", say(""))
      .addNode("b", say(""))
      .addEdge("intro", "a")
      .addEdge("a", "b")
      .addEdge("b", "a")
      .compile()
    expect((yield* Effect.flip(graph.invoke({}, { recursionLimit: 9 }))).message).toContain("repeating a -> b -> a.")
    expect((yield* Effect.flip(graph.invoke({}, { recursionLimit: 300 }))).cycle.toSorted()).toEqual(["a", "b"])
  })
)

it.live("names only a cycle of real edges when a supervisor picks its workers in no fixed order", () =>
  Effect.gen(function* () {
    const workers = ["coder", "tester", "writer"]
    for (let seed = 1; seed <= 40; seed++) {
      const dice = makeDice(seed)
      const graph = workers
        .reduce((builder, name) => builder.addNode(name, say("")).addEdge(name, "boss"), parallel({ boss: say("") }))
        .addConditionalEdges("boss", () => dice.pick(workers), workers)
        .compile()
      const { cycle } = yield* Effect.flip(graph.invoke({}, { recursionLimit: 5 * seed }))
      const edges = StateGraph.analyze(graph).edges.map(({ from, to }) => [from, to])
      expect(cycle).toContain("boss")
      for (const [at, from] of cycle.entries()) expect(edges).toContainEqual([from, cycle[(at + 1) % cycle.length]])
    }
  })
)

it.live("refuses a bad limit before any work", () =>
  Effect.gen(function* () {
    for (const option of ["recursionLimit", "maxSupersteps", "concurrency"]) {
      for (const value of [0, -1, 1.5, NaN, Infinity, 2 ** 53, "3", null]) {
        expect(yield* Effect.flip(single(() => Effect.die("ran")).run({}, { [option]: value }))).toMatchObject({
          _tag: "InvalidLimitError",
          option
        })
      }
    }
  })
)

it.live("lets a timer or a signal stop a loop of instant nodes", () =>
  Effect.gen(function* () {
    const recursionLimit = Number.MAX_SAFE_INTEGER
    const loop = counter(Infinity).compile()
    for (const graph of [loop, single(loop)]) {
      expect((yield* Effect.flip(Effect.timeout(graph.invoke({}, { recursionLimit }), 5)))._tag).toBe("TimeoutError")
      expect((yield* Effect.flip(graph.invoke({}, { recursionLimit, signal: AbortSignal.timeout(5) })))._tag).toBe(
        "RunAbortedError"
      )
    }
  })
)
