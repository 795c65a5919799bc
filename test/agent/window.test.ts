import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import {
  Agent,
  Budget,
  END,
  Messages,
  ModelNode,
  Send,
  START,
  State,
  StateGraph,
  Task,
  ToolNode
} from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestModel } from "effect-stategraph/testing"
import { AiError, Prompt, Tool, Toolkit } from "effect/ai"
import { freshFile } from "../support/stores.ts"
import { call, calls, results, scenario, threadsOf, toolkit } from "./fixtures.ts"
import { chat, isSummaryRequest, sent, summarising, textOf, tokenizer, words } from "./window.ts"

const window = { tokens: 2000 }
const long = (turns = 25) => ({ messages: [...chat(turns), Messages.user("Now?")] })
const lastPrompt = Effect.map(sent, ({ replies }) => textOf(replies.at(-1).content))
const summaryCount = Effect.map(sent, ({ summaries }) => summaries.length)
const refused = (description) =>
  Effect.fail(
    AiError.make({ module: "Test", method: "test", reason: new AiError.InvalidRequestError({ description }) })
  )
const tooLong = refused("prompt is too long: 213462 tokens > 200000 maximum")
const read = (params) => calls({ name: "read_tool_result", params })
const test = (name, script, body, handlers) => it.effect(name, () => Effect.scoped(scenario(script, body, handlers)))

describe("tool results", () => {
  const huge = `START ${"a😀b ".repeat(100_000)}the Needle (1+1) ${"c ".repeat(100_000)}END`
  const look = { look: () => Effect.succeed(huge) }
  const needle = huge.indexOf("Needle")

  test(
    "a huge one is sent as its start and end, and can be searched and paged",
    [
      calls(call("look", 1)),
      read({ ref: "r2.0", search: "needle (1+1)" }),
      read({ ref: "r2.0", offset: needle }),
      read({ ref: "r0.0" }),
      read({ ref: "r2.0", offset: -1 }),
      "Done."
    ],
    function* () {
      const state = yield* Agent.make({ toolkit, window: { tokens: 4000 } }).invoke({ messages: "q" })
      const { all } = yield* sent
      const text = textOf(all[1].content)
      expect(text).toMatch(/START.*left out\. Use read_tool_result with ref "r2\.0".*END$/s)
      expect(text.length).toBeLessThan(4000)
      expect(text.isWellFormed()).toBe(true)
      const [whole, found, page, ...bad] = results(state)
      expect(whole).toBe(huge)
      expect(found).toContain("the Needle (1+1)")
      const end = Number(/Go on at offset (\d+)/.exec(page)[1])
      expect(page.split("\n")[1]).toBe(huge.slice(needle, end))
      expect(textOf(all[3].content)).toContain(page)
      expect(bad).toEqual([expect.stringContaining("No result has that ref"), expect.stringContaining("offset must")])
    },
    look
  )

  test(
    "the reader cannot reach what trim hides",
    [calls(call("look", 1)), read({ ref: "r2.0", search: "Needle" }), "Done."],
    function* () {
      const hide = (message) =>
        message.role === "tool" && message.content[0].name === "look"
          ? { ...message, content: [{ ...message.content[0], result: "Hidden." }] }
          : message
      const agent = Agent.make({ toolkit, window, trim: (groups) => groups.map((group) => group.map(hide)) })
      expect(results(yield* agent.invoke({ messages: "q" }))[1]).toBe("[No match.]")
    },
    look
  )

  test(
    "a graph of one's own serves the reader with a plain tool node",
    [calls(call("look", 1)), read({ ref: "r2.0", search: "Needle" }), "Done."],
    function* () {
      const graph = StateGraph.make(State.make({ messages: Messages.field }))
        .addNode("ask", ModelNode.make({ toolkit, window, activeTools: ["look"] }))
        .addNode("tools", ToolNode.make({ toolkit }))
        .addEdge(START, "ask")
        .addConditionalEdges("ask", ToolNode.route, { tools: "tools", end: END })
        .addEdge("tools", "ask")
        .compile()
      expect(results(yield* graph.invoke({ messages: "q" }))[1]).toContain("Needle")
    },
    look
  )

  test(
    "new ones are sent whole after the history was cut short",
    summarising((_, index) => (index === 20 || index === 23 ? "Done." : calls(call("look", index)))),
    function* () {
      const threads = yield* threadsOf(Agent.make({ toolkit, window }))
      const { messages } = (yield* threads.start("t", { messages: "q" })).checkpoint.state
      const removals = messages.slice(1, -1).map((message) => Messages.remove(Messages.idOf(message)))
      yield* threads.start("t", { messages: [...removals, Messages.user("More.")] })
      expect(yield* lastPrompt).toMatch(/Page 21\..*Page 22\./s)
    },
    { look: ({ n }) => Effect.succeed(words(`Page ${n}.`, 150)) }
  )

  test(
    "in a turn of 200 rounds old results go first, the request stays, and most prompts extend the one before",
    summarising((_, index) =>
      index < 200 ? { ...calls(call("look", index)), reasoning: "Hm.", signed: true } : "Done."
    ),
    function* () {
      const agent = Agent.make({ toolkit, window: { tokens: 4000 }, maxTurns: Infinity })
      const state = yield* agent.invoke({ messages: "The request." }, { recursionLimit: 500 })
      const { all, replies, summaries } = yield* sent
      const texts = replies.map(({ content }) => textOf(content))
      expect(state.messages).toHaveLength(402)
      expect(texts.every((text) => text.includes("The request."))).toBe(true)
      expect(texts.findIndex((text) => text.includes("[Left out"))).toBeLessThan(all.indexOf(summaries[0]))
      expect(texts.filter((text, at) => at > 0 && !text.startsWith(texts[at - 1])).length).toBeLessThan(20)
      expect(texts.at(-1).match(/Summary \d+/g)).toEqual([`Summary ${summaries.length}`])
      expect(textOf(summaries[1].content)).toContain("Summary 1.")
    },
    { look: ({ n }) => Effect.succeed(words(`Page ${n}.`, 150)) }
  )
})

