import { describe, expectTypeOf, it } from "@effect/vitest"
import { Effect, Schema, type Stream } from "effect"
import { Checkpoint, START, State, StateGraph, Task } from "effect-stategraph"

type TagOf<A> = A extends { readonly _tag: infer Tag } ? Tag : A
type Always = "InvalidInputError" | "InvalidUpdateError"
type Ceiling = "SafetyCeilingError"
type Limit = "GraphRecursionError" | "InvalidLimitError"

declare const errors: <A, E, R>(run: Effect.Effect<A, E, R> | Stream.Stream<A, E, R>) => Exclude<TagOf<E>, Always>
declare const outcomes: <A, E, R>(run: Effect.Effect<A, E, R>) => TagOf<A>
declare const maybe: number | undefined
declare const signal: AbortSignal

const empty = StateGraph.make(State.make({ n: State.last(Schema.Int, { initial: 0 }) }))
const builder = empty.addNode("a", () => Effect.succeed({ n: 1 })).addEdge(START, "a")
const plain = builder.compile()
const limited = builder.compile({ recursionLimit: 5 })

describe("guards", () => {
  it("has the ceiling only without a limit", () => {
    expectTypeOf(errors(plain.invoke({}))).toEqualTypeOf<Ceiling>()
    expectTypeOf(errors(plain.invoke({}, {}))).toEqualTypeOf<Ceiling>()
    expectTypeOf(errors(plain.invoke({}, { recursionLimit: undefined }))).toEqualTypeOf<Ceiling>()
    expectTypeOf(errors(plain.invoke({}, { recursionLimit: 5 }))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(plain.stream({}, { recursionLimit: 5 }))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(limited.invoke({}))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(plain.invoke({}, { concurrency: 2 }))).toEqualTypeOf<Ceiling | "InvalidLimitError">()
  })

  it("suspends only with maxSupersteps", () => {
    expectTypeOf(outcomes(plain.run({}))).toEqualTypeOf<"Done">()
    expectTypeOf(outcomes(plain.run({}, { maxSupersteps: 2 }))).toEqualTypeOf<"Done" | "Suspended">()
    expectTypeOf(errors(plain.run({}, { maxSupersteps: 2 }))).toEqualTypeOf<"InvalidLimitError">()
    expectTypeOf(errors(plain.run({}, { maxSupersteps: 2, recursionLimit: 5 }))).toEqualTypeOf<Limit>()
    // @ts-expect-error invoke has no outcome to report it with
    plain.invoke({}, { maxSupersteps: 2 })
  })

  it("aborts only with a signal", () => {
    expectTypeOf(errors(limited.invoke({}, { signal }))).toEqualTypeOf<Limit | "RunAbortedError">()
  })

  it("has both guards when a limit may be undefined", () => {
    expectTypeOf(errors(plain.invoke({}, { recursionLimit: maybe }))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(builder.compile({ recursionLimit: maybe }).invoke({}))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(limited.invoke({}, { recursionLimit: maybe }))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(plain.run({}, { maxSupersteps: maybe }))).toEqualTypeOf<Ceiling | "InvalidLimitError">()
    expectTypeOf(outcomes(plain.run({}, { maxSupersteps: maybe }))).toEqualTypeOf<"Done" | "Suspended">()
    const either = maybe ? { recursionLimit: maybe } : undefined
    expectTypeOf(errors(plain.invoke({}, { ...either }))).toEqualTypeOf<Limit | Ceiling>()
    const options: { recursionLimit?: number } = {}
    expectTypeOf(errors(plain.invoke({}, options))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(plain.invoke({}, maybe ? { recursionLimit: maybe } : {}))).toEqualTypeOf<Limit | Ceiling>()
  })

  it("follows subgraphs", () => {
    const outer = empty.addSubgraph("s", plain).addEdge(START, "s").compile()
    const deep = empty.addSubgraph("s", outer).addEdge(START, "s").compile()
    const overLimited = empty.addSubgraph("s", limited).addEdge(START, "s").compile()
    expectTypeOf(errors(outer.invoke({}, { recursionLimit: 5 }))).toEqualTypeOf<Limit>()
    expectTypeOf(errors(outer.run({}, { maxSupersteps: 2 }))).toEqualTypeOf<Ceiling | "InvalidLimitError">()
    expectTypeOf(errors(deep.run({}, { maxSupersteps: 2 }))).toEqualTypeOf<Ceiling | "InvalidLimitError">()
    expectTypeOf(errors(overLimited.invoke({}))).toEqualTypeOf<Limit | Ceiling>()
    expectTypeOf(errors(overLimited.run({}, { maxSupersteps: 2 }))).toEqualTypeOf<Limit>()
  })

  it("types the state in a guard's error", () => {
    const caught = Effect.catchTag(limited.invoke({}), "GraphRecursionError", (error) => Effect.succeed(error.state))
    expectTypeOf<Effect.Success<typeof caught>>().toEqualTypeOf<{ readonly n: number }>()
  })

  it("narrows the error with a piped Checkpoint.catchTag", () => {
    const caught = limited.invoke({}).pipe(
      Checkpoint.catchTag(limited, "GraphRecursionError", (error, checkpoint) => {
        expectTypeOf(error.limit).toEqualTypeOf<number>()
        return Effect.succeed(checkpoint.state.n)
      })
    )
    expectTypeOf(errors(caught)).toEqualTypeOf<"InvalidLimitError">()
    expectTypeOf<Effect.Success<typeof caught>>().toEqualTypeOf<{ readonly n: number } | number>()
    // @ts-expect-error it cannot happen
    limited.invoke({}).pipe(Checkpoint.catchTag(limited, "SafetyCeilingError", () => Effect.void))
  })

  it("refuses a misspelt option", () => {
    // @ts-expect-error
    plain.invoke({}, { recursionLimi: 3, concurrency: 1 })
    // @ts-expect-error
    builder.compile({ name: "x", recursionLimi: 3 })
  })
})

