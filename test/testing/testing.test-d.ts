import { test } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Budget, START, State, StateGraph, Task } from "effect-stategraph"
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

test("a replaced node takes the state, unless it names a payload", () => {
  TestGraph.replaceNode(graph, "ask", ({ n }) => Effect.succeed({ n }))
  TestGraph.replaceNode(graph, "ask", (word: string) => Effect.succeed({ n: word.length }))
})
