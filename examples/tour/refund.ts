/** The support agent wants to refund an order, and waits for a person. */
import { Console, Effect, Layer } from "effect"
import { Messages } from "effect-stategraph"
import { modelOr } from "../model.ts"
import * as Agent from "../support/agent.ts"
import { script, ShopStandIn } from "../support/standIns.ts"

export const layer = Layer.provide(Agent.layer, [ShopStandIn, modelOr(script)])

export const demo = Effect.gen(function* () {
  const threads = yield* Agent.Support
  const { _tag, checkpoint } = yield* threads.start("customer-7", { messages: "Please refund order A-17." })
  // A real model may answer without asking for the refund.
  const [asked] = checkpoint.questions
  yield* Console.log(`${_tag}: ${asked ? JSON.stringify(asked.question) : Messages.answer(checkpoint.state.messages)}`)
})
