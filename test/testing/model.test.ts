import { assert, it } from "@effect/vitest"
import { Cause, Effect, Stream } from "effect"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel } from "effect/ai"
import { TestClock } from "effect/testing"

it.effect("follows its script across generateText and streamText, then says that it ran out", () =>
  Effect.gen(function* () {
    const reply = yield* LanguageModel.generateText({ prompt: "a" })
    assert.deepEqual([reply.text, reply.usage.inputTokens.total, reply.usage.outputTokens.total], ["one", 3, 2])
    const parts = yield* Stream.runCollect(LanguageModel.streamText({ prompt: "b" }))
    assert.deepEqual(
      parts.flatMap((part) => part.delta ?? []),
      ["two ", "words"]
    )
    assert.equal(parts.at(-1).reason, "stop")
    assert.deepEqual(
      (yield* TestModel.prompts).map(({ content }) => content[0].content[0].text),
      ["a", "b"]
    )
    const { cause } = yield* Effect.exit(LanguageModel.generateText({ prompt: "c" }))
    assert.include(Cause.pretty(cause), "script ran out: this is call 3")
  }).pipe(Effect.provide(TestModel.layer([{ text: "one", usage: { inputTokens: 3, outputTokens: 2 } }, "two words"])))
)

it.effect("streams a reply with a wordDelay one word at a time", () =>
  Effect.gen(function* () {
    const words = []
    yield* LanguageModel.streamText({ prompt: "a" }).pipe(
      Stream.runForEach((part) => Effect.sync(() => part.delta && words.push(part.delta))),
      Effect.forkChild
    )
    yield* TestClock.adjust("2500 millis")
    assert.deepEqual(words, ["one ", "two "])
    yield* TestClock.adjust("500 millis")
    assert.deepEqual(words, ["one ", "two ", "three"])
  }).pipe(Effect.provide(TestModel.layer([{ text: "one two three", wordDelay: "1 second" }])))
)

const call = { role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", params: {} }] }
const result = { role: "tool", content: [{ type: "tool-result", id: "c", name: "t", isFailure: false, result: 1 }] }

it.effect("refuses a history that separates a call from its result", () =>
  Effect.gen(function* () {
    for (const prompt of [[call], [call, { role: "user", content: "hi" }, result], [result]]) {
      assert.equal((yield* Effect.flip(LanguageModel.generateText({ prompt }))).reason._tag, "InvalidRequestError")
    }
    assert.equal((yield* LanguageModel.generateText({ prompt: [call, result] })).text, "ok")
  }).pipe(Effect.provide(TestModel.layer(["ok"])))
)
