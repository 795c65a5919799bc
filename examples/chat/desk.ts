/** The application's own routes, for what the page shows beside a conversation. */
import { Effect, Option, Schema } from "effect"
import { Memory, ToolNode } from "effect-stategraph"
import { HttpApiEndpoint, HttpApiError, HttpApiGroup } from "effect/http-api"
import { Chats, Facts } from "./agent.ts"
import { settings } from "./settings.ts"
import * as Shop from "./shop.ts"
import { caller, User, USERS } from "./users.ts"

export const Profile = Schema.Struct({
  orders: Schema.Array(Shop.Order),
  facts: Schema.Array(Schema.String),
  calls: Schema.Int,
  dailyCalls: Schema.Int
})

/** A refund that waits for staff. Without an `order`, the customer has none of that id. */
export const Refund = Schema.Struct({
  thread: Schema.String,
  question: Schema.String,
  customer: Schema.String,
  orderId: Schema.String,
  order: Schema.optional(Shop.Order),
  expiresAt: Schema.optional(Schema.Finite)
})

const error = [HttpApiError.Unauthorized, HttpApiError.Forbidden]

export const DeskGroup = HttpApiGroup.make("desk").add(
  HttpApiEndpoint.get("users", "/users", { success: Schema.Array(User) }),
  HttpApiEndpoint.get("profile", "/profile", { success: Profile, error }),
  HttpApiEndpoint.get("refunds", "/refunds", { success: Schema.Array(Refund), error })
)

const profileOf = Effect.fn(function* (customer: string) {
  const { items } = yield* (yield* Memory.open(Facts, customer)).list()
  const { spent } = yield* (yield* Chats).account(customer)
  return {
    orders: yield* Effect.provideService(Shop.orders, Shop.Customer, customer),
    facts: items.map(({ value }) => value),
    calls: spent.modelCalls ?? 0,
    dailyCalls: settings.dailyCalls
  }
}, Effect.orDie)

const isRefund = Schema.is(
  Schema.Struct({ ...ToolNode.ApprovalRequest.fields, params: Schema.Struct({ order: Schema.String }) })
)

const openRefunds = Effect.gen(function* () {
  const chats = yield* Chats
  const refunds: Array<typeof Refund.Type> = []
  for (const { id: thread, metadata: { user: customer } = {} } of yield* chats.list({ status: "paused" })) {
    for (const { expiresAt, id, question } of (yield* chats.state(thread)).questions) {
      if (!isRefund(question)) continue
      const orderId = question.params.order
      const order = yield* Shop.order(orderId).pipe(Effect.provideService(Shop.Customer, customer), Effect.option)
      refunds.push({ thread, question: id, customer, orderId, order: Option.getOrUndefined(order), expiresAt })
    }
  }
  return refunds
}).pipe(Effect.orDie)

export const deskHandlers = {
  users: () => Effect.succeed(USERS),
  profile: () => Effect.flatMap(caller, ({ id }) => profileOf(id)),
  refunds: Effect.fn(function* () {
    if ((yield* caller).role !== "staff") return yield* new HttpApiError.Forbidden()
    return yield* openRefunds
  })
}
