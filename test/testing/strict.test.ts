import { assert, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel, Prompt, Tool, Toolkit } from "effect/ai"

const toolkit = Toolkit.make(Tool.make("t"))
const ask = (options) =>
  LanguageModel.generateText({ toolkit, disableToolCallResolution: true, toolCallValidation: "deferred", ...options })
const strictly = (script) => Effect.provide(TestModel.layer(script, { strict: true }))

const user = { role: "user", content: "q" }
const call = (more) => ({
  role: "assistant",
  content: [{ type: "tool-call", id: "c", name: "t", params: {}, ...more }]
})
const result = { role: "tool", content: [{ type: "tool-result", id: "c", name: "t", isFailure: false, result: 1 }] }

const REFUSED = {
  "does not open with a user message": { prompt: [call(), result] },
  "ends with a reply": { prompt: [user, { role: "assistant", content: "a" }] },
  "Message 1 is empty": { prompt: [user, { role: "assistant", content: " " }, user] },
  'The tool name "a b"': { prompt: [user], toolkit: Toolkit.make(Tool.make("a b")) },
  'The tool name "a.b"': { prompt: [user, call({ name: "a.b" }), result] },
  "are not an object": { prompt: [user, call({ params: [1] }), result] },
  "Two tool calls have the id": { prompt: [user, call(), result, call(), result] },
  "declares no tool": { prompt: [user, call(), result], toolkit: undefined },
  "forces a tool call": { prompt: [user], toolChoice: { tool: "t" } }
}

for (const [reason, options] of Object.entries(REFUSED)) {
  it.effect(`refuses only in strict mode, and uses no turn: ${reason}`, () =>
    Effect.gen(function* () {
      assert.include((yield* Effect.flip(ask(options))).message, reason)
      assert.equal((yield* ask({ prompt: [user, call(), result] })).text, "ok")
      assert.equal((yield* Effect.provide(ask(options), TestModel.layer(["lax"]))).text, "lax")
    }).pipe(strictly(["ok"]))
  )
}

const reasoning = (signed) => ({ reasoning: "Hm", signed, toolCalls: [{ id: "c", name: "t" }] })
const firstReply = Effect.map(ask({ prompt: [user] }), ({ content }) => Prompt.fromResponseParts(content).content[0])

it.effect("wants a call's reasoning back", () =>
  Effect.gen(function* () {
    const reply = yield* firstReply
    assert.include((yield* Effect.flip(ask({ prompt: [user, call(), result] }))).message, "lost the reasoning")
    assert.equal((yield* ask({ prompt: [user, reply, result] })).text, "ok")
  }).pipe(strictly([reasoning(false), "ok"]))
)

it.effect("takes signed reasoning after the same prefix, or not at all", () =>
  Effect.gen(function* () {
    const reply = yield* firstReply
    assert.include((yield* Effect.flip(ask({ prompt: [user, user, reply, result] }))).message, "another prefix")
    assert.equal((yield* ask({ prompt: [user, reply, result] })).text, "with")
    assert.equal((yield* ask({ prompt: [user, user, call(), result] })).text, "without")
  }).pipe(strictly([reasoning(true), "with", "without"]))
)

it.effect("never gives a turn twice", () =>
  Effect.gen(function* () {
    assert.equal((yield* Effect.flip(ask({ prompt: [user] }))).reason._tag, "ToolParameterValidationError")
    const parts = yield* Stream.runCollect(LanguageModel.streamText({ prompt: [user] }))
    assert.equal(parts[1].delta, "next")
  }).pipe(strictly([{ toolCalls: [{ name: "t", unparsable: "{" }] }, "next"]))
)