describe("summaries", () => {
  test(
    "one outlasts a pause and a restart on SQLite, and is charged to the account once",
    summarising((_, index) => (index === 0 ? calls(call("look", 1)) : "Done.")),
    function* () {
      const database = yield* freshFile
      const asking = (request, next) =>
        request.purpose === undefined && Messages.text(request.messages.at(-1)) === "Now?"
          ? Effect.andThen(Task.ask("Send it?", Schema.Boolean), next(request))
          : next(request)
      const inNewProcess = (use) =>
        threadsOf(Agent.make({ toolkit, window, middleware: [{ model: asking }] }), {
          account: () => ({ key: "u", limits: { modelCalls: 50 } })
        }).pipe(Effect.flatMap(use), Effect.scoped, Effect.provide(SqlCheckpointer.layerSqlite(database)))
      const file = Prompt.filePart({ mediaType: "text/plain", data: new Uint8Array([104, 105]) })

      yield* inNewProcess((threads) => threads.start("t", { messages: [Prompt.userMessage({ content: [file] })] }))
      const { questions } = yield* inNewProcess((threads) => threads.start("t", long()))
      const before = yield* summaryCount
      yield* inNewProcess((threads) => threads.answer("t", { [questions[0].id]: true }))
      yield* inNewProcess((threads) => threads.start("t", { messages: "More." }))
      const { all, summaries } = yield* sent
      expect(summaries).toHaveLength(before)
      expect(yield* lastPrompt).toContain(`Summary ${before}.`)
      expect((yield* inNewProcess((threads) => threads.account("u"))).spent.modelCalls).toBe(all.length)
    },
    { look: () => Effect.succeed({ b: [1, null], a: { c: "d" } }) }
  )

  test("a thread from before the window is summarised in parts, once, and stays whole", summarising(), function* () {
    yield* (yield* threadsOf(Agent.make())).start("t", long(60))
    yield* (yield* threadsOf(Agent.make({ window }))).start("t", { messages: "More." })
    const { summaries } = yield* sent
    expect(summaries.length).toBeGreaterThan(2)
    const { checkpoint } = yield* (yield* threadsOf(Agent.make({ window }))).start("t", { messages: "Again." })
    expect(yield* summaryCount).toBe(summaries.length)
    const seen = textOf(summaries.flatMap(({ content }) => content)) + (yield* lastPrompt)
    expect(seen.match(/Q\d+/g)).toEqual(Array.from({ length: 60 }, (_, turn) => `Q${turn}`))
    expect(checkpoint.state.messages).toHaveLength(126)
    expect(textOf(checkpoint.state.messages)).not.toContain("Summary")
  })

  test(
    "one is not made again when its node fails and goes on in another process",
    summarising((_, index) => (index === 0 ? refused("no such model") : "Done.")),
    function* () {
      yield* Effect.flip((yield* threadsOf(Agent.make({ window }))).start("t", long()))
      const before = yield* summaryCount
      yield* (yield* threadsOf(Agent.make({ window }))).continue("t")
      expect(yield* summaryCount).toBe(before)
      expect(yield* lastPrompt).toContain(`Summary ${before}.`)
    }
  )

  test("a cheaper model writes it, on the budget, and readers get none of it", ["Done."], function* () {
    let asked = 0
    const model = TestModel.layer(() => (asked++, "The gist."))
    const agent = Agent.make({ stream: true, window: { ...window, summary: { model } } })
    const [events, usage] = yield* Effect.all([
      Stream.runCollect(agent.stream(long())),
      Budget.usage("modelCalls")
    ]).pipe(Effect.provide(Budget.layer({ modelCalls: 10 })))
    expect(events.filter(({ _tag }) => _tag === "Emitted").map(({ value }) => value.text)).toEqual(["Done."])
    expect(usage.spent).toBe(asked + 1)
    expect(yield* lastPrompt).toContain("The gist.")
  })

  test("middleware can withhold a message from it", summarising(), function* () {
    const purposes = new Set()
    const model = (request, next) => {
      purposes.add(request.purpose)
      return next({
        ...request,
        messages: request.messages.filter((message) => !Messages.text(message).includes("Q3."))
      })
    }
    yield* Agent.make({ window, middleware: [{ model }] }).invoke(long())
    expect([...purposes]).toEqual(["summary", undefined])
    expect(textOf((yield* sent).summaries[0].content)).toMatch(/A2\.[^Q]*A3\./)
  })

  for (const [what, change] of Object.entries({
    edited: (id) => Messages.withId(Messages.user("Corrected."), id),
    removed: Messages.remove
  }))
    test(`one is made anew once a message that it covers is ${what}`, summarising(), function* () {
      const threads = yield* threadsOf(Agent.make({ window }))
      const { messages } = (yield* threads.start("t", long())).checkpoint.state
      const before = yield* summaryCount
      yield* threads.start("t", { messages: [change(Messages.idOf(messages[2])), Messages.user("More.")] })
      const again = textOf((yield* sent).summaries[before].content)
      expect(again).toContain("Q0.")
      expect(again).not.toMatch(/Q1\.|Summary \d/)
      expect(yield* lastPrompt).not.toContain(`Summary ${before}.`)
    })

  test("a branch from an earlier checkpoint has none of a later one's", summarising(), function* () {
    const agent = Agent.make({ window })
    const { checkpoint } = (yield* Stream.runCollect(agent.stream(long(2)))).at(-1)
    yield* agent.invoke(long(), { after: checkpoint })
    yield* agent.invoke({ messages: "Instead." }, { after: checkpoint })
    expect(yield* lastPrompt).toMatch(/^Q0\..*Instead\.$/s)
  })

  test("one outlasts a trim that slides", summarising(), function* () {
    const threads = yield* threadsOf(Agent.make({ window, trim: (groups) => groups.slice(-45) }))
    yield* threads.start("t", long(40))
    const { summaries } = yield* sent
    for (const messages of ["One.", "Two."]) yield* threads.start("t", { messages })
    expect(yield* summaryCount).toBe(summaries.length)
    expect(textOf(summaries[0].content)).not.toContain("Q0.")
  })

  test("one is dropped when compact replaces what it covers", summarising(), function* () {
    const threads = yield* threadsOf(
      Agent.make({ window, compact: (groups) => (groups.length > 52 ? groups.slice(-3) : groups) })
    )
    yield* threads.start("t", long())
    yield* threads.start("t", { messages: "More." })
    expect(yield* lastPrompt).toBe("Now?\nNoted.\nMore.")
  })

  test(
    "a steering message does not displace the request that it adds to",
    summarising((_, index) => (index < 60 ? { text: words("So", 60), ...calls(call("look", index)) } : "Done.")),
    function* () {
      const messages = [Messages.user("Find a coat."), Messages.user("And in blue.")]
      yield* Agent.make({ toolkit, window, maxTurns: 99 }).invoke({ messages }, { recursionLimit: 200 })
      expect(yield* lastPrompt).toMatch(/Summary \d+\.\nFind a coat\.\nAnd in blue\./)
    }
  )
})

