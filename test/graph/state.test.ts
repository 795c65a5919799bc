import { expect, it } from "@effect/vitest"
import { Effect, Schedule, Schema, Stream } from "effect"
import { END, Send, State, StateGraph, Task } from "effect-stategraph"
import { answer, failure, Log, parallel, say, single } from "./fixtures.ts"

it.live("merges each kind of field", () =>
  Effect.gen(function* () {
    const Kinds = State.make({
      topic: Schema.String,
      note: Schema.optionalKey(Schema.String),
      mode: State.last(Schema.String, { initial: "draft" }),
      log: State.append(Schema.String),
      length: State.reduce(Schema.Int, {
        initial: 0,
        update: Schema.String,
        combine: (n, text) => Effect.succeed(n + text.length)
      })
    })
    const graph = parallel(
      { a: () => Effect.succeed({ log: ["a"], length: "abc", mode: undefined }) },
      StateGraph.make(Kinds)
    ).compile()
    expect(yield* graph.invoke({ topic: "t", log: ["in"], length: "x" })).toStrictEqual({
      topic: "t",
      mode: "draft",
      log: ["in", "a"],
      length: 4
    })
    expect((yield* Effect.flip(graph.invoke({}))).message).toContain("topic")
  })
)

it.live("refuses bad input before any node runs", () =>
  Effect.gen(function* () {
    const graph = single(() => Effect.die("ran"))
    for (const input of [null, [], "text", { n: 1.5 }, { lgo: [] }, JSON.parse('{"__proto__":{}}')]) {
      expect((yield* Effect.flip(graph.invoke(input)))._tag).toBe("InvalidInputError")
    }
  })
)

it.live("keeps fields outside the input and output Schemas private", () =>
  Effect.gen(function* () {
    const schemas = {
      input: Schema.Struct({ n: Schema.Int }),
      output: Schema.Struct({ log: Schema.NonEmptyArray(Schema.String) })
    }
    const graph = parallel(
      { a: ({ n }) => Effect.succeed({ log: n > 0 ? ["a"] : [] }) },
      StateGraph.make(Log, schemas)
    ).compile()
    expect(yield* graph.invoke({ n: 1 })).toStrictEqual({ log: ["a"] })
    expect((yield* Effect.flip(graph.invoke({ n: 1, log: [] })))._tag).toBe("InvalidInputError")
    expect((yield* Effect.flip(graph.invoke({ n: 0 })))._tag).toBe("InvalidOutputError")
  })
)

it.live("names the tasks that wrote one last-value field", () =>
  Effect.gen(function* () {
    const write = () => Effect.succeed({ x: 1 })
    const graph = parallel({ a: write, b: write }, StateGraph.make(State.make({ x: Schema.Int }))).compile()
    const { checkpoint: after, error } = yield* failure(graph.invoke({ x: 0 }))
    expect(error).toMatchObject({ _tag: "InvalidUpdateError", field: "x", nodes: ["a", "b"] })
    expect((yield* graph.stream({ x: 2 }, { after }).pipe(Stream.runHead)).value.state).toEqual({ x: 2 })
  })
)

it.live("a change in place reaches neither the retry nor the checkpoint", () =>
  Effect.gen(function* () {
    const seen = []
    const graph = single(
      ({ log }) =>
        Effect.try(() => {
          seen.push([...log])
          log.push("changed")
        }),
      { retry: Schedule.recurs(1) }
    )
    const input = { log: ["in"] }
    const { checkpoint } = yield* failure(graph.invoke(input))
    expect(seen).toEqual([["in"], ["in"]])
    expect(checkpoint.state.log).toEqual(["in"])
    expect(Object.isFrozen(input.log)).toBe(false)
  })
)

it.live("an untyped caller's wrong key, route or answer is a typed failure", () =>
  Effect.gen(function* () {
    const misspelt = single(() => Effect.succeed({ n: 1, lgo: [] }))
    expect(yield* Effect.flip(misspelt.invoke({}))).toMatchObject({ _tag: "InvalidUpdateError", field: "lgo" })
    const lost = parallel({ a: say("a") })
      .addConditionalEdges("a", () => "toString", { end: END })
      .compile()
    expect(yield* Effect.flip(lost.invoke({}))).toMatchObject({ _tag: "InvalidRouteError", target: "toString" })
    const asking = single(() => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ n })))
    const paused = yield* asking.run({})
    const { checkpoint, error } = yield* failure(asking.run(paused.checkpoint, answer(paused, "two")))
    expect(error._tag).toBe("InvalidAnswerError")
    expect((yield* asking.invoke(checkpoint, answer(paused, 2))).n).toBe(2)
  })
)

it.live("refuses results that are not updates", () =>
  Effect.gen(function* () {
    const results = [null, 1, [], new Map(), { n: "1" }, Send.make("a", {}), Effect.void]
    for (const node of [
      () => ({ n: 1 }),
      () => Promise.resolve({}),
      ...results.map((result) => () => Effect.succeed(result))
    ]) {
      expect((yield* Effect.flip(single(node).invoke({})))._tag).toBe("InvalidUpdateError")
    }
  })
)
