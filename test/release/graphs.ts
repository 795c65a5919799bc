// The graphs whose threads the released files hold. As a program, `graphs.ts FILE` writes such a file.
import { Deferred, Effect, Layer, Schema } from "effect"
import { Agent, END, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

/** What this process has done to the world, and a switch to die in the middle of it. */
export const world = { effects: [] as Array<string>, onCharge: Effect.void }
const perform = <A>(name: string, result: A) => Effect.sync(() => (world.effects.push(name), result))

export class OutOfStock extends Schema.TaggedError<OutOfStock>()("OutOfStock", { item: Schema.String }) {}

const Order = State.make({
  items: Schema.Array(Schema.String),
  placed: Schema.Date,
  prices: State.reduce(Schema.Record(Schema.String, Schema.BigInt), {
    initial: {},
    combine: (a, b) => ({ ...a, ...b })
  }),
  log: State.append(Schema.String)
})

const review = StateGraph.make(State.make({ log: Order.fields.log }))
  .addNode("read", () => perform("read", { log: ["read"] }))
  .addNode("sign", () => Effect.map(Task.ask("Who signs?", Schema.String), (name) => ({ log: [`signed by ${name}`] })))
  .addEdge(START, "read")
  .addEdge("read", "sign")
  .compile()

const orders = StateGraph.make(Order)
  .addNode(
    "price",
    (item) =>
      item === "unicorn" ? Effect.fail(new OutOfStock({ item })) : Effect.succeed({ prices: { [item]: 10n ** 20n } }),
    { input: Schema.String }
  )
  .addSubgraph("review", review)
  .addNode("pack", () => perform("pack", { log: ["packed"] }))
  .addNode("charge", () =>
    Effect.map(
      Task.once("card", Schema.String, () => Effect.andThen(world.onCharge, perform("charge", "receipt"))),
      (receipt) => ({ log: [receipt] })
    )
  )
  .addConditionalEdges(START, ({ items }) => items.map((item) => Send.make("price", item)), ["price"])
  .addEdge("price", "review")
  .addEdge("price", "pack")
  .addEdge(["review", "pack"], "charge")
  .addEdge("charge", END)
  .compile()

export const Orders = Thread.define("orders", orders, { errors: OutOfStock })

const toolkit = Toolkit.make(
  Tool.make("look", { success: Schema.Int }),
  Tool.make("refund", { success: Schema.Int, needsApproval: true })
)

export const Chats = Thread.define("chats", Agent.make({ toolkit }))

export const layerOn = (file: string) =>
  Layer.merge(Thread.layer(Orders), Thread.layer(Chats, { budget: { modelCalls: 2 } })).pipe(
    Layer.provide([
      SqlCheckpointer.layerSqlite(file),
      toolkit.toLayer({ look: () => perform("look", 1), refund: () => perform("refund", 2) }),
      TestModel.layer(({ content }) =>
        content.at(-1).role === "tool" ? "Refunded." : { toolCalls: [{ name: "look" }, { name: "refund" }] }
      )
    ])
  )

export const placed = new Date("2026-12-25T00:00:00Z")

export const answering = (threads, id: string, answer: unknown) =>
  Effect.flatMap(threads.state(id), ({ questions }) => threads.answer(id, { [questions[0].id]: answer }))

const write = Effect.gen(function* () {
  const threads = yield* Orders
  const order = { items: ["tea", "pot"], placed }
  for (const id of ["paused", "forked", "cut-off"]) yield* threads.start(id, order)
  yield* Effect.flip(threads.start("stopped", order, { recursionLimit: 1, requestId: "first" }))
  yield* Effect.flip(threads.start("failed", { items: ["unicorn"], placed }))
  yield* (yield* Chats).start("approval", { messages: "Refund it." })

  yield* answering(threads, "forked", "A")
  yield* threads.fork("forked", (yield* threads.history("forked")).at(-2).checkpointId)
  yield* threads.continue("forked")
  yield* answering(threads, "forked", "B")

  const charging = yield* Deferred.make<void>()
  world.onCharge = Effect.andThen(Deferred.succeed(charging, undefined), Effect.never)
  yield* Effect.raceFirst(answering(threads, "cut-off", "C"), Deferred.await(charging))
})

if (process.argv[1] === import.meta.filename) await Effect.runPromise(Effect.provide(write, layerOn(process.argv[2])))
