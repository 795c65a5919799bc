/** Stand-ins for the model and the shop, so that the example runs anywhere. */
import { Console, Effect, Layer } from "effect"
import { Messages } from "effect-stategraph"
import type { TestModel } from "effect-stategraph/testing"
import { NoSuchOrder, Shop } from "./agent.ts"

/** Looks up the order that the customer names, refunds all of it, and says how that went. */
export const script: TestModel.Script = ({ content }) => {
  const usage = { inputTokens: 400, outputTokens: 40 }
  const order = /\b[A-Z]-\d+/.exec(
    content
      .filter(({ role }) => role === "user")
      .map(Messages.text)
      .join(" ")
  )?.[0]
  const last = content.at(-1)
  const [result] = last?.role === "tool" ? last.content.filter((part) => part.type === "tool-result") : []
  if (order === undefined) return { usage, text: "Which order is it?" }
  if (result === undefined) return { usage, toolCalls: [{ name: "look_up_order", params: { order } }] }
  if (typeof result.result === "number")
    return { usage, toolCalls: [{ name: "refund", params: { order, cents: result.result } }] }
  return { usage, text: result.isFailure ? `I could not refund ${order}.` : `Order ${order} is refunded.` }
}

export const ShopStandIn = Layer.succeed(Shop, {
  total: (order) =>
    order === "A-17"
      ? Effect.succeed(4900)
      : order === "B-2"
        ? Effect.succeed(500)
        : Effect.fail(new NoSuchOrder({ order })),
  refund: (order, cents) => Console.log(`Shop: paid ${cents} cents back for ${order}`)
})