describe("pauses", () => {
  const asking = empty
    .addNode("a", () => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ n })))
    .addEdge(START, "a")
    .compile({ recursionLimit: 5 })

  it("is in the type only where it can happen", () => {
    expectTypeOf(errors(asking.invoke({}))).toEqualTypeOf<Limit | "GraphPausedError">()
    expectTypeOf(errors(asking.run({}))).toEqualTypeOf<Limit>()
    expectTypeOf(outcomes(asking.run({}))).toEqualTypeOf<"Done" | "Paused">()
    expectTypeOf(outcomes(builder.compile({ pauseBefore: ["a"] }).run({}))).toEqualTypeOf<"Done" | "Paused">()
    expectTypeOf(outcomes(builder.compile({ pauseAfter: ["a"] }).run({}))).toEqualTypeOf<"Done" | "Paused">()
    expectTypeOf(outcomes(empty.addSubgraph("s", asking).compile().run({}))).toEqualTypeOf<"Done" | "Paused">()
    expectTypeOf<Effect.Services<ReturnType<typeof asking.invoke>>>().toBeNever()
    // @ts-expect-error no such node
    builder.compile({ pauseBefore: ["b"] })
  })

  it("comes from once unless it is repeatable", () => {
    const risky = empty.addNode("a", () => Task.once("k", Schema.Void, () => Effect.void))
    const safe = empty.addNode("a", () => Task.once("k", Schema.Void, () => Effect.void, { repeatable: true }))
    expectTypeOf(outcomes(risky.compile().run({}))).toEqualTypeOf<"Done" | "Paused">()
    expectTypeOf(outcomes(safe.compile().run({}))).toEqualTypeOf<"Done">()
  })

  it("types the answers", () => {
    expectTypeOf(errors(asking.run({}, { answers: { id: 1 } }))).toEqualTypeOf<Limit | "InvalidAnswerError">()
    // @ts-expect-error
    asking.run({}, { answers: { id: "one" } })
    // @ts-expect-error it asks nothing
    plain.run({}, { answers: { id: 1 } })
  })
})
