import { Effect, type Option, Schema } from "effect"
import { START, State, StateGraph, Thread } from "effect-stategraph"
import { expectTypeOf, it } from "vitest"

const graph = StateGraph.make(State.make({ topic: Schema.String }))
  .addNode("a", () => Effect.void)
  .addEdge(START, "a")
  .compile()
const Chats = Thread.define("chats", graph, { context: Schema.Struct({ user: Schema.String }) })
const Plain = Thread.define("plain", graph)
declare const chats: typeof Chats.Service
declare const plain: typeof Plain.Service
const cron = "0 9 * * *"

it("needs the graph's input, a cron expression, and a context if the threads have one", () => {
  void chats.setSchedule("s", { topic: "tea" }, { cron, context: { user: "u1" }, whenBusy: "steer", maxSupersteps: 3 })
  void plain.setSchedule("s", { topic: "tea" }, { cron, thread: "t", maxDelay: "1 hour" })
  // @ts-expect-error
  void plain.setSchedule("s", { topic: 1 }, { cron })
  // @ts-expect-error
  void plain.setSchedule("s", { topic: "tea" }, {})
  // @ts-expect-error
  void plain.setSchedule("s", { topic: "tea" }, { cron, requestId: "r" })
  // @ts-expect-error
  void plain.setSchedule("s", { topic: "tea" }, { cron, context: { user: "u1" } })
  // @ts-expect-error
  void chats.setSchedule("s", { topic: "tea" }, { cron })
  // @ts-expect-error
  void chats.setSchedule("s", { topic: "tea" }, { cron, context: { user: 1 } })
})

it("gives a schedule back with its types", () => {
  type Found = Option.Option.Value<Effect.Success<ReturnType<typeof chats.getSchedule>>>
  expectTypeOf<Found["context"]>().toEqualTypeOf<{ readonly user: string } | undefined>()
  expectTypeOf<NonNullable<Found["input"]>["topic"]>().toEqualTypeOf<string>()
})
