// The module for the first release's store.
import { Effect, Layer, Schema } from "effect"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

export { Chats, Orders } from "../release/graphs.ts"

const toolkit = Toolkit.make(Tool.make("look", { success: Schema.Int }), Tool.make("refund", { success: Schema.Int }))

export const layer = Layer.merge(
  toolkit.toLayer({ look: () => Effect.succeed(1), refund: () => Effect.succeed(2) }),
  TestModel.layer(() => "Refunded.")
)
