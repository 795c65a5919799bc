// The ways in which a reply can end without being an answer or a call: empty, paused, or prose where a typed answer is due.
import { NodeFileSystem } from "@effect/platform-node"
import { assert, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Schema, Stream } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel, Tool, Toolkit } from "effect/ai"
import { freshFile } from "../support/stores.ts"
import { call, calls, modelCalls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const paused = (text) => ({ text, finishReason: "pause" })
const answer = (value) => calls({ name: "final_answer", params: { answer: value } })

for (const stream of [false, true]) {
  it.effect(`sends a paused reply back, and stores both parts (stream: ${stream})`, () =>
    scenario([paused("Searching"), "Found"], function* () {
      const { messages } = yield* Agent.make({ stream }).invoke(question)
      assert.deepEqual(messages.map(Messages.text), ["q", "Searching", "Found"])
      assert.deepEqual((yield* TestModel.prompts)[1].content.map(Messages.text), ["q", "Searching"])
    })
  )
}

it.effect("counts paused replies towards the limit, however often the thread is continued", () =>
  scenario(
    () => paused("Searching"),
    function* () {
      const threads = yield* threadsOf(Agent.make({ maxTurns: 3 }))
      assert.deepEqual(
        [(yield* Effect.flip(threads.start("t", question)))._tag, yield* modelCalls],
        ["TurnLimitError", 3]
      )
      assert.deepEqual([(yield* Effect.flip(threads.continue("t")))._tag, yield* modelCalls], ["TurnLimitError", 9])
    }
  )
)

it.effect("asks for the answer when pauses have used up the limit", () =>
  scenario([paused("Searching"), "All I know"], function* () {
    const { endedByLimit, messages } = yield* Agent.make({ maxTurns: 1, onTurnLimit: "answer" }).invoke(question)
    assert.deepEqual([endedByLimit, Messages.answer(messages)], [true, "All I know"])
  })
)

it.effect("fails on an empty reply with an error finish, even after a tool's result", () =>
  scenario([calls(call("look", 1)), { finishReason: "error" }], function* () {
    const error = yield* Effect.flip(Agent.make({ toolkit, retry: Schedule.recurs(0) }).invoke(question))
    assert.include(error, { _tag: "IncompleteReplyError", reason: "error" })
  })
)

it.effect("gives the calling model an empty answer when its agent tool ends silently", () =>
  scenario([calls({ name: "ask", params: { task: "look" } }), calls(call("look", 1)), "", "Done"], function* () {
    const ask = Agent.asTool(Agent.make({ toolkit }), { name: "ask", description: "Asks" })
    assert.deepEqual(results(yield* Agent.make({ toolkit: ask }).invoke(question)), [""])
  })
)

it.effect("reminds a model of its typed answer after silence or prose, and stores neither", () =>
  scenario([calls(call("look", 1)), "", "It is one.", answer(1)], function* () {
    const events = yield* Stream.runCollect(Agent.make({ toolkit, answer: Schema.Int }).stream(question))
    const { output } = events.at(-1)
    assert.deepEqual([output.answer, output.messages.map(Messages.text).join("")], [1, "q"])
    assert.lengthOf(
      events.filter(({ value }) => value?._tag === "ReplyRestart"),
      2
    )
    assert.match(Messages.text((yield* TestModel.prompts).at(-1).content.at(-1)), /final_answer/)
  })
)

it.effect("runs no other tool past the limit while it waits for a typed answer", () =>
  scenario(
    (_, index) => (index === 2 ? answer(1) : calls(call("look", index))),
    function* (ran) {
      const run = Agent.make({ toolkit, answer: Schema.Int, maxTurns: 1, onTurnLimit: "answer" }).invoke(question)
      assert.include(yield* run, { answer: 1, endedByLimit: true })
      assert.equal((yield* Effect.flip(run))._tag, "TurnLimitError")
      assert.deepEqual([ran, yield* modelCalls], [["look 0", "look 3"], 7])
    }
  )
)

it.live("leaves the tools that a provider runs to the provider, across a pause and in a recording", () =>
  Effect.gen(function* () {
    const search = Tool.providerDefined({
      id: "test.search",
      customName: "search",
      providerName: "web_search",
      parameters: Schema.Struct({ query: Schema.String }),
      success: Schema.String
    })()
    const own = { id: "s", name: "search", providerExecuted: true }
    const finish = (reason) => ({ type: "finish", reason, usage: { inputTokens: {}, outputTokens: {} } })
    const provider = LanguageModel.make({
      streamText: () => Stream.empty,
      generateText: ({ prompt }) =>
        Effect.succeed(
          prompt.content.length === 1
            ? [
                { type: "text", text: "Searching" },
                { type: "tool-call", ...own, params: { query: "q" } },
                finish("pause")
              ]
            : [
                { type: "tool-result", ...own, isFailure: false, result: "hit" },
                { type: "text", text: "Found" },
                finish("stop")
              ]
        )
    })
    const file = yield* freshFile
    const run = (layer) => Effect.provide(Agent.make({ toolkit: Toolkit.make(search) }).invoke(question), layer)
    const recorder = Layer.provide(TestModel.layerRecord(file), Layer.effect(LanguageModel.LanguageModel, provider))
    assert.deepEqual(
      (yield* run(recorder)).messages.map(({ content }) => content.map(({ type }) => type).join()),
      ["text", "text,tool-call", "tool-result,text"]
    )
    assert.deepEqual((yield* run(TestModel.layerReplay(file))).messages.map(Messages.text), ["q", "Searching", "Found"])
  }).pipe(Effect.provide(NodeFileSystem.layer))
)
