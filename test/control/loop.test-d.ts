import { describe, expectTypeOf, it } from "@effect/vitest"
import { Context, Data, Effect, Schema } from "effect"
import { Loop, START, State, StateGraph, Task, type Workers } from "effect-stategraph"

type TagOf<A> = A extends { readonly _tag: infer Tag } ? Tag : A
type Always = "IterationLimitError" | "InvalidLimitError" | "InvalidInputError" | "InvalidUpdateError"
type Ceiling = "SafetyCeilingError"
type Limit = "GraphRecursionError"

declare const errors: <A, E, R>(run: Effect.Effect<A, E, R>) => Exclude<TagOf<E>, Always>
declare const services: <A, E, R>(run: Effect.Effect<A, E, R>) => R
declare const signal: AbortSignal
declare const maybe: number | undefined

class Offline extends Data.TaggedError("Offline")<{ readonly host: string }> {}
class Refused extends Data.TaggedError("Refused") {}
class Search extends Context.Service<Search, Effect.Effect<{ n: number }, Offline>>()("Search") {}
class Model extends Context.Service<Model, Effect.Effect<{ n: number }, Refused>>()("Model") {}

const empty = StateGraph.make(State.make({ n: Schema.Int }))
const builder = empty.addNode("a", () => Effect.succeed({ n: 1 })).addEdge(START, "a")
const plain = builder.compile()
const limited = builder.compile({ recursionLimit: 5 })
const search = empty.addNode("search", () => Effect.flatten(Search)).compile()
const model = empty.addNode("model", () => Effect.flatten(Model)).compile()
const asking = empty.addNode("a", () => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ n }))).compile()

interface Progress {
  readonly total: number
  readonly phase: "search" | "write"
}
declare const start: Progress
const rest = { bind: (state: Progress) => ({ n: state.total }), update: (state: Progress) => state, done: () => true }

const loop = Loop.make({
  graph: (state: Progress) => (state.phase === "search" ? search : model),
  bind: (state) => ({ n: state.total }),
  update: (state, output) => ({ total: state.total + output.n, phase: "write" }),
  done: (state, output) => state.total > output.n
})

describe("inference", () => {
  it("needs the state annotated once", () => {
    expectTypeOf(
      Effect.runSync(Effect.orDie(Loop.make({ graph: plain, ...rest }).run(start)))
    ).toEqualTypeOf<Progress>()
    Loop.make({
      graph: (state: Progress) => (state.phase === "search" ? search : model),
      bind: (state) => ({ n: state.total }),
      update: (state, output) => {
        expectTypeOf(output).toEqualTypeOf<{ readonly n: number }>()
        return { ...state, phase: "write" }
      },
      done: (state) => state.phase === "write"
    })
  })

  it("keeps the literals in a graph's input", () => {
    const graph = StateGraph.make(State.make({ mode: Schema.Literals(["fast", "slow"]) })).compile()
    Loop.make({ graph, bind: (_: Progress) => ({ mode: "fast" }), update: (state) => state, done: () => true })
    Loop.make({
      graph: (_: Progress) => graph,
      bind: (_) => ({ mode: "fast" }),
      update: (state) => state,
      done: () => true
    })
    Loop.make({
      graph: (_) => graph,
      bind: (_: Progress) => ({ mode: "fast" }),
      update: (state) => state,
      done: () => true
    })
    // @ts-expect-error
    Loop.make({ graph, bind: (_: Progress) => ({ mode: "other" }), update: (state) => state, done: () => true })
  })

  it("adds up the candidates' errors and services", () => {
    expectTypeOf(errors(loop.run(start))).toEqualTypeOf<"Offline" | "Refused" | Ceiling>()
    expectTypeOf(services(loop.run(start))).toEqualTypeOf<Search | Model>()
    const graphs = { search, write: plain }
    const byKey = Loop.make({ ...rest, graph: (state: Progress) => graphs[state.phase] })
    expectTypeOf(errors(byKey.run(start))).toEqualTypeOf<"Offline" | Ceiling>()
    expectTypeOf(services(byKey.run(start))).toEqualTypeOf<Search>()
  })

  it("refuses callbacks that do not fit", () => {
    const wider = StateGraph.make(State.make({ n: Schema.Int, text: Schema.String })).compile()
    // @ts-expect-error one candidate needs `text`
    Loop.make({ ...rest, graph: (state: Progress) => (state.total > 0 ? plain : wider) })
    // @ts-expect-error
    Loop.make({ ...rest, graph: plain, update: () => ({ total: 1 }) })
    // @ts-expect-error callbacks are synchronous
    Loop.make({ ...rest, graph: plain, done: () => Effect.succeed(true) })
    // @ts-expect-error
    loop.run({ total: 1 })
    // @ts-expect-error
    loop.run(start, { concurrency: 1, recursionLimi: 3 })
  })
})

