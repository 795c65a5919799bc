/** The support agent, its sub-agent, and the threads that they run on. */
import { Effect, Layer, Schema } from "effect"
import { Agent, Memory, MemoryTools, Thread } from "effect-stategraph"
import { settings } from "./settings.ts"
import * as Shop from "./shop.ts"
import { Cart, Handlers, supportTools, trackerTools } from "./tools.ts"

export const Facts = Memory.define("facts", Schema.String)

const tracker = Agent.make({
  system: "You track orders. Find the order, ask the carrier about its parcel, and say where it is.",
  toolkit: trackerTools,
  maxTurns: 4,
  stream: true
})

export const agent = Agent.make({
  state: Cart,
  system: ({ cart }) =>
    Effect.map(Shop.orders, (orders) =>
      [
        "You are the support agent of a tea shop. Answer briefly, in plain text.",
        "To refund an order, call refund. To find out where an order is, call tracker.",
        "Call remember when customers tell you about themselves, and recall when they ask what you know about them.",
        "Goods can be returned within 30 days, except for opened tea.",
        `Prices in euro cents: ${JSON.stringify(Shop.PRICES)}`,
        `The customer's orders: ${orders.map(({ id, product }) => `${id} (${product})`).join(", ")}`,
        `The cart: ${JSON.stringify(cart)}`
      ].join("\n")
    ),
  toolkit: [
    supportTools,
    MemoryTools.make(Facts, { namespace: Shop.Customer }),
    Agent.subagent(tracker, { name: "tracker", description: "Finds out where an order is. Give it the order's id" })
  ],
  approvalTimeout: settings.refundExpiry,
  // The local model takes 8,192 tokens. Raise this for a larger one.
  window: { tokens: 7000 },
  maxTurns: 8,
  stream: true
})

export const Chats = Thread.define("chats", agent, {
  context: Schema.Struct({ user: Schema.String }),
  errors: Schema.Union([Agent.Errors, MemoryTools.Errors])
})

/** The scheduler starts queued messages, lets refunds expire, and goes on with the turns that a crash cut short. */
export const ChatsLive = Thread.layerScheduler(Chats).pipe(
  Layer.provideMerge(
    Thread.layer(Chats, {
      // Short, so that a turn goes on soon after a crash.
      lease: "3 seconds",
      provide: ({ context }) => Layer.succeed(Shop.Customer, context.user),
      account: ({ context }) => ({ key: context.user, limits: { modelCalls: settings.dailyCalls }, period: "day" })
    })
  ),
  Layer.provide(Handlers)
)
