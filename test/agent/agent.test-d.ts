import { Context, Effect, ExecutionPlan, Layer, Schema } from "effect"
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

test("an approval rule is typed by its tool", () => {
  const shop = Toolkit.make(
    Tool.make("refund", { parameters: Schema.Struct({ cents: Schema.Int }), dependencies: [ToolNode.Call] })
  )
  const agent = Agent.make({ toolkit: [shop, toolkit], approval: { refund: ({ cents }) => cents > 100, count: true } })
  expectTypeOf<Effect.Services<ReturnType<typeof agent.run<{}>>>>().toEqualTypeOf<Needs | Tool.Handler<"refund">>()
  // @ts-expect-error
  Agent.make({ toolkit: shop, approval: { refnud: true } })
  // @ts-expect-error
  Agent.make({ toolkit: shop, approval: { refund: ({ euros }) => euros > 1 } })
  // @ts-expect-error
  void Agent.make({ toolkit: shop }).invoke({}, { answers: { id: { decision: "maybe" } } })
})

test("the answer, the hooks and an agent tool reach the run's type", () => {
  const inner = Agent.asTool(Agent.make({ toolkit }), { name: "count", description: "Counts" })
  const typed = Agent.make({
    toolkit: inner,
    answer: Schema.Struct({ at: Schema.Date }),
    compact: (groups) => (groups.length > 9 ? Effect.fail(new Boom()) : Effect.succeed(groups))
  }).invoke({ messages: "q" })
  expectTypeOf<Effect.Success<typeof typed>["answer"]>().toEqualTypeOf<{ readonly at: Date }>()
  expectTypeOf<Extract<Effect.Error<typeof typed>, Boom>>().toEqualTypeOf<Boom>()
  expectTypeOf<Effect.Services<typeof typed>>().toEqualTypeOf<Needs>()
})

test("a hand-over's target must be among the subgraph's ends", () => {
  const builder = StateGraph.make(State.make({ messages: Messages.field }))
  const triage = Agent.make({ handoffs: { billing: "For invoices" } })
  builder
    .addSubgraph("triage", triage, { ends: ["billing"] })
    .addSubgraph("billing", Agent.make())
    .addEdge(START, "triage")
    .compile()
  // @ts-expect-error
  builder.addSubgraph("triage", triage)
})

test("a fallback plan must provide a model, and need nothing", () => {
  Agent.make({ fallback: ExecutionPlan.make({ provide: TestModel.layer([]), while: ModelNode.isTransient }) })
  const needy = Layer.unwrap(Effect.as(Db, TestModel.layer([])))
  // @ts-expect-error
  Agent.make({ fallback: ExecutionPlan.make({ provide: needy }) })
  // @ts-expect-error
  Agent.make({ fallback: ExecutionPlan.make({ provide: Layer.succeed(Db, { n: 1 }) }) })
})
