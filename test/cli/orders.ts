// Threads with something inside: Sends, subgraphs, sub-agents, waits and stops of each kind.
import { Effect, Layer, Schedule, Schema } from "effect"
import { Agent, Budget, END, Messages, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt, Tool, Toolkit } from "effect/ai"

class OutOfStock extends Schema.TaggedError<OutOfStock>()("OutOfStock", { item: Schema.String }) {}

const declined = Object.assign(new Error("Declined", { cause: new Error("No funds") }), { advice: "Call\nthe bank" })

export const Paid = Task.signal("paid", Schema.Int)
export const Noted = Task.signal("noted", Schema.String)

const Order = State.make({ items: Schema.Array(Schema.String), note: Schema.String, log: State.append(Schema.String) })

const charge = ({ note }) => {
  if (note === "later") return Effect.asVoid(Task.timeout(Task.receive(Paid), "1 day"))
  if (note === "ask") return Effect.map(Task.ask("Who signs?", Schema.String), (name) => ({ log: [name] }))
  return note === "" ? Budget.spend({ money: 5 }, Effect.succeed({ log: ["charged"] })) : Effect.fail(declined)
}

const payment = StateGraph.make(Order)
  .addNode("check", () => Effect.succeed({ log: ["checked"] }))
  .addNode("charge", charge)
  .addEdge(START, "check")
  .addEdge("check", "charge")
  .compile()

/** A pot is priced at the second attempt, and a unicorn never. */
const price = Effect.fnUntraced(function* (item) {
  const { attempt } = yield* Task.Task
  if (item === "unicorn" || (item === "pot" && attempt === 1)) return yield* new OutOfStock({ item })
  return yield* Budget.spend({ money: 1 }, Effect.succeed({ log: [`priced ${item}`] }))
})

export const Orders = Thread.define(
  "orders",
  StateGraph.make(Order)
    .addNode("price", price, { input: Schema.String, retry: Schedule.recurs(1) })
    .addSubgraph("pay", payment)
    .addConditionalEdges(START, ({ items }) => items.map((item) => Send.make("price", item)), ["price"])
    .addEdge("price", "pay")
    .compile(),
  { context: Schema.Struct({ user: Schema.String }) }
)

const toolkit = Toolkit.make(
  Tool.make("search", { parameters: Schema.Struct({ query: Schema.String }), success: Schema.String })
)

const searcher = Agent.make({ system: "Research.", toolkit })

const researcher = Agent.subagent(searcher, {
  name: "researcher",
  description: "Finds facts"
})

export const Desks = Thread.define("desks", Agent.make({ system: "Delegate.", toolkit: researcher }))

export const Circles = Thread.define(
  "circles",
  StateGraph.make(State.make({ messages: Messages.field }))
    .addSubgraph("agent", searcher)
    .addEdge(START, "agent")
    .compile()
)

const search = (query) => ({ name: "search", params: { query } })

const model = TestModel.layer(({ content }) => {
  const isResearcher = content[0].content === "Research."
  const topic = content[1].content[0].text
  if (topic === "circles") return { toolCalls: [search("again")] }
  if (content.at(-1).role === "tool") return isResearcher ? `All about ${topic}` : "Tea is up.\nשלום, עולם!"
  if (isResearcher) return { toolCalls: [search(`${topic}\nprices`), search(`${topic} sales`)] }
  return {
    reasoning: "Two topics need two researchers.",
    toolCalls: ["tea", "coffee"].map((task) => ({ name: "researcher", params: { task } }))
  }
})

const laps = StateGraph.make(State.make({ laps: State.append(Schema.Int) }))
  .addNode("lap", ({ laps }) => Budget.spend({ money: 1 }, Effect.as(Effect.yieldNow, { laps: [laps.length + 1] })))
  .addEdge(START, "lap")
  .addConditionalEdges("lap", ({ laps }) => (laps.length < 160 ? "lap" : END), ["lap", END])
  .compile()

export const Races = Thread.define(
  "races",
  StateGraph.make(State.make({ laps: State.append(Schema.Int) }))
    .addSubgraph("runner", laps, { input: Schema.Struct({ laps: Schema.Array(Schema.Int) }) })
    .addConditionalEdges(START, () => [1, 2].map(() => Send.make("runner", { laps: [] })), ["runner"])
    .compile()
)

const loop = StateGraph.make(State.make({}))
  .addNode("draft", () => Effect.void, { maxVisits: 3 })
  .addNode("judge", () => Effect.void)
  .addEdge(START, "draft")
  .addEdge("draft", "judge")
  .addEdge("judge", "draft")
  .compile()

export const Essays = Thread.define(
  "essays",
  StateGraph.make(State.make({})).addSubgraph("write", loop).addEdge(START, "write").compile()
)

/** One graph, as it is deployed with more or fewer nodes in a row. */
export const chainOf = (length) => {
  let builder = StateGraph.make(State.make({}))
  for (let at = 1; at <= length; at++)
    builder = builder
      .addNode(`stage${at}`, () => Effect.void)
      .addEdge(at === 1 ? START : `stage${at - 1}`, `stage${at}`)
  return Thread.define("chains", builder.compile())
}

export const ordersOn = (store) =>
  Layer.mergeAll(
    Thread.layer(Orders, { budget: { money: 10 } }),
    Thread.layer(Desks, { budget: {} }),
    Thread.layer(Essays),
    Thread.layer(Circles),
    Thread.layer(Races, { budget: {} })
  ).pipe(Layer.provide([store, model, toolkit.toLayer({ search: ({ query }) => Effect.succeed(`Found ${query}`) })]))

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

const question = Prompt.makeMessage("user", {
  content: [
    Prompt.makePart("text", { text: "How are our drinks doing?" }),
    Prompt.makePart("file", { mediaType: "image/png", fileName: "chart.png", data: Buffer.from(PIXEL, "base64") }),
    Prompt.makePart("file", {
      mediaType: "image/png",
      fileName: "logo.png",
      data: new URL("https://example.invalid/logo.png")
    })
  ]
})

export const LONG_ID = "customer-0b9d6c1e-5f3a-4c57-9e42-7d1a8b6f2c90-order-4"

export const placeOrders = Effect.gen(function* () {
  const [orders, desks, essays, circles] = yield* Effect.all([Orders, Desks, Essays, Circles])
  const place = (id, items, note, options?) =>
    Effect.exit(orders.start(id, { items, note }, { context: { user: "ada" }, concurrency: 1, ...options }))
  yield* place("order-4", ["tea"], "שלום, world")
  yield* place("order-43", ["tea"], "later", { metadata: { owner: "ada", shop: "north" } })
  yield* orders.signal("order-43", Noted, "Ring twice")
  yield* place(LONG_ID, ["tea", "pot", "cup"], "", { metadata: { owner: "bob" } })
  yield* place("sold-out", ["tea", "unicorn", "cup"], "")
  yield* place("too-dear", ["tea"], "", { budget: { money: 3 } })
  const { value } = yield* place("signed", ["tea"], "ask")
  yield* orders.answer("signed", { [value.checkpoint.questions[0].id]: "Ada" }, { context: { user: "boss" } })
  yield* place("forked", ["tea"], "")
  const inner = (yield* orders.history("forked", { inner: true })).find(({ ran }) => ran[0] === "check")
  yield* orders.fork("forked", inner.checkpointId)
  yield* Effect.exit(orders.continue("forked", { budget: { money: 20 } }))
  yield* Effect.flip(essays.start("essay", {}))
  yield* Effect.flip(circles.start("circles", { messages: "circles" }))
  yield* desks.start("drinks", { messages: [question] })
})