describe("several agents", () => {
  test(
    "each has its own window on a history that they share",
    summarising((_, index) => (index % 2 === 0 ? calls({ name: "transfer_to_large" }) : "Done.")),
    function* () {
      const desk = StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("small", Agent.make({ window, handoffs: { large: "For more" } }), { ends: ["large"] })
        .addSubgraph("large", Agent.make({ window: { tokens: 50_000 } }))
        .addEdge(START, "small")
        .compile()
      const threads = yield* threadsOf(desk)
      yield* threads.start("t", long())
      const before = yield* summaryCount
      yield* threads.start("t", { messages: "More." })
      const { replies, summaries } = yield* sent
      expect(summaries).toHaveLength(before)
      expect(replies.map(({ content }) => textOf(content).includes("Q0."))).toEqual([false, true, false, true])
    }
  )

  test(
    "each Send gets the summary of its own history",
    (prompt) => (isSummaryRequest(prompt) ? `Of ${/Topic \w/.exec(textOf(prompt.content))[0]}` : "Done."),
    function* () {
      const about = (topic) => [Messages.user(`Topic ${topic}`), ...chat(25), Messages.user(`End ${topic}`)]
      yield* StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("agent", Agent.make({ window }))
        .addConditionalEdges(START, () => ["a", "b"].map((one) => Send.make("agent", { messages: about(one) })), [
          "agent"
        ])
        .compile()
        .invoke({})
      const texts = (yield* sent).replies.map(({ content }) => textOf(content))
      expect(texts.map((text) => /Of Topic (\w).*End (\w)/s.exec(text).slice(1).join("")).sort()).toEqual(["aa", "bb"])
    }
  )

  test(
    "a sub-agent has its own",
    [calls({ name: "research", params: { task: "Look." } }), calls(call("look", 1)), "Found.", "Done."],
    function* () {
      const research = Agent.subagent(Agent.make({ toolkit, window }), { name: "research", description: "Looks" })
      yield* Agent.make({ toolkit: research }).invoke({ messages: "q" })
      expect(textOf((yield* sent).all[2].content)).toContain("are left out")
    },
    { look: () => Effect.succeed(words("Page", 9000)) }
  )
})

