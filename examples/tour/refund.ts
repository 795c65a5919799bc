/** The support agent wants to refund an order, and waits for a person. */
import { Console, Effect, Layer } from "effect"
import { TestModel } from "effect-stategraph/testing"
import * as Agent from "../support/agent.ts"
import { script, ShopStandIn } from "../support/standIns.ts"

export const layer = Layer.provide(Agent.layer, [ShopStandIn, TestModel.layer(script)])

export const demo = Effect.gen(function* () {
  const threads = yield* Agent.Support
  const { _tag, checkpoint } = yield* threads.start("customer-7", { messages: "Please refund order A-17." })
  yield* Console.log(`Model: a scripted stand-in.\n${_tag}: ${JSON.stringify(checkpoint.questions[0].question)}`)
})
