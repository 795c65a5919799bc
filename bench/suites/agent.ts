import assert from "node:assert/strict"
import { type Suite, timed } from "../suite.ts"

const turns = 500
const recursionLimit = 2 * turns + 2
const question = "Read every page."
const answer = "All pages read."
const description = "Reads a page"

const read = (page: number) => `Page ${page}`.padEnd(1000, ".")

/** The stand-in model's rule. It counts the messages it is sent, so a subject must send the whole history. */
const nextCall = (history: ReadonlyArray<unknown>) => {
  const page = (history.length - 1) / 2
  return page < turns ? { id: `call-${page}`, name: "read", params: { page } } : undefined
}

const pages = Array.from({ length: turns }, (_, page) => read(page))

const check = (results: ReadonlyArray<unknown>, text: unknown) => {
  assert.deepEqual(results, pages)
  assert.equal(text, answer)
}

const effectAi = async () => {
  const { Effect, Layer, ManagedRuntime, Schema, Stream } = await import("effect")
  const { LanguageModel, Tool, Toolkit } = await import("effect/ai")
  const toolkit = Toolkit.make(
    Tool.make("read", { description, parameters: Schema.Struct({ page: Schema.Int }), success: Schema.String })
  )
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
  const model = LanguageModel.make({
    generateText: ({ prompt }) => {
      const call = nextCall(prompt.content)
      return Effect.succeed([
        call ? { type: "tool-call", ...call } : { type: "text", text: answer },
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
  const checkHistory = (messages: ReadonlyArray<import("effect/ai").Prompt.Message>) => {
    const parts = messages.flatMap((message) => (message.role === "system" ? [] : [...message.content]))
    const results = parts.filter((part) => part.type === "tool-result").map((part) => part.result)
    check(results, parts.findLast((part) => part.type === "text")?.text)
  }
  return { toolkit, runtime, checkHistory }
}

const ours = async () => {
  const { Agent } = await import("../ours.ts")
  const { toolkit, runtime, checkHistory } = await effectAi()
  const agent = Agent.make({ toolkit, maxTurns: Infinity })
  return timed({
    per: 1000,
    run: () => runtime.runPromise(agent.invoke({ messages: question }, { recursionLimit })),
    check: (state) => checkHistory(state.messages)
  })
}

const bare = async () => {
  const { Effect } = await import("effect")
  const { LanguageModel, Prompt } = await import("effect/ai")
  const { toolkit, runtime, checkHistory } = await effectAi()
  const loop = Effect.gen(function* () {
    let messages = Prompt.make(question).content
    while (true) {
      const reply = yield* LanguageModel.generateText({ prompt: Prompt.fromMessages(messages), toolkit })
      messages = [...messages, ...Prompt.fromResponseParts(reply.content).content]
      if (reply.toolCalls.length === 0) return messages
    }
  })
  return timed({ per: 1000, run: () => runtime.runPromise(loop), check: checkHistory })
}

const langGraph = async () => {
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models")
  const { AIMessage } = await import("@langchain/core/messages")
  const { tool } = await import("@langchain/core/tools")
  const { END, MessagesAnnotation, START, StateGraph } = await import("@langchain/langgraph")
  const { ToolNode, toolsCondition } = await import("@langchain/langgraph/prebuilt")
  const { z } = await import("zod")
  class StandIn extends BaseChatModel {
    _llmType() {
      return "stand-in"
    }
    async _generate(history: ReadonlyArray<unknown>) {
      const call = nextCall(history)
      const message = call
        ? new AIMessage({ content: "", tool_calls: [{ id: call.id, name: call.name, args: call.params }] })
        : new AIMessage(answer)
      return { generations: [{ text: message.text, message }] }
    }
  }
  const model = new StandIn({})
  const tools = [tool(({ page }) => read(page), { name: "read", description, schema: z.object({ page: z.int() }) })]
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async (state) => ({ messages: [await model.invoke(state.messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile()
  return timed({
    per: 1000,
    run: () => graph.invoke({ messages: [{ role: "user", content: question }] }, { recursionLimit }),
    check: ({ messages }) => {
      const results = messages.filter((message) => message.type === "tool").map((message) => message.content)
      check(results, messages.at(-1)?.content)
    }
  })
}

const aiSdk = async () => {
  const { generateText, isStepCount, tool } = await import("ai")
  const { MockLanguageModelV4 } = await import("ai/test")
  const { z } = await import("zod")
  const usage = {
    inputTokens: { total: 1, noCache: 1, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: 1, text: 1, reasoning: undefined }
  }
  const model = new MockLanguageModelV4()
  // Replaces the mock's own method, which keeps every prompt it is sent.
  model.doGenerate = async ({ prompt }) => {
    const call = nextCall(prompt)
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
    per: 1000,
    run: () => generateText({ model, tools, prompt: question, stopWhen: isStepCount(turns + 1) }),
    check: ({ steps, text }) => {
      const results = steps.flatMap((step) => step.toolResults).map((result) => result.output)
      check(results, text)
    }
  })
}

export default {
  title: "An agent's run of 500 turns with 1 kB tool results",
  unit: "ms",
  subjects: { ours, "bare effect/ai loop": bare, "LangGraph.js": langGraph, "AI SDK": aiSdk },
  ratios: [
    { of: "ours", to: "LangGraph.js", atMost: 1 / 3 },
    { of: "ours", to: "AI SDK" },
    { of: "ours", to: "bare effect/ai loop", atMost: 1.5 }
  ]
} satisfies Suite
