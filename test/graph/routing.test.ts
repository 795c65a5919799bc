import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Command, Send, START, State, StateGraph } from "effect-stategraph"
import { make, parallel, say, single } from "./fixtures.ts"

it.live("a graph built in a loop runs, whatever its names", () =>
  Effect.gen(function* () {
    const names = ["__proto__", "constructor", "a/b", "\ud800", " "]
    let builder = make().widen()
    for (const [index, name] of names.entries())
      builder = builder.addNode(name, say(name)).addEdge(names[index - 1] ?? START, name)
    expect((yield* builder.compile().invoke({})).log).toEqual(names)
  })
)

const branches = (options) =>
  make().addNode("a", say("a")).addNode("b", say("b")).addNode("join", say("join")).addEdge(["a", "b"], "join", options)

it.live("a join runs once, after branches of one and two steps", () =>
  Effect.gen(function* () {
    const graph = parallel({ first: say("first") }, branches())
      .addEdge(START, "a")
      .addEdge("first", "b")
      .compile()
    expect((yield* graph.invoke({})).log).toEqual(["a", "first", "b", "join"])
  })
)

it.live("a join left waiting fails, unless it opts out", () =>
  Effect.gen(function* () {
    const run = (options) =>
      branches(options)
        .addConditionalEdges(START, () => "a", ["a", "b"])
        .compile()
        .invoke({})
    expect(yield* Effect.flip(run())).toMatchObject({ _tag: "IncompleteJoinError", node: "join", waitingFor: ["b"] })
    expect((yield* run({ allowIncomplete: true })).log).toEqual(["a"])
  })
)

it.live("runs a deferred node last, and adds a Command's targets to the edges", () =>
  Effect.gen(function* () {
    const graph = parallel({
      a: [() => Effect.succeed(Command.make({ update: { log: ["a"] }, goto: "z" })), { ends: ["z"] }]
    })
      .addNode("late", say("late"), { defer: true })
      .addNode("z", say("z"))
      .addEdge("a", "late")
      .compile()
    expect((yield* graph.invoke({})).log).toEqual(["a", "z", "late"])
    for (const command of [Command.make({ goto: "a" }), Command.parent({})]) {
      expect((yield* Effect.flip(single(() => Effect.succeed(command)).invoke({})))._tag).toBe("InvalidRouteError")
    }
  })
)

it.live("merges 20,000 Sends in the order sent, and checks their payloads", () =>
  Effect.gen(function* () {
    const fan = (items) =>
      make()
        .addNode("w", (item) => Effect.as(item.endsWith("7") ? Effect.yieldNow : Effect.void, { log: [item] }), {
          input: Schema.String
        })
        .addConditionalEdges(START, () => items.map((item) => Send.make("w", item)), ["w"])
        .compile()
    const items = Array.from({ length: 20_000 }, (_, index) => String(index))
    for (const concurrency of [undefined, 1, 3])
      expect((yield* fan(items).invoke({}, { concurrency })).log).toEqual(items)
    expect(yield* Effect.flip(fan([1]).invoke({}))).toMatchObject({ _tag: "InvalidRouteError", target: "w" })
  })
)

it.live("hands a subgraph's writes, or its Command, to the parent", () =>
  Effect.gen(function* () {
    expect(yield* single(single(say("inner"))).invoke({ log: ["in"], n: 2 })).toEqual({ log: ["in", "inner"], n: 2 })
    const leaving = single(() => Effect.succeed(Command.parent({ update: { n: 1 }, goto: "z" })))
    const graph = parallel({ a: [leaving, { ends: ["z"] }] })
      .addNode("z", say("z"))
      .compile()
    expect(yield* graph.invoke({})).toEqual({ log: ["z"], n: 1 })
  })
)

it.live("checks what crosses a subgraph's border against the Schema on the other side", () =>
  Effect.gen(function* () {
    const over = (x, node) => parallel({ a: node }, StateGraph.make(State.make({ x }))).compile()
    const writesFraction = over(
      Schema.Int,
      over(Schema.Finite, () => Effect.succeed({ x: 0.5 }))
    )
    expect(yield* Effect.flip(writesFraction.invoke({ x: 1 }))).toMatchObject({
      _tag: "InvalidUpdateError",
      field: "x"
    })
    const readsFraction = over(
      Schema.Finite,
      over(Schema.Int, () => Effect.void)
    )
    expect((yield* Effect.flip(readsFraction.invoke({ x: 0.5 })))._tag).toBe("InvalidInputError")
  })
)

it.live("caps active nodes, in subgraphs too", () =>
  Effect.gen(function* () {
    let active = 0
    let most = 0
    const work = Effect.fnUntraced(function* () {
      most = Math.max(most, ++active)
      yield* Effect.sleep(1)
      active--
      return { n: 1 }
    })
    const inner = parallel({ a: work, b: work, c: work }).compile()
    for (const graph of [inner, parallel({ a: inner, b: inner, c: work }).compile()]) {
      for (const concurrency of [1, 2]) {
        most = 0
        yield* graph.invoke({}, { concurrency })
        expect(most).toBe(concurrency)
      }
    }
  })
)
