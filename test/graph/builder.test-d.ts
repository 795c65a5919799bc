import { describe, expectTypeOf, it } from "@effect/vitest"
import { Context, Data, Effect, Layer, Schedule, Schema } from "effect"
import { Checkpoint, Command, END, type GraphError, Send, START, State, StateGraph, Task } from "effect-stategraph"

class Boom extends Data.TaggedError("Boom") {}
class Bust extends Data.TaggedError("Bust") {}
class Db extends Context.Service<Db, { readonly n: number }>()("Db") {}

type Always = { readonly _tag: "InvalidInputError" | "InvalidUpdateError" | "SafetyCeilingError" }
/** The errors that not every run has, and the services. */
declare const needs: <A, E, R>(run: Effect.Effect<A, E, R>) => [Exclude<E, Always>, R]
declare const risky: <const A>(value: A) => Effect.Effect<A, Boom, Db>

const S = State.make({
  question: Schema.String,
  answer: Schema.optionalKey(Schema.String),
  status: State.last(Schema.Literals(["open", "closed"]), { initial: "open" }),
  facts: State.append(Schema.String),
  notes: State.append(
    Schema.Struct({ kind: Schema.Literals(["x", "y"]), tags: Schema.mutable(Schema.Array(Schema.String)) })
  ),
  tags: State.last(Schema.mutable(Schema.Array(Schema.String)), { initial: [] })
})
const input = { question: "?" }
const empty = StateGraph.make(S)
const base = empty
  .addNode("a", () => Effect.void)
  .addNode("b", () => Effect.void)
  .addNode("worker", ({ n }) => Effect.succeed({ facts: [`${n}`] }), { input: Schema.Struct({ n: Schema.Int }) })

describe("errors and services", () => {
  it("come from nodes, routers, reducers and subgraphs", () => {
    const node = empty.addNode("a", () => risky({})).compile()
    expectTypeOf(needs(node.invoke(input))).toEqualTypeOf<[Boom, Db]>()
    expectTypeOf(needs(empty.addSubgraph("s", node).compile().invoke(input))).toEqualTypeOf<[Boom, Db]>()
    const router = base.addConditionalEdges("a", () => risky("b")).compile()
    expectTypeOf(needs(router.invoke(input))).toEqualTypeOf<[Boom | GraphError.InvalidRouteError, Db]>()
    const Sum = State.make({ n: State.reduce(Schema.Number, { initial: 0, combine: (a, b) => risky(a + b) }) })
    expectTypeOf(needs(StateGraph.make(Sum).compile().invoke({}))).toEqualTypeOf<[Boom, Db]>()
  })

  it("do not come from a pure reducer or router", () => {
    const Pure = State.make({
      sum: State.reduce(Schema.Int, { initial: 0, combine: (a, b) => a + b }),
      list: State.reduce(Schema.Array(Schema.Int), { initial: [], update: Schema.Int, combine: (a, b) => [...a, b] })
    })
    const graph = StateGraph.make(Pure)
      .addConditionalEdges(START, () => END)
      .compile()
    expectTypeOf(needs(graph.invoke({ list: 1 }))).toEqualTypeOf<[GraphError.InvalidRouteError, never]>()
  })

  it("leave out Task, and ask for a missing Layer", () => {
    const graph = empty.addNode("a", () => Effect.andThen(Task.emit(1), risky({}))).compile()
    // @ts-expect-error Db is missing
    void Effect.runPromise(graph.invoke(input))
    void Effect.runPromise(Effect.provide(graph.invoke(input), Layer.succeed(Db, { n: 1 })))
  })

  it("follow timeout, retry and recover", () => {
    const timed = empty.addNode("a", () => risky({}), { timeout: "1 second", retry: Schedule.recurs(2) })
    expectTypeOf(needs(timed.compile().invoke(input))).toEqualTypeOf<[Boom | GraphError.NodeTimeoutError, Db]>()
    const recovered = empty.addNode("a", () => risky({}), {
      timeout: 5,
      recover: (error, state) => {
        expectTypeOf(error).toEqualTypeOf<Boom | GraphError.NodeTimeoutError>()
        return Effect.succeed({ answer: state.question })
      }
    })
    expectTypeOf(needs(recovered.compile().invoke(input))).toEqualTypeOf<[never, Db]>()
    const mapped = empty.addNode("a", () => risky({}), { recover: () => Effect.fail(new Bust()) })
    expectTypeOf(needs(mapped.compile().invoke(input))).toEqualTypeOf<[Bust, Db]>()
    // @ts-expect-error
    empty.addNode("a", () => risky({}), { recover: () => Effect.succeed({ answer: "", typo: 1 }) })
    // @ts-expect-error
    empty.addNode("a", () => risky({}), { defer: true, timeot: 5 })
  })

  it("cannot be hidden by a recover that may be undefined", () => {
    const recover = input.question ? () => Effect.void : undefined
    // @ts-expect-error
    empty.addNode("a", () => risky({}), { recover })
  })

  it("include an incomplete join unless it is allowed", () => {
    const strict = base.addEdge(["a", "b"], END).compile()
    const loose = base.addEdge(["a", "b"], END, { allowIncomplete: true }).compile()
    expectTypeOf(needs(strict.invoke(input))).toEqualTypeOf<[GraphError.IncompleteJoinError, never]>()
    expectTypeOf(needs(loose.invoke(input))).toEqualTypeOf<[never, never]>()
  })

  it("are caught with their checkpoint", () => {
    const graph = empty.addNode("a", () => risky({})).compile()
    const caught = Checkpoint.catchTag(graph.invoke(input), graph, "Boom", (error, checkpoint) => {
      expectTypeOf(error).toEqualTypeOf<Boom>()
      expectTypeOf(checkpoint.state).toEqualTypeOf<typeof S.Value>()
      return Effect.fail(new Bust())
    })
    expectTypeOf(needs(caught)).toEqualTypeOf<[Bust, Db]>()
    // @ts-expect-error
    Checkpoint.catchTag(graph.invoke(input), graph, "Bom", () => Effect.void)
  })
})

