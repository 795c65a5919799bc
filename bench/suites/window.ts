import assert from "node:assert/strict"
import { limitFor, question } from "../agents.ts"
import { load } from "../release.ts"
import { type Suite, timed } from "../suite.ts"

const TOKENS = 8000
/** The rounds that fill three quarters of that window, which is about our mean prompt. */
const KEPT_ROUNDS = 20

const answer = "All pages read."
const description = "Reads a page"
const read = (page: number) => `Page ${page}`.padEnd(1000, " word")

/** A stand-in's rule: it reads the page after that of the last result. */
const nextCall = (turns: number, lastId: string | undefined) => {
  const page = lastId === undefined ? 0 : Number(lastId.slice("call-".length)) + 1
  return page < turns ? { id: `call-${page}`, name: "read", params: { page } } : undefined
}

const ours = (turns: number) => async () => {
  const { Effect, Layer, ManagedRuntime, Schema, Stream } = await import("effect")
  const { LanguageModel, Tool, Toolkit } = await import("effect/ai")
  const { Agent, Messages } = await load("ours")
  const toolkit = Toolkit.make(
    Tool.make("read", { description, parameters: Schema.Struct({ page: Schema.Int }), success: Schema.String })
  )
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
  let summaries = 0
  const model = LanguageModel.make({
    generateText: ({ prompt, tools }) => {
      const last = prompt.content.at(-1)!
      const result = last.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined
      const isSummary = tools.length === 0
      if (isSummary) summaries++
      const call = isSummary ? undefined : nextCall(turns, result?.id)
      return Effect.succeed([
        call ? { type: "tool-call", ...call } : { type: "text", text: isSummary ? read(summaries) : answer },
        { type: "finish", reason: call ? "tool-calls" : "stop", usage }
      ])
    },
    streamText: () => Stream.die("This suite does not stream.")
  })
  const runtime = ManagedRuntime.make(
    Layer.merge(
      Layer.effect(LanguageModel.LanguageModel, model),
      toolkit.toLayer({ read: ({ page }) => Effect.succeed(read(page)) })
    )
  )
  const agent = Agent.make({ toolkit, maxTurns: Infinity, window: { tokens: TOKENS } })
  return timed({
    per: turns,
    run: () => runtime.runPromise(agent.invoke({ messages: question }, { recursionLimit: limitFor(turns) })),
    check: ({ messages }) => {
      assert.equal(messages.length, 2 * turns + 2)
      assert.equal(Messages.answer(messages), answer)
      assert.ok(summaries > 0)
    }
  })
}

const aiSdk = (turns: number) => async () => {
  const { generateText, isStepCount, pruneMessages, tool } = await import("ai")
  const { MockLanguageModelV4 } = await import("ai/test")
  const { z } = await import("zod")
  const usage = {
    inputTokens: { total: 1, noCache: 1, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: 1, text: 1, reasoning: undefined }
  }
  const model = new MockLanguageModelV4()
  // Replaces the mock's own method, which keeps every prompt it is sent.
  model.doGenerate = async ({ prompt }) => {
    assert.ok(prompt.length <= 2 * KEPT_ROUNDS + 1)
    const last = prompt.at(-1)!
    const result = last.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined
    const call = nextCall(turns, result?.toolCallId)
    return {
      content: [
        call
          ? { type: "tool-call", toolCallId: call.id, toolName: call.name, input: JSON.stringify(call.params) }
          : { type: "text", text: answer }
      ],
      finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
      usage,
      warnings: []
    }
  }
  const tools = {
    read: tool({ description, inputSchema: z.object({ page: z.int() }), execute: ({ page }) => read(page) })
  }
  return timed({
    per: turns,
    run: () =>
      generateText({
        model,
        tools,
        prompt: question,
        stopWhen: isStepCount(turns + 1),
        prepareStep: ({ messages }) => ({
          messages: pruneMessages({ messages, toolCalls: `before-last-${2 * KEPT_ROUNDS}-messages` })
        })
      }),
    check: ({ steps, text }) => {
      assert.equal(steps.length, turns + 1)
      assert.equal(text, answer)
    }
  })
}

export default {
  title: "An agent's turn with a window of 8,000 tokens",
  unit: "µs",
  rounds: 5,
  subjects: { "500 turns": ours(500), "5,000 turns": ours(5000), "AI SDK, 500 turns": aiSdk(500) },
  ratios: [
    { of: "5,000 turns", to: "500 turns", atMost: 1.25 },
    { of: "500 turns", to: "AI SDK, 500 turns", atMost: 1 }
  ]
} satisfies Suite
