/** A stand-in for the shop's own systems. Each function sees only the orders of the customer whose turn it is. */
import { Console, Context, Effect, Option, Schema } from "effect"
import { Memory } from "effect-stategraph"

/** The id of the customer whose turn it is. It comes from the turn's context, and never from the model. */
export class Customer extends Context.Service<Customer, string>()("chat/Customer") {}

export class ShopError extends Schema.TaggedError<ShopError>()("ShopError", { reason: Schema.String }) {}

export const Product = Schema.Literals(["sencha", "assam", "teapot", "cup"])

/** In cents. */
export const PRICES = { sencha: 850, assam: 700, teapot: 3400, cup: 1200 }

export const Order = Schema.Struct({ id: Schema.String, product: Product, cents: Schema.Int, parcel: Schema.String })

const ORDERS: ReadonlyArray<typeof Order.Type & { readonly customer: string; readonly place: string }> = [
  { id: "A-17", customer: "ada", product: "teapot", cents: 3400, parcel: "P-901", place: "delivered" },
  { id: "A-18", customer: "ada", product: "sencha", cents: 850, parcel: "P-902", place: "at the depot in Ghent" },
  { id: "B-21", customer: "ben", product: "cup", cents: 1200, parcel: "P-903", place: "delivered" },
  { id: "B-22", customer: "ben", product: "assam", cents: 700, parcel: "P-904", place: "out for delivery" }
]

export const orders = Customer.useSync((id) => ORDERS.filter(({ customer }) => customer === id))

const orderWith = Effect.fn(function* (field: "id" | "parcel", value: string) {
  const order = (yield* orders).find((order) => order[field] === value)
  return order ?? (yield* new ShopError({ reason: `${value} is not among this customer's orders.` }))
})

export const order = (id: string) => orderWith("id", id)

/** The carrier is slow, so that there is progress to watch. */
export const track = (parcel: string) =>
  orderWith("parcel", parcel).pipe(
    Effect.map(({ place }) => place),
    Effect.delay("2 seconds")
  )

/** For each refunded order, the idempotency key of the call that refunded it. */
const Refunds = Memory.define("refunds", Schema.String)

/** Pays an order back once. A repeat of the same call succeeds and pays nothing, and any other call is refused. */
export const refund = Effect.fn(function* (id: string, idempotencyKey: string) {
  const { cents, customer } = yield* order(id)
  const paidBy = yield* Memory.open(Refunds, customer).pipe(
    Effect.flatMap((refunds) =>
      refunds.update(
        id,
        Option.getOrElse(() => idempotencyKey)
      )
    ),
    Effect.orDie
  )
  if (paidBy !== idempotencyKey) return yield* new ShopError({ reason: `${id} has been refunded already.` })
  yield* Console.log(`Shop: refunded ${id} (${idempotencyKey})`)
  return { cents }
})