describe("nodes", () => {
  it("can be written in any usual style", () => {
    const named = (state: typeof S.Value): Effect.Effect<typeof S.Update, Boom> =>
      Effect.succeed({ facts: state.facts })
    const traced = Effect.fn("traced")(function* (state: typeof S.Value) {
      return { answer: `${state.question}${(yield* Db).n}` }
    })
    const graph = empty
      .addNode("named", named)
      .addNode("traced", traced)
      .addNode("narrow", (state: { readonly question: string }) => Effect.succeed({ answer: state.question }))
      .addNode("literal", (state) => Effect.succeed({ status: state.answer ? "closed" : "open" }))
      .addNode("nested", () => Effect.succeed({ notes: [{ kind: "x", tags: ["t"] }], tags: ["t"] }))
      .addNode("piped", (state) => risky(1).pipe(Effect.map((n) => ({ status: "closed", tags: [state.question + n] }))))
      .addNode("as", () => risky(1).pipe(Effect.as({ status: "closed" })))
      .addNode(
        "fn",
        Effect.fn(function* (state) {
          if ((yield* Db).n > 0) return { status: "closed" }
          return { answer: state.question }
        })
      )
      .addNode(
        "branches",
        (state) =>
          Effect.gen(function* () {
            if (state.facts.length > 3) return yield* new Boom()
            if (state.facts.length > 2) return { status: "closed" }
            if (state.facts.length > 1) return Command.make({ update: { status: "open", tags: ["t"] }, goto: "named" })
            if (state.facts.length > 0) return
            return {}
          }),
        { ends: ["named", END] }
      )
      .addNode("ternary", (state) =>
        state.answer ? Effect.succeed({ status: "closed" }) : Effect.succeed({ facts: ["f"] })
      )
      .addNode("orVoid", (state) => (state.answer ? Effect.void : risky({ facts: ["f"] })))
      .addNode("orFail", (state) => (state.answer ? Effect.fail(new Bust()) : risky({ facts: ["f"] })))
      .compile()
    expectTypeOf(needs(graph.invoke(input))).toEqualTypeOf<[Boom | Bust | GraphError.InvalidRouteError, Db]>()
  })

  it("cannot write what the state does not take", () => {
    // @ts-expect-error
    empty.addNode("a", () => Effect.succeed({ answer: "", typo: 1 }))
    // @ts-expect-error
    empty.addNode("a", (state) => Effect.succeed({ answer: state.question, typo: 1 }))
    // @ts-expect-error
    empty.addNode("a", () => Effect.succeed(Command.make({ update: { answer: "", typo: 1 } })))
    // @ts-expect-error
    empty.addNode("a", () => Effect.succeed({ status: "ajar" }))
    // @ts-expect-error
    empty.addNode("a", () => Effect.succeed({ facts: "one" }))
    // @ts-expect-error
    empty.addNode("a", () => Effect.void, { onAbandon: () => Effect.succeed({ answer: "", typo: 1 }) })
  })
})

