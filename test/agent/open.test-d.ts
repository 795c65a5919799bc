import { Context, Effect, Schema } from "effect"
import { Agent, END, Messages, ModelNode, START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { type LanguageModel, Tool, Toolkit } from "effect/ai"
import { expectTypeOf, test } from "vitest"

class A extends Schema.TaggedError<A>()("A", {}) {}
class B extends Schema.TaggedError<B>()("B", {}) {}
class C extends Schema.TaggedError<C>()("C", {}) {}
class Db extends Context.Service<Db, { readonly n: number }>()("Db") {}
class User extends Context.Service<User, { readonly name: string }>()("User") {}
class Policy extends Context.Service<Policy, { readonly limit: number }>()("Policy") {}

const Shop = State.make({ cart: State.append(Schema.String) })
const toolkit = Toolkit.make(
  Tool.make("add", { parameters: Schema.Struct({ item: Schema.String }), dependencies: [ToolNode.access(Shop)] })
)
type Needs = LanguageModel.LanguageModel | Tool.Handler<"add">
type Own<Run> = Extract<Effect.Error<Run>, { readonly _tag: "A" | "B" | "C" | "DownstreamError" }>

test("reads and writes are typed by the State", () => {
  expectTypeOf<Effect.Success<ReturnType<typeof ToolNode.read<typeof Shop.fields>>>>().toEqualTypeOf<
    typeof Shop.Value
  >()
  toolkit.toLayer({ add: ({ item }) => ToolNode.write(Shop, { cart: [item] }) })
  // @ts-expect-error
  void ToolNode.write(Shop, { cart: [1] })
  const stray = { cart: ["tea"], total: 3 }
  // @ts-expect-error
  void ToolNode.write(Shop, stray)
  // @ts-expect-error
  void ToolNode.write(State.make({ messages: Messages.field }), { messages: "hello" })
  // @ts-expect-error
  toolkit.toLayer({ add: () => ToolNode.write(State.make({ total: Schema.Int }), { total: 1 }) })
})

test("an agent meets a tool's need only if it has the fields", () => {
  const wider = State.make({ ...Shop.fields, user: Schema.String })
  const run = Agent.make({ state: wider, toolkit }).invoke({ user: "u", messages: "q" })
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Needs>()
  expectTypeOf<Effect.Success<typeof run>["cart"]>().toEqualTypeOf<ReadonlyArray<string>>()
  // @ts-expect-error
  void Agent.make({ state: wider, toolkit }).invoke({ messages: "q" })

  type Unmet = Needs | ToolNode.StateAccess<typeof Shop.fields>
  const bare = Agent.make({ toolkit }).invoke({})
  expectTypeOf<Effect.Services<typeof bare>>().toEqualTypeOf<Unmet>()
  const other = Agent.make({ state: State.make({ cart: State.append(Schema.Int) }), toolkit }).invoke({})
  expectTypeOf<Effect.Services<typeof other>>().toEqualTypeOf<Unmet>()
})

test("a tool node with state fits only a graph that has the fields", () => {
  const tools = ToolNode.make({ toolkit, state: Shop })
  const run = StateGraph.make(State.make({ messages: Messages.field, ...Shop.fields }))
    .addNode("model", ModelNode.make({ toolkit, state: Shop, system: ({ cart }) => cart.join() }))
    .addNode("tools", tools, { onAbandon: ToolNode.onAbandon })
    .addEdge(START, "model")
    .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
    .compile()
    .invoke({})
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Needs>()
  // @ts-expect-error
  StateGraph.make(State.make({ messages: Messages.field })).addNode("tools", tools)
})

test("a reducer's errors and services reach the run", () => {
  const total = State.reduce(Schema.Int, { initial: 0, combine: () => Effect.andThen(Db, Effect.fail(new A())) })
  const run = Agent.make({ state: State.make({ total }) }).invoke({})
  expectTypeOf<Own<typeof run>>().toEqualTypeOf<A>()
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<LanguageModel.LanguageModel | Db>()
})

test("the errors and services of the prompt, the offer and the rules reach the run", () => {
  const run = Agent.make({
    state: Shop,
    toolkit,
    system: ({ cart }) => User.use(({ name }) => (cart.length > 9 ? Effect.fail(new A()) : Effect.succeed(name))),
    activeTools: ({ cart }) =>
      Db.use(({ n }) => (cart.length > n ? Effect.fail(new B()) : Effect.succeed(["add"] as const))),
    approval: {
      add: ({ item }, { state }) =>
        Policy.use(({ limit }) => (item ? Effect.succeed(state.cart.length > limit) : Effect.fail(new C())))
    }
  }).invoke({})
  expectTypeOf<Own<typeof run>>().toEqualTypeOf<A | B | C>()
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Needs | Db | User | Policy>()
  Agent.make({ state: Shop, toolkit, activeTools: ({ cart }) => (cart.length < 3 ? ["add"] : []) })
  const plain = Agent.make({ system: User.use(({ name }) => Effect.succeed(name)) }).invoke({})
  expectTypeOf<Effect.Services<typeof plain>>().toEqualTypeOf<LanguageModel.LanguageModel | User>()
  // @ts-expect-error
  Agent.make({ toolkit, activeTools: () => ["remove"] })
  // @ts-expect-error
  Agent.make({ toolkit, approval: { add: true, remove: true } })
  // @ts-expect-error
  Agent.make({ system: ({ cart }) => `${cart}` })
})

test("the errors and services of middleware reach the run", () => {
  const named: Agent.Middleware<C, Policy> = { tool: (request, next) => Effect.andThen(Policy, next(request)) }
  const run = Agent.make({
    state: Shop,
    toolkit,
    middleware: [
      { model: (request, next) => (request.state.cart.length > 9 ? Effect.fail(new A()) : next(request)) },
      { model: (request, next) => next(request, { rewrite: (text) => Effect.as(User, { release: text }) }) },
      {
        tool: (request, next) =>
          Effect.all([Db, ToolNode.Call, next(request)]).pipe(Effect.andThen(Effect.fail(new B())))
      },
      named
    ]
  }).invoke({})
  expectTypeOf<Own<typeof run>>().toEqualTypeOf<A | B | C>()
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<Needs | Db | User | Policy>()

  const asking = Agent.make({ middleware: [{ model: () => Task.ask("What to say?", Schema.String) }] }).invoke({})
  expectTypeOf<Extract<Effect.Error<typeof asking>["_tag"], "GraphPausedError">>().toEqualTypeOf<"GraphPausedError">()
  const needsCart: Agent.Middleware<never, never, typeof Shop.Value> = {
    model: ({ state }) => Effect.succeed(state.cart.join())
  }
  Agent.make({ state: Shop, middleware: [needsCart] })
  // @ts-expect-error
  Agent.make({ middleware: [needsCart] })
})

test("the field that remembers a hand-over must take its targets", () => {
  const active = State.last(Schema.Literals(["triage", "billing"]), { initial: "triage" })
  const builder = StateGraph.make(State.make({ messages: Messages.field, active }))
  builder.addSubgraph("triage", Agent.make({ handoffs: { billing: "b" }, rememberIn: "active" }), { ends: ["billing"] })
  // @ts-expect-error
  builder.addSubgraph("triage", Agent.make({ handoffs: { billing: "b" }, rememberIn: "actve" }), { ends: ["billing"] })
  // @ts-expect-error
  builder.addSubgraph("triage", Agent.make({ handoffs: { sales: "s" }, rememberIn: "active" }), { ends: ["sales"] })
})

test("generic code written for the first release still compiles", () => {
  const wrap = <K extends ToolNode.Kits>(
    options: Agent.Options<K, never, never, never, never, never, never>
  ): Agent.Agent<K> => Agent.make(options)
  const node = <K extends ToolNode.Kits>(
    options: ToolNode.Options<K>
  ): ((state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, ToolNode.Error<K>, ToolNode.Services<K>>) =>
    ToolNode.make(options)
  const model = <K extends ToolNode.Kits>(
    options: ModelNode.Options<K>
  ): ((state: Messages.WithHistory) => Effect.Effect<unknown, ModelNode.Error, ModelNode.Services<K>>) =>
    ModelNode.make(options)
  expectTypeOf(wrap({ toolkit })).toEqualTypeOf(Agent.make({ toolkit }))
  expectTypeOf(node({ toolkit })).toEqualTypeOf(ToolNode.make({ toolkit }))
  expectTypeOf(model({ toolkit })).parameter(0).toEqualTypeOf<Messages.WithHistory>()
  Agent.make<typeof toolkit>({ toolkit, system: "s", approval: { add: ({ item }) => item === "tea" } })
})
