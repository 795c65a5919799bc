import { expectTypeOf, test } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Budget, START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { TestGraph } from "effect-stategraph/testing"

const graph = StateGraph.make(State.make({ n: Schema.Int }))
  .addNode("ask", () => Effect.asVoid(Budget.spend({ money: 1 }, Task.ask("Sure?", Schema.Boolean))))
  .addEdge(START, "ask")
  .compile()

test("a drill takes the answers that a graph with services asks for", () => {
  void TestGraph.checkResume(graph, { n: 1 }, { layer: Budget.layer({}), answer: () => true })
  // @ts-expect-error It asks for a boolean.
  void TestGraph.checkOrders(graph, { n: 1 }, { layer: Budget.layer({}), answer: () => "yes" })
})

test("a task that runs alone takes its own answers and state, and needs only its own services", () => {
  const Shop = State.make({ cart: State.append(Schema.String) })
  const count = Effect.map(ToolNode.read(Shop), ({ cart }) => cart.length)
  const done = TestGraph.runTask(Effect.andThen(Effect.andThen(ToolNode.Call, Task.emit(1)), count), { state: Shop })
  expectTypeOf<Effect.Success<typeof done>>().toEqualTypeOf<TestGraph.TaskDone<number, typeof Shop.Value>>()
  void Effect.runPromise(done)
  // @ts-expect-error The state is missing.
  void Effect.runPromise(TestGraph.runTask(count))
  const asks = Budget.spend({ money: 1 }, Task.ask("Sure?", Schema.Boolean))
  const asking = TestGraph.runTask(asks, { answers: [true] })
  expectTypeOf<Effect.Success<typeof asking>["_tag"]>().toEqualTypeOf<"Done" | "Paused">()
  expectTypeOf<Effect.Services<typeof asking>>().toEqualTypeOf<Budget.Budget>()
  // @ts-expect-error It asks for a boolean.
  void TestGraph.runTask(asks, { answers: ["yes"] })
})

test("a replaced node takes the state, unless it names a payload", () => {
  TestGraph.replaceNode(graph, "ask", ({ n }) => Effect.succeed({ n }))
  TestGraph.replaceNode(graph, "ask", (word: string) => Effect.succeed({ n: word.length }))
})
