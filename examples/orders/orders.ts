/** An order waits for its payment, reminds the customer after a day, and takes an unanswered approval to a manager. */
import { Config, Console, Duration, Effect, Option, Schema } from "effect"
import { END, START, State, StateGraph, Task, Thread } from "effect-stategraph"

export const Paid = Task.signal("paid", Schema.Struct({ payment: Schema.String }))

const Order = State.make({
  item: Schema.String,
  payment: Schema.optional(Schema.String),
  approved: Schema.optional(Schema.Boolean),
  story: State.append(Schema.String)
})

const days = (count: number) =>
  Effect.map(Config.withDefault(Config.Duration("DAY"), Duration.days(1)), Duration.times(count))

/** Stands in for sending an email. A real provider would be given the key, and would drop a repeat. */
const email = (name: string, text: string) =>
  Task.once(name, Schema.Null, (key) => Effect.as(Console.log(`Email: ${text} (${key})`), null), { repeatable: true })

const collect = Effect.fn(function* ({ item }: { readonly item: string }) {
  const prompt = yield* Task.timeout(Task.receive(Paid), yield* days(1))
  if (Option.isSome(prompt)) return { ...prompt.value, story: ["paid"] }
  yield* email("reminder", `Please pay for your ${item}`)
  const late = yield* Task.timeout(Task.receive(Paid), yield* days(30))
  return Option.isSome(late) ? { ...late.value, story: ["reminded", "paid"] } : { story: ["reminded", "cancelled"] }
})

const review = Effect.fn(function* ({ item }: { readonly item: string }) {
  const ask = (to: string) => Task.ask({ to, text: `Ship the ${item}?` }, Schema.Boolean)
  const clerk = yield* Task.timeout(ask("clerk"), yield* days(1))
  if (Option.isSome(clerk)) return { approved: clerk.value }
  yield* email("escalation", `Nobody has approved the ${item}`)
  return { approved: yield* ask("manager"), story: ["escalated"] }
})

const graph = StateGraph.make(Order)
  .addNode("collect", collect)
  .addNode("review", review)
  .addNode("close", ({ approved }) => Effect.succeed({ story: [approved ? "shipped" : "refunded"] }))
  .addEdge(START, "collect")
  .addConditionalEdges("collect", ({ payment }) => (payment === undefined ? END : "review"), ["review", END])
  .addEdge("review", "close")
  .compile()

export const Orders = Thread.define("orders", graph)
