/** One agent workload, for each library and any number of turns. */
import assert from "node:assert/strict"
import { load, type Release } from "./release.ts"
import { timed } from "./suite.ts"

export const limitFor = (turns: number) => 2 * turns + 2
export const question = "Read every page."
const answer = "All pages read."
const description = "Reads a page"

const read = (page: number) => `Page ${page}`.padEnd(1000, ".")

/** The stand-in model's rule. It counts the messages it is sent, so a subject must send the whole history. */
const nextCall = (turns: number, history: ReadonlyArray<unknown>) => {
  const page = (history.length - 1) / 2
  return page < turns ? { id: `call-${page}`, name: "read", params: { page } } : undefined
}

const check = (turns: number, results: ReadonlyArray<unknown>, text: unknown) => {
  assert.deepEqual(
    results,
    Array.from({ length: turns }, (_, page) => read(page))
  )
  assert.equal(text, answer)
}

export const effectAi = async (turns: number) => {
  const { Effect, Layer, ManagedRuntime, Schema, Stream } = await import("effect")
  const { LanguageModel, Tool, Toolkit } = await import("effect/ai")
  const toolkit = Toolkit.make(
    Tool.make("read", { description, parameters: Schema.Struct({ page: Schema.Int }), success: Schema.String })
  )
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
  const model = LanguageModel.make({
    generateText: ({ prompt }) => {
      const call = nextCall(turns, prompt.content)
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
    check(turns, results, parts.findLast((part) => part.type === "text")?.text)
  }
  return { toolkit, runtime, checkHistory }
}

export const ours =
  (turns: number, release: Release = "ours") =>
  async () => {
    const { Agent } = await load(release)
    const { toolkit, runtime, checkHistory } = await effectAi(turns)
    const agent = Agent.make({ toolkit, maxTurns: Infinity })
    return timed({
      per: 1000,
      run: () => runtime.runPromise(agent.invoke({ messages: question }, { recursionLimit: limitFor(turns) })),
      check: (state) => checkHistory(state.messages)
    })
  }

export const bare = (turns: number) => async () => {
  const { Effect } = await import("effect")
  const { LanguageModel, Prompt } = await import("effect/ai")
  const { toolkit, runtime, checkHistory } = await effectAi(turns)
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

/** With `delta`, the messages are kept in its delta channel. */
export const langGraphAgent = async (turns: number, delta = false) => {
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models")
  const { AIMessage } = await import("@langchain/core/messages")
  const { tool } = await import("@langchain/core/tools")
  const { END, MessagesAnnotation, MessagesDeltaValue, START, StateGraph, StateSchema } =
    await import("@langchain/langgraph")
  const { ToolNode, toolsCondition } = await import("@langchain/langgraph/prebuilt")
  const { z } = await import("zod")
  class StandIn extends BaseChatModel {
    _llmType() {
      return "stand-in"
    }
    async _generate(history: ReadonlyArray<unknown>) {
      const call = nextCall(turns, history)
      const message = call
        ? new AIMessage({ content: "", tool_calls: [{ id: call.id, name: call.name, args: call.params }] })
        : new AIMessage(answer)
      return { generations: [{ text: message.text, message }] }
    }
  }
  const model = new StandIn({})
  const tools = [tool(({ page }) => read(page), { name: "read", description, schema: z.object({ page: z.int() }) })]
  const builder = new StateGraph(delta ? new StateSchema({ messages: MessagesDeltaValue }) : MessagesAnnotation)
    .addNode("model", async (state) => ({ messages: [await model.invoke(state.messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
  const checkState = ({ messages }: { messages: ReadonlyArray<{ type: string; content: unknown }> }) => {
    const results = messages.filter((message) => message.type === "tool").map((message) => message.content)
    check(turns, results, messages.at(-1)?.content)
  }
  return { builder, input: { messages: [{ role: "user", content: question }] }, checkState }
}

export const langGraph = (turns: number) => async () => {
  const { builder, input, checkState } = await langGraphAgent(turns)
  const graph = builder.compile()
  return timed({ per: 1000, run: () => graph.invoke(input, { recursionLimit: limitFor(turns) }), check: checkState })
}

export const aiSdk = (turns: number) => async () => {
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
    const call = nextCall(turns, prompt)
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
      check(turns, results, text)
    }
  })
}
