import { Context, Data, Effect, Schema } from "effect"
import { type GraphError, START, State, StateGraph, Task } from "effect-stategraph"
import { expectTypeOf, it } from "vitest"

class Search extends Context.Service<Search, { readonly url: string }>()("Search") {}
class Offline extends Data.TaggedError("Offline") {}

const research = StateGraph.make(State.make({ question: Schema.String, notes: State.append(Schema.String) }))
  .addNode("look", () => Effect.andThen(Search, Effect.fail(new Offline())))
  .addNode("check", () => Effect.asVoid(Task.ask("Enough?", Schema.Boolean)))
  .addEdge(START, "look")
  .addEdge("look", "check")
  .compile()

it("passes a child's errors, services and pauses on to the run", () => {
  const run = StateGraph.make(State.make({ sources: State.append(Schema.String) }))
    .addNode("a", () => Effect.map(Task.call("k", research, { question: "?" }), ({ notes }) => ({ sources: notes })))
    .addEdge(START, "a")
    .compile()
    .run({})
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Search>()
  expectTypeOf<Offline | GraphError.CallDepthError>().toExtend<Effect.Error<typeof run>>()
  expectTypeOf<Effect.Success<typeof run>["_tag"]>().toEqualTypeOf<"Done" | "Paused">()
})

it("checks a child's input", () => {
  // @ts-expect-error
  void Task.call("k", research, {})
  // @ts-expect-error
  void Task.call("k", research, { question: "?", typo: 1 })
})
