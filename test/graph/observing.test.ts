import { expect, it } from "@effect/vitest"
import { Effect, Metric, Option, Schedule, Stream, Tracer } from "effect"
import { START, State, StateGraph, Task } from "effect-stategraph"
import { counter, failure, flaky, parallel, single } from "./fixtures.ts"

it.live("streams steps, nodes, updates, state and emitted values, from subgraphs too", () =>
  Effect.gen(function* () {
    const events = yield* Stream.runCollect(single(single(() => Effect.as(Task.emit("hi"), { n: 1 }))).stream({}))
    expect(events.map(({ _tag, path = [] }) => [...path, _tag].join("/"))).toEqual([
      "State",
      "StepStart",
      "NodeStart",
      "a/SubgraphState",
      "a/StepStart",
      "a/NodeStart",
      "a/Emitted",
      "a/SubgraphUpdate",
      "a/NodeEnd",
      "a/SubgraphState",
      "Update",
      "NodeEnd",
      "State",
      "Done"
    ])
  })
)

it.live("delivers every event before a failure, which holds its checkpoint", () =>
  Effect.gen(function* () {
    const events = []
    const stream = single(flaky(2), { retry: Schedule.recurs(1) }).stream({})
    const { checkpoint, error } = yield* failure(
      Stream.runForEach(stream, (event) => Effect.map(Effect.sleep(1), () => events.push(event)))
    )
    expect(events.slice(2)).toMatchObject([{ attempt: 1 }, { attempt: 2 }, { outcome: "failed" }])
    expect([error._tag, checkpoint.next]).toEqual(["Boom", ["a"]])
  })
)

it.live("waits for a slow reader", () =>
  Effect.gen(function* () {
    let calls = 0
    const graph = counter(5000, () => Effect.sync(() => (calls++, { n: 1 }))).compile()
    yield* graph.stream({}).pipe(
      Stream.tap(() => Effect.sleep(30)),
      Stream.runHead
    )
    expect(calls).toBeLessThan(20)
  })
)

it.live("opens a span for the run and for each node", () =>
  Effect.gen(function* () {
    const spans = []
    const tracer = Tracer.make({
      span: (options) => {
        spans.push(new Tracer.NativeSpan(options))
        return spans.at(-1)
      }
    })
    yield* parallel({ sub: single(() => Effect.withSpan(Effect.void, "own")) })
      .compile({ name: "g" })
      .invoke({})
      .pipe(Effect.withTracer(tracer))
    expect(spans.map(({ name, parent, status }) => [name, Option.getOrUndefined(parent)?.name, status._tag])).toEqual([
      ["run g", undefined, "Ended"],
      ["node sub", "run g", "Ended"],
      ["node a", "node sub", "Ended"],
      ["own", "node a", "Ended"]
    ])
  })
)

it.live("counts runs, supersteps and outcomes", () =>
  Effect.gen(function* () {
    const graph = counter(3).compile({ name: "counted" })
    yield* graph.invoke({})
    yield* Effect.flip(graph.invoke({}, { recursionLimit: 2 }))
    const counts = (yield* Metric.snapshot).filter(({ attributes }) => attributes?.graph === "counted")
    expect(
      Object.fromEntries(counts.map(({ attributes, id, state }) => [attributes.outcome ?? id, state.count]))
    ).toEqual({ stategraph_runs_total: 2, stategraph_supersteps_total: 5, done: 1, limit: 1 })
  })
)

it.effect("announces the end of a node that throws before it gives an Effect", () =>
  Effect.gen(function* () {
    const defect = new Error("thrown")
    const graph = StateGraph.make(State.make({}))
      .addNode("a", () => {
        throw defect
      })
      .addEdge(START, "a")
      .compile()
    const outcomes = []
    const keep = (event) => Effect.sync(() => event._tag === "NodeEnd" && outcomes.push(event.outcome))
    const thrown = yield* Effect.catchDefect(Stream.runForEach(graph.stream({}), keep), Effect.succeed)
    expect([thrown, outcomes]).toEqual([defect, ["failed"]])
  })
)
