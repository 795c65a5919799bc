/** The agents' tools, and the cart that one of them changes. */
import { Effect, Layer, Schema } from "effect"
import { Memory, State, ToolNode } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"
import * as Shop from "./shop.ts"

const Line = Schema.Struct({ product: Shop.Product, quantity: Schema.Int, cents: Schema.Int })

/** A write is one line. It replaces the line for its product, and a quantity of zero removes it. */
export const Cart = State.make({
  cart: State.reduce(Schema.Array(Line), {
    initial: [],
    update: Line,
    combine: (cart, line) =>
      [...cart.filter(({ product }) => product !== line.product), line].filter(({ quantity }) => quantity > 0)
  })
})

export const supportTools = Toolkit.make(
  Tool.make("set_quantity", {
    description: "Sets how many of a product the cart holds. Zero removes it",
    parameters: Schema.Struct({
      product: Shop.Product,
      quantity: Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 99 }))
    }),
    success: Line,
    dependencies: [ToolNode.access(Cart)]
  }).annotate(Tool.Idempotent, true),
  Tool.make("refund", {
    description: "Pays an order back, once a member of staff has approved it",
    parameters: Schema.Struct({ order: Schema.String }),
    success: Schema.Struct({ cents: Schema.Int }),
    failure: Shop.ShopError,
    failureMode: "return",
    needsApproval: true,
    dependencies: [Shop.Customer, Memory.Memory, ToolNode.Call]
  }).annotate(Tool.Idempotent, true)
)

export const trackerTools = Toolkit.make(
  Tool.make("find_order", {
    description: "Gives an order, with the number of its parcel",
    parameters: Schema.Struct({ order: Schema.String }),
    success: Shop.Order,
    failure: Shop.ShopError,
    failureMode: "return",
    dependencies: [Shop.Customer]
  }).annotate(Tool.Readonly, true),
  Tool.make("ask_carrier", {
    description: "Says where a parcel is",
    parameters: Schema.Struct({ parcel: Schema.String }),
    success: Schema.String,
    failure: Shop.ShopError,
    failureMode: "return",
    dependencies: [Shop.Customer]
  }).annotate(Tool.Readonly, true)
)

export const Handlers = Layer.mergeAll(
  supportTools.toLayer({
    set_quantity: ({ product, quantity }) => {
      const line = { product, quantity, cents: quantity * Shop.PRICES[product] }
      return Effect.as(ToolNode.write(Cart, { cart: line }), line)
    },
    refund: ({ order }) => ToolNode.Call.use(({ idempotencyKey }) => Shop.refund(order, idempotencyKey))
  }),
  trackerTools.toLayer({
    find_order: ({ order }) => Shop.order(order),
    ask_carrier: ({ parcel }) => Shop.track(parcel)
  })
)