describe("size", () => {
  test("a request that cannot fit is refused before any call, and the thread goes on", summarising(), function* () {
    const threads = yield* threadsOf(Agent.make({ window }))
    const error = yield* Effect.flip(threads.start("t", { messages: words("Huge", 5000) }))
    expect(error).toBeInstanceOf(ModelNode.WindowExceededError)
    expect(error.message).toMatch(/about 5\d{3} tokens, and the window has 2000/)
    expect((yield* sent).all).toEqual([])
    yield* threads.start("t", { messages: "Short." }, { abandon: true })
    expect(yield* lastPrompt).toMatch(/Summary 1\.\nShort\.$/)
  })

  test("the system prompt, tool definitions, files and a Tokenizer all count", [], function* () {
    const file = Prompt.filePart({ mediaType: "text/plain", data: new Uint8Array(9000) })
    const wordy = Toolkit.make(Tool.make("wordy", { description: words("It", 3000), success: Schema.String }))
    for (const run of [
      Agent.make({ window, system: words("Be", 3000) }).invoke({ messages: "q" }),
      Agent.make({ window, toolkit: wordy }).invoke({ messages: "q" }),
      Agent.make({ window }).invoke({ messages: [Prompt.makeMessage("user", { content: [file] })] }),
      Effect.provide(Agent.make({ window }).invoke({ messages: words("q", 600) }), tokenizer(1))
    ])
      expect((yield* Effect.flip(run))._tag).toBe("WindowExceededError")
  })

  test(
    "reported usage corrects an estimate that is too low",
    summarising(({ content }) => ({ text: "Noted.", usage: { inputTokens: textOf(content).length, outputTokens: 2 } })),
    function* () {
      const threads = yield* threadsOf(Agent.make({ window: { tokens: 4000 } }))
      for (let turn = 0; turn < 30; turn++) yield* threads.start("t", { messages: words(`Q${turn}`, 80) })
      expect(Math.max(...(yield* sent).all.map(({ content }) => textOf(content).length))).toBeLessThanOrEqual(4000)
    }
  )

  test(
    "an overflow is answered by one smaller prompt",
    summarising((_, index) => (index === 0 ? tooLong : "Done.")),
    function* () {
      const { messages } = yield* Agent.make({ window: { tokens: 100_000 } }).invoke(long())
      const [first, second] = (yield* sent).replies.map(({ content }) => textOf(content).length)
      expect(Messages.answer(messages)).toBe("Done.")
      expect(second).toBeLessThan(first / 2)
    }
  )

  test(
    "a second overflow fails, and so does one of a request alone",
    summarising(() => tooLong),
    function* () {
      const agent = Agent.make({ window: { tokens: 100_000 } })
      expect(ModelNode.isContextOverflow(yield* Effect.flip(agent.invoke(long())))).toBe(true)
      expect((yield* sent).replies).toHaveLength(2)
      expect((yield* Effect.flip(agent.invoke({ messages: "q" }))).message).toMatch(/refused them.*213462/)
    }
  )

  it.effect.each([
    "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000",
    "Prompt length of 5016 is longer than the maximum model length of 4096",
    "The prompt (total length 25938) is too long to fit into the model (context length 4096)"
  ])("an overflow is known by the words: %s", (text) =>
    Effect.map(Effect.flip(refused(text)), (error) => expect(ModelNode.isContextOverflow(error)).toBe(true))
  )

  it("a bad option is named", () => {
    expect(() => Agent.make({ window: { tokens: NaN } })).toThrow("window.tokens must be an integer of at least 1000")
    expect(() => Agent.make({ window: { ...window, resultTokens: 3 } })).toThrow("window.resultTokens")
  })
})