describe("guards", () => {
  const simple = Loop.make({ graph: plain, ...rest })

  it("has only those that apply", () => {
    expectTypeOf(errors(simple.run(start))).toEqualTypeOf<Ceiling>()
    expectTypeOf(services(simple.run(start))).toBeNever()
    expectTypeOf(errors(simple.run(start, { recursionLimit: 5 }))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(simple.run(start, { recursionLimit: maybe }))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(simple.run(start, maybe ? { recursionLimit: 5 } : {}))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(simple.run(start, { signal }))).toEqualTypeOf<Ceiling | "LoopAbortedError">()
    expectTypeOf(errors(simple.run(start, { workers: {} }))).toEqualTypeOf<Ceiling | "InvalidPlacementError">()
    expectTypeOf(services(simple.run(start, { workers: {} }))).toEqualTypeOf<Workers.Workers>()
    expectTypeOf(errors(Loop.make({ graph: limited, ...rest }).run(start))).toEqualTypeOf<Limit>()
  })

  it("keeps the ceiling of a candidate without a limit", () => {
    const mixed = Loop.make({ ...rest, graph: (state: Progress) => (state.total > 0 ? plain : limited) })
    expectTypeOf(errors(mixed.run(start))).toEqualTypeOf<Limit | Ceiling>()
  })

  it("pauses only over a graph that can", () => {
    const pausing = Loop.make({ graph: asking, ...rest })
    expectTypeOf(errors(pausing.run(start))).toEqualTypeOf<Ceiling | "GraphPausedError">()
    expectTypeOf(services(pausing.run(start, { answers: { id: 1 } }))).toBeNever()
    // @ts-expect-error
    pausing.run(start, { answers: { id: "one" } })
  })

  it("types the state in its errors", () => {
    simple.run(start, { signal }).pipe(
      Effect.catchTag(["IterationLimitError", "LoopAbortedError"], ({ state }) => {
        expectTypeOf(state).toEqualTypeOf<Progress>()
        return Effect.void
      })
    )
  })
})

describe("catchTag", () => {
  it("narrows the error, piped", () => {
    const caught = loop.run(start).pipe(
      Loop.catchTag(loop, "Offline", (error, { state }) => {
        expectTypeOf(state).toEqualTypeOf<Progress>()
        return Effect.succeed(error.host)
      })
    )
    expectTypeOf(errors(caught)).toEqualTypeOf<"Refused" | Ceiling>()
    expectTypeOf<Effect.Success<typeof caught>>().toEqualTypeOf<Progress | string>()
    // @ts-expect-error it cannot happen
    loop.run(start).pipe(Loop.catchTag(loop, "LoopAbortedError", () => Effect.void))
  })

  it("narrows the error, data first", () => {
    const caught = Loop.catchTag(loop.run(start), loop, ["Offline", "Refused"], (error, { state }) => {
      expectTypeOf(error).toEqualTypeOf<Offline | Refused>()
      return Effect.succeed(state)
    })
    expectTypeOf(errors(caught)).toEqualTypeOf<Ceiling>()
    expectTypeOf(services(caught)).toEqualTypeOf<Search | Model>()
  })
})
