// The module on whose threads the tests act.
import { Effect, Layer, Schema } from "effect"
import { Agent, Budget, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

const Log = State.make({ log: State.append(Schema.Json) })

const Payment = Schema.Struct({ to: Schema.String, cents: Schema.Int.check(Schema.isGreaterThan(0)) })
const toolkit = Toolkit.make(
  Tool.make("pay", { parameters: Payment, success: Schema.String, needsApproval: true }),
  Tool.make("wire", { parameters: Payment, success: Schema.String })
)

export const Payments = Thread.define("payments", Agent.make({ toolkit }))

const clerk = Agent.subagent(Agent.make({ toolkit }), { name: "clerk", description: "Pays" })

export const Managers = Thread.define("managers", Agent.make({ toolkit: clerk }))

export const Trip = Schema.Struct({
  city: Schema.NonEmptyString.check(Schema.makeFilter((city) => city !== "Atlantis" || "Nothing flies there")),
  nights: Schema.Number.annotate({ description: "How long the stay is" }),
  seat: Schema.Literals(["aisle", "window"]),
  guests: Schema.Array(Schema.String),
  note: Schema.optional(Schema.String),
  paidBy: Schema.Union([Schema.TaggedStruct("Card", { last4: Schema.String }), Schema.TaggedStruct("Cash", {})])
})

const asking = (question, schema) => () => Effect.map(Task.ask(question, schema), (answer) => ({ log: [answer] }))

export const Trips = Thread.define(
  "trips",
  StateGraph.make(Log)
    .addNode("plan", asking("Where to?", Trip))
    .addNode("sign", asking("Who signs?", Schema.String))
    .addEdge(START, "plan")
    .addEdge(START, "sign")
    .compile()
)

const Person = Schema.Struct({
  name: Schema.String,
  boss: Schema.optionalKey(Schema.suspend(() => Person))
}).annotate({ identifier: "Person" })

const Hire = Schema.Struct({
  person: Person,
  day: Schema.Literals(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]),
  rates: Schema.Record(Schema.String, Schema.Int),
  remote: Schema.NullOr(Schema.Boolean),
  desk: Schema.Tuple([Schema.String, Schema.Int])
})

export const Hires = Thread.define(
  "hires",
  StateGraph.make(Log)
    .addNode("hire", asking({ role: "Cook", pitch: "Two lines\nof text" }, Hire))
    .addEdge(START, "hire")
    .compile()
)

const Stars = Schema.Number.check(Schema.isBetween({ minimum: 1, maximum: 5 }))

const rating = StateGraph.make(Log)
  .addNode(
    "rate",
    (book) =>
      Effect.gen(function* () {
        const stars = yield* Task.ask("How many stars?", Stars)
        return { log: [[book, stars, yield* Task.ask("Publish it?", Schema.Boolean)]] }
      }),
    { input: Schema.String }
  )
  .addConditionalEdges(START, () => ["Emma", "Ulysses"].map((book) => Send.make("rate", book)), ["rate"])
  .compile()

export const Ratings = Thread.define(
  "ratings",
  StateGraph.make(Log).addSubgraph("shelf", rating).addEdge(START, "shelf").compile()
)

const note = (text) => () => Effect.succeed({ log: [text] })

// Both breakpoints lie within one checkpoint of the thread.
const gated = StateGraph.make(Log)
  .addNode("build", note("built"))
  .addNode("ship", note("shipped"))
  .addEdge(START, "build")
  .addEdge("build", "ship")
  .compile({ pauseBefore: ["build", "ship"] })

export const Releases = Thread.define(
  "releases",
  StateGraph.make(Log).addSubgraph("steps", gated).addEdge(START, "steps").compile()
)

const single = (work) => StateGraph.make(Log).addNode("work", work).addEdge(START, "work").compile()

export const Paid = Task.signal("paid", Schema.Struct({ cents: Schema.Int }))

export const Invoices = Thread.define(
  "invoices",
  single(() => Effect.map(Task.receive(Paid), (paid) => ({ log: [paid] })))
)

export const Hangs = Thread.define(
  "hangs",
  single(() => Effect.never)
)

export const Costs = Thread.define(
  "costs",
  single(() =>
    Budget.spend(
      { money: 5 },
      Thread.Current.useSync(({ context }) => ({ log: [context] }))
    )
  ),
  { context: Schema.Struct({ user: Schema.String }) }
)

const wires = [
  { name: "wire", params: { to: "Ada", cents: 100 } },
  { name: "wire", params: { to: "Bob", cents: 200 } }
]

export const layer = Layer.mergeAll(
  ...[Payments, Managers, Trips, Hires, Ratings, Releases, Invoices].map((threads) => Thread.layer(threads)),
  // An owner hears of a cancellation when it renews its lease.
  Thread.layer(Hangs, { lease: "2 seconds" }),
  Thread.layer(Costs, { budget: { money: 2 }, account: ({ context }) => ({ key: context.user, limits: { money: 3 } }) })
).pipe(
  Layer.provide([
    toolkit.toLayer({
      pay: ({ cents, to }) => Effect.succeed(`paid ${cents} to ${to}`),
      wire: () => Effect.andThen(Effect.sleep(10), Effect.die("The line went dead"))
    }),
    TestModel.layer(({ content }) => {
      if (content.at(-1).role === "tool") return "Done."
      const request = JSON.stringify(content.at(-1))
      const task = /delegate (\w+)/.exec(request)?.[1]
      if (task) return { toolCalls: [{ name: "clerk", params: { task } }] }
      return { toolCalls: request.includes("wire") ? wires : [{ name: "pay", params: { to: "Ada", cents: 4900 } }] }
    })
  ])
)

/** What the model was told of each call. */
export const resultsOf = (id) =>
  Payments.use((threads) =>
    Effect.map(threads.state(id), ({ state }) =>
      state.messages.flatMap(({ content, role }) => (role === "tool" ? content.map(({ result }) => result) : []))
    )
  )

export const populate = Effect.gen(function* () {
  const payments = yield* Payments
  for (const id of ["lower", "refuse"]) yield* payments.start(id, { messages: "pay" })
  yield* Effect.exit(payments.start("wires", { messages: "wire" }))
  yield* payments.continue("wires")
  yield* Trips.use((threads) => threads.start("trip", {}))
  yield* Releases.use((threads) => threads.start("release", {}))
  yield* Invoices.use((threads) => threads.start("invoice", {}))
  yield* Costs.use((threads) => Effect.flip(threads.start("cost", {}, { context: { user: "ada" } })))
})
