/** Tests on mock Layers, to copy: no model, shop or database is needed. */
import { assert, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Checkpointer, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { layer, Shop, Support } from "./agent.ts"

const refund = (cents: number): TestModel.Turn => ({
  toolCalls: [{ name: "refund", params: { order: "A-17", cents } }]
})

const mocks = (script: TestModel.Script, paid: Array<number>) =>
  Layer.provide(layer, [
    TestModel.layer(script, { strict: true }),
    Checkpointer.layerMemory,
    Layer.succeed(Shop, {
      total: () => Effect.succeed(4900),
      refund: (_, cents) => Effect.sync(() => void paid.push(cents))
    })
  ])

it.effect("pays a small refund at once", () => {
  const paid: Array<number> = []
  return Effect.gen(function* () {
    const { checkpoint } = yield* (yield* Support).start("t", { messages: "A mug broke." })
    assert.deepEqual([paid, Messages.answer(checkpoint.state.messages)], [[900], "Done."])
  }).pipe(Effect.provide(mocks([refund(900), "Done."], paid)))
})

it.effect("waits with a large refund, and pays what the reviewer allows", () => {
  const paid: Array<number> = []
  return Effect.gen(function* () {
    const threads = yield* Support
    const { checkpoint } = yield* threads.start("t", { messages: "Everything broke." })
    assert.deepEqual(paid, [])
    yield* threads.answer("t", {
      [checkpoint.questions[0].id]: { decision: "edit", params: { order: "A-17", cents: 2500 } }
    })
    assert.deepEqual(paid, [2500])
  }).pipe(Effect.provide(mocks([refund(4900), "Done."], paid)))
})

it.effect("stops a conversation that has spent its money", () =>
  Effect.gen(function* () {
    const threads = yield* Support
    yield* threads.start("t", { messages: "Tell me everything." })
    const error = yield* Effect.flip(threads.start("t", { messages: "More." }))
    assert.equal(error._tag, "BudgetExceededError")
  }).pipe(Effect.provide(mocks([{ text: "Well...", usage: { inputTokens: 10, outputTokens: 40_000 } }], [])))
)
