// A graph that fails, or sleeps, inside a subgraph.
import { Effect, Schema } from "effect"
import { START, State, StateGraph, Task, Thread } from "effect-stategraph"

const Text = State.make({ text: Schema.String })

const declined = Object.assign(new Error("Declined", { cause: new Error("No funds") }), { advice: "Call\nthe bank" })

const payment = StateGraph.make(Text)
  .addNode("charge", ({ text }) => (text === "later" ? Task.sleep("1 day") : Effect.fail(declined)))
  .addEdge(START, "charge")
  .compile()

export const Orders = Thread.define(
  "orders",
  StateGraph.make(Text).addSubgraph("pay", payment).addEdge(START, "pay").compile()
)
