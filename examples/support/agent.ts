/** A support agent that looks orders up and refunds them. A refund over 20 euros waits for a person. */
import { Context, Effect, Layer, Schema } from "effect"
import { Agent, ModelNode, Thread, ToolNode } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"

export class NoSuchOrder extends Schema.TaggedError<NoSuchOrder>()("NoSuchOrder", { order: Schema.String }) {}

/** The shop's own systems. */
export class Shop extends Context.Service<
  Shop,
  {
    readonly total: (order: string) => Effect.Effect<number, NoSuchOrder>
    readonly refund: (order: string, cents: number, idempotencyKey: string) => Effect.Effect<void>
  }
>()("support/Shop") {}

const toolkit = Toolkit.make(
  Tool.make("look_up_order", {
    description: "Gives an order's total in cents",
    parameters: Schema.Struct({ order: Schema.String }),
    success: Schema.Int,
    failure: NoSuchOrder,
    failureMode: "return"
  }).annotate(Tool.Readonly, true),
  Tool.make("refund", {
    description: "Pays money back to the customer",
    parameters: Schema.Struct({ order: Schema.String, cents: Schema.Int.check(Schema.isGreaterThan(0)) }),
    success: Schema.String,
    dependencies: [ToolNode.Call]
  })
)

const Handlers = toolkit.toLayer(
  Effect.map(Shop, (shop) =>
    toolkit.of({
      look_up_order: ({ order }) => shop.total(order),
      refund: ({ cents, order }) =>
        ToolNode.Call.use(({ idempotencyKey }) =>
          Effect.as(shop.refund(order, cents, idempotencyKey), `Refunded ${cents} cents`)
        )
    })
  )
)

export const agent = Agent.make({
  name: "support",
  system: "You are a shop's support agent. Look an order up before you refund it.",
  toolkit,
  approval: { refund: ({ cents }) => cents > 2000 },
  maxTurns: 8
})

export const Support = Thread.define("support", agent, { errors: Agent.Errors })

/** Needs a Shop, a LanguageModel and a Checkpointer. Each conversation may spend half a euro on the model. */
export const layer = Thread.layer(Support, { budget: { money: 0.5, toolCalls: 20 } }).pipe(
  Layer.provide([Handlers, ModelNode.layerBudget({ prices: { input: 3, output: 15 }, outputTokens: 500 })])
)