describe("routes", () => {
  it("take names, labels and Sends", () => {
    base
      .addConditionalEdges(START, (state) => (state.answer ? END : ["a", "b"]))
      .addConditionalEdges("a", (state) => Effect.succeed(state.answer ? "yes" : "no"), { yes: END, no: "b" })
      .addConditionalEdges("a", (state) => state.facts.map((_, n) => Send.make("worker", { n })), ["worker"])
      .addConditionalEdges("a", (state) => Send.make("b", state))
      .addConditionalEdges("a", () =>
        Effect.gen(function* () {
          return (yield* Db).n > 0 ? "b" : END
        })
      )
      .addNode(
        "c",
        (state) => Effect.succeed(Command.make({ goto: state.answer ? "a" : [Send.make("worker", { n: 1 })] })),
        { ends: ["a", "worker"] }
      )
      .compile()
  })

  it("refuse a misspelt node or label", () => {
    // @ts-expect-error
    base.addEdge("a", "bb")
    // @ts-expect-error
    base.addEdge(["a", "bb"], END)
    // @ts-expect-error
    base.addConditionalEdges("a", () => Effect.succeed("bb"))
    // @ts-expect-error
    base.addConditionalEdges("a", (state) => Effect.succeed(state.answer ? "yes" : "no"), { yes: END })
    // @ts-expect-error
    base.addConditionalEdges("a", () => "yes", { yes: "bb" })
    // @ts-expect-error not in ends
    base.addNode("c", () => Effect.succeed(Command.make({ goto: "a" })))
    const later = base.addNode("c", () => Effect.succeed(Command.make({ goto: "d" })), { ends: ["d"] })
    // @ts-expect-error
    later.compile()
    later.addNode("d", () => Effect.void).compile()
  })

  it("refuse a wrong payload", () => {
    // @ts-expect-error
    base.addConditionalEdges("a", () => Send.make("worker", { n: "1" }))
    // @ts-expect-error only a Send can trigger it
    base.addEdge("a", "worker")
    const goto = Send.make("worker", { n: "1" })
    const wrong = base.addNode("c", () => Effect.succeed(Command.make({ goto })), { ends: ["worker"] })
    // @ts-expect-error
    wrong.compile()
  })
})

describe("input and output", () => {
  it("require what has no initial value", () => {
    // @ts-expect-error
    base.compile().invoke({})
    // @ts-expect-error
    base.compile().invoke({ question: "?", typo: 1 })
  })

  it("keep other fields private", () => {
    const output = Schema.Struct({ answer: Schema.String })
    const graph = StateGraph.make(S, { input: Schema.Struct({ question: Schema.String }), output }).compile()
    expectTypeOf<StateGraph.OutputOf<typeof graph>>().toEqualTypeOf<{ readonly answer: string }>()
    expectTypeOf(needs(graph.invoke(input))).toEqualTypeOf<[GraphError.InvalidOutputError, never]>()
    // @ts-expect-error
    graph.invoke({ question: "?", facts: [] })
    // @ts-expect-error
    StateGraph.make(S, { output: Schema.Struct({ typo: Schema.String }) })
    // @ts-expect-error
    StateGraph.make(S, { output: Schema.Struct({ answer: Schema.Int }) })
    // @ts-expect-error question is missing
    StateGraph.make(S, { input: Schema.Struct({ answer: Schema.String }) })
  })
})

describe("subgraphs", () => {
  it("must agree with the parent on shared fields", () => {
    // @ts-expect-error
    empty.addSubgraph("s", StateGraph.make(State.make({ facts: State.append(Schema.Int) })).compile())
    // @ts-expect-error
    empty.addSubgraph("s", StateGraph.make(State.make({ question: Schema.Int })).compile())
  })

  it("need a Send for a field that the parent lacks", () => {
    const parent = empty.addSubgraph("s", StateGraph.make(State.make({ id: Schema.Int })).compile())
    parent.addConditionalEdges(START, () => Send.make("s", { id: 1 }))
    // @ts-expect-error
    parent.addEdge(START, "s")
  })

  it("have their Commands checked by the parent", () => {
    const child = empty.addNode("x", () => Effect.succeed(Command.parent({ update: { answer: "" }, goto: "a" })))
    base.addSubgraph("s", child.compile(), { ends: ["a"] }).compile()
    // @ts-expect-error not in ends
    base.addSubgraph("s", child.compile())
    const typo = empty.addNode("x", () => Effect.succeed(Command.parent({ update: { typo: "" } })))
    // @ts-expect-error
    base.addSubgraph("s", typo.compile())
  })
})

describe("building in steps", () => {
  it("works in a loop once widened", () => {
    let builder = base.widen<Boom, Db>()
    for (const name of ["x", "y"]) {
      builder = builder
        .addNode(name, () => risky(Command.make({ goto: name })), { ends: [name] })
        .addEdge(START, name)
        .addConditionalEdges(name, () => name)
    }
    expectTypeOf(needs(builder.compile().invoke(input))).toEqualTypeOf<
      [Boom | GraphError.InvalidRouteError | GraphError.IncompleteJoinError, Db]
    >()
    // @ts-expect-error the error was not declared
    builder = builder.addNode("z", () => Effect.fail(new Bust()))
  })
})
