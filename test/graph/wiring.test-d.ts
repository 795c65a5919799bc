import { describe, expectTypeOf, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Checkpoint, END, type GraphError, Send, START, StateGraph, Task } from "effect-stategraph"
import { graph, publishing } from "./wiring/graph.ts"
import { research } from "./wiring/research.ts"
import { type Archive, type Offline, Report, say, type Shape, start } from "./wiring/state.ts"
import { writing } from "./wiring/writing.ts"

type Always = {
  readonly _tag: "InvalidInputError" | "InvalidUpdateError" | "InvalidOutputError" | "SafetyCeilingError"
}
declare const errors: <G extends StateGraph.Any>(graph: G) => [Exclude<StateGraph.ErrorOf<G>, Always>]

describe("a graph's types", () => {
  it("are those of invoke", () => {
    const asking = start.addNode("ask", () => Effect.asVoid(Task.ask("?", Schema.Int))).compile({ recursionLimit: 5 })
    type Run<G extends StateGraph.Any> = Effect.Effect<
      StateGraph.OutputOf<G>,
      StateGraph.ErrorOf<G>,
      StateGraph.ServicesOf<G>
    >
    expectTypeOf(graph.invoke({ topic: "" })).toEqualTypeOf<Run<typeof graph>>()
    expectTypeOf(asking.invoke({ topic: "" })).toEqualTypeOf<Run<typeof asking>>()
    expectTypeOf<StateGraph.StateOf<typeof graph>>().toEqualTypeOf<typeof Report.Value>()
    expectTypeOf<StateGraph.AnswerOf<typeof asking>>().toEqualTypeOf<number>()
    expectTypeOf<StateGraph.AnswerOf<typeof graph>>().toBeNever()
  })

  it("tell a checkpoint from an input", () => {
    const from = {} as StateGraph.InputOf<typeof graph> | Checkpoint.Checkpoint<typeof Report.Value>
    if (Checkpoint.isCheckpoint(from)) expectTypeOf(from.state).toEqualTypeOf<typeof Report.Value>()
    else expectTypeOf(from.topic).toBeString()
  })
})

describe("a function that is generic in the builder", () => {
  it("passes on names, errors and services", () => {
    expectTypeOf(errors(graph)).toEqualTypeOf<
      [Offline | GraphError.InvalidRouteError | GraphError.IncompleteJoinError]
    >()
    expectTypeOf<StateGraph.ServicesOf<typeof graph>>().toEqualTypeOf<Archive>()
    const builder = writing(research(start), "notes").pipe(publishing).addEdge("escalate", "mail")
    // @ts-expect-error
    builder.addEdge("escalate", "male")
    // @ts-expect-error only a Send can trigger it
    builder.addEdge("escalate", "read")
    // @ts-expect-error
    builder.addConditionalEdges("escalate", () => Send.make("read", "one"))
  })

  it("needs the nodes that it names from other parts", () => {
    // @ts-expect-error notes is missing
    writing(start, "notes")
    // @ts-expect-error layout is missing
    writing(research(start), "notes").compile()
  })

  it("has its names and fields checked", () => {
    const part = <N extends string, P extends Send.Send, E, R, T>(
      builder: StateGraph.Builder<Shape, N, P, E, R, T>
    ) => {
      const two = builder.addNode("a", say("")).addNode("b", say(""))
      // @ts-expect-error
      two.addEdge("a", "bb")
      // @ts-expect-error
      two.addEdge("aa", "b")
      // @ts-expect-error
      two.addConditionalEdges("a", () => "bb")
      // @ts-expect-error
      two.addConditionalEdges("a", () => Send.make("bb", 1))
      // @ts-expect-error
      two.addConditionalEdges("a", () => Effect.succeed("no"), { yes: "b" })
      // @ts-expect-error
      two.addNode("c", () => Effect.succeed({ log: [], typo: 1 }))
    }
    start.pipe(part)
  })

  it("may be generic in the state too, and in a name", () => {
    const pair = <D extends StateGraph.Shape, N extends string, P extends Send.Send, E, R, T, const K extends string>(
      builder: StateGraph.Builder<D, N, P, E, R, T>,
      name: K
    ) =>
      builder
        .addNode("first", () => Effect.void)
        .addNode(name, () => Effect.void)
        .addEdge("first", name)
    pair(start, "second").addEdge("second", END).compile()
  })
})

describe("maxVisits", () => {
  const node = say("")

  it("adds its error only without otherwise", () => {
    const failing = start.addNode("a", node, { maxVisits: 2 }).compile()
    expectTypeOf(errors(failing)).toEqualTypeOf<[GraphError.VisitLimitError]>()
    expectTypeOf(errors(start.addNode("a", node).compile())).toEqualTypeOf<[never]>()
    const ending = start.addNode("a", node, { maxVisits: 2, otherwise: END }).compile()
    expectTypeOf(errors(ending)).toEqualTypeOf<[never]>()
    expectTypeOf(errors(start.addSubgraph("s", ending, { maxVisits: 2 }).compile())).toEqualTypeOf<
      [GraphError.VisitLimitError]
    >()
    expectTypeOf(errors(start.addSubgraph("s", ending, { maxVisits: 2, otherwise: END }).compile())).toEqualTypeOf<
      [never]
    >()
  })

  it("keeps its error past recover, and for a limit that may be absent", () => {
    const recover = () => Effect.void
    const inner = start.addNode("a", node, { maxVisits: 2 as number | undefined, recover }).compile()
    expectTypeOf(errors(start.addSubgraph("s", inner, { recover }).compile())).toEqualTypeOf<
      [GraphError.VisitLimitError]
    >()
  })

  it("checks otherwise at compile", () => {
    const builder = start.addNode("a", node, { maxVisits: 2, otherwise: "b" }).addEdge(START, "a")
    builder.addNode("b", node).compile()
    // @ts-expect-error
    builder.compile()
    // @ts-expect-error only a Send can trigger it
    builder.addNode("b", () => Effect.void, { input: Schema.Int }).compile()
    // @ts-expect-error it may be undefined
    start.addNode("a", node, { maxVisits: 2, otherwise: Math.random() > 0.5 ? END : undefined })
  })
})
