import { Context, Effect, Schema } from "effect"
import { Agent, END, Messages, ModelNode, START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { type LanguageModel, Tool, Toolkit } from "effect/ai"
import { expectTypeOf, test } from "vitest"

class Boom extends Schema.TaggedError<Boom>()("Boom", {}) {}
class Db extends Context.Service<Db, { readonly n: number }>()("Db") {}

const toolkit = Toolkit.make(
  Tool.make("count", { success: Schema.Int, failure: Boom, dependencies: [Db, Task.Pause, Task.Task] })
)
const Handlers = toolkit.toLayer({ count: () => Effect.andThen(Task.emit(1), Task.ask("How many?", Schema.Int)) })
const run = Agent.make({ toolkit }).invoke({ messages: "q" })
type Needs = LanguageModel.LanguageModel | Tool.Handler<"count"> | Db

test("a handler's errors and services reach the run", () => {
  expectTypeOf<Extract<Effect.Error<typeof run>, Boom>>().toEqualTypeOf<Boom>()
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Needs>()
})

test("a missing handler Layer does not compile", () => {
  const partly = run.pipe(Effect.provide(TestModel.layer([])), Effect.provideService(Db, { n: 1 }))
  // @ts-expect-error
  void Effect.runPromise(partly)
  void Effect.runPromise(Effect.provide(partly, Handlers))
})

test("only an agent with tools can pause", () => {
  const plain = Agent.make({ system: "s" }).invoke({ messages: "q" })
  expectTypeOf<Effect.Services<typeof plain>>().toEqualTypeOf<LanguageModel.LanguageModel>()
  expectTypeOf<Extract<Effect.Error<typeof plain>["_tag"], "GraphPausedError">>().toBeNever()
  expectTypeOf<Extract<Effect.Error<typeof run>["_tag"], "GraphPausedError">>().toEqualTypeOf<"GraphPausedError">()
})

test("the pieces and the whole fit a state with other fields", () => {
  const builder = StateGraph.make(State.make({ messages: Messages.field, user: Schema.String }))
  const own = builder
    .addNode("model", ModelNode.make({ toolkit }))
    .addNode("tools", ToolNode.make({ toolkit }))
    .addSubgraph("agent", Agent.make({ toolkit }))
    .addEdge(START, "model")
    .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
    .addEdge("tools", "agent")
    .compile()
    .invoke({ user: "u" })
  expectTypeOf<Effect.Services<typeof own>>().toEqualTypeOf<Needs>()
  // @ts-expect-error
  StateGraph.make(State.make({ user: Schema.String })).addNode("model", ModelNode.make())
})
