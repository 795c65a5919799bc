/** A stand-in for the model. It picks a tool by the words of the last message, and puts the result in a sentence. */
import { Schema } from "effect"
import { Messages } from "effect-stategraph"
import type { TestModel } from "effect-stategraph/testing"
import type { Prompt } from "effect/ai"
import { Order, Product, ShopError } from "./shop.ts"

const RETURNS =
  "You can send anything back within 30 days of its delivery, as long as it is unused. Tea is the exception: once a " +
  "bag has been opened we cannot sell it again, so we cannot take it back. If something arrived broken there is no " +
  "need to send it at all. Give me the number of the order and I will ask a colleague to approve a refund, which " +
  "goes to the card that you paid with. That is all there is to it."

const HELP =
  "I am a stand-in, and know only a few phrases. Try “Add 2 sencha”, “Where is order A-18?”, “Refund A-17”, " +
  "“Remember that I like green tea” or “How do returns work?”"

const Recalled = Schema.Struct({ facts: Schema.Array(Schema.Struct({ fact: Schema.String })) })

const say = (text: string): TestModel.Reply => ({ text, wordDelay: "40 millis" })
const call = (name: string, params: Schema.Json): TestModel.Reply => ({ toolCalls: [{ name, params }] })

const orderIn = (text: string) => /\b[a-z]-\d+/i.exec(text)?.[0].toUpperCase()

const toMessage = (message: Prompt.UserMessage): TestModel.Reply => {
  const text = Messages.text(message)
  const order = orderIn(text)
  const product = Product.literals.find((name) => text.toLowerCase().includes(name))
  const fact = /^remember (?:that )?(.+)/i.exec(text)?.[1]
  const file = message.content.find((part) => part.type === "file")
  if (file) return say(`I have your file ${file.fileName ?? ""} (${file.mediaType}), but a stand-in cannot read it.`)
  if (fact) return call("remember", { fact })
  if (/about me/i.test(text)) return call("recall", { query: "" })
  if (order) return /refund/i.test(text) ? call("refund", { order }) : call("tracker", { task: `Track ${order}` })
  if (product && /remove/i.test(text)) return call("set_quantity", { product, quantity: 0 })
  if (product) return call("set_quantity", { product, quantity: Number(/\b\d\d?\b/.exec(text)?.[0] ?? 1) })
  return say(/return/i.test(text) ? RETURNS : HELP)
}

const toResult = ({ isFailure, name, result }: Prompt.ToolResultPart): TestModel.Reply => {
  if (Schema.is(Schema.toEncoded(ShopError))(result)) return say(result.reason)
  if (isFailure && String(result).endsWith("in time")) return say("I am sorry, nobody approved the refund in time.")
  if (isFailure) return say(name === "refund" ? "I am sorry, the refund was not approved." : "That did not work.")
  if (Schema.is(Order)(result)) return call("ask_carrier", { parcel: result.parcel })
  if (Schema.is(Recalled)(result)) {
    return say(`You have told me: ${result.facts.map(({ fact }) => fact).join("; ") || "nothing yet"}.`)
  }
  if (name === "ask_carrier") return say(`The parcel is ${String(result)}.`)
  if (name === "tracker") return say(String(result))
  if (name === "refund") return say("The refund is approved, and the money is on its way.")
  return say(name === "remember" ? "I will remember that." : "I have updated your cart.")
}

export const standIn: TestModel.Script = ({ content }) => {
  const last = content.at(-1)
  const result = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined
  if (result) return toResult(result)
  if (last?.role !== "user") return say(HELP)
  const isTracker = Messages.text(content[0]).startsWith("You track orders")
  return isTracker ? call("find_order", { order: orderIn(Messages.text(last)) ?? "" }) : toMessage(last)
}
