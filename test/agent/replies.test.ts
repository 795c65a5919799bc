import { NodeServices } from "@effect/platform-node"
import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schedule, Schema, Stream } from "effect"
import { Agent, Messages, Sandbox, START, State, StateGraph } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { McpClient, McpProtocol } from "effect/ai"
import { FetchHttpClient } from "effect/http"
import { ChildProcess } from "effect/process"
import { TestClock } from "effect/testing"
import { Boom, call, calls, modelCalls, question, restless, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const emitted = (events) => events.map(({ value }) => value).filter(Schema.is(Agent.Event))
const retry = Schedule.recurs(2)

for (const stream of [false, true]) {
  const bad = [{ name: "refund", unparsable: '{"n":' }, call("refund", "ten"), call("missing", 1)]

  it.effect(`bad calls go back to the model, unreviewed, while the valid one runs (stream: ${stream})`, () =>
    scenario(
      ({ content }) => calls(...bad, call("look", (content.length - 1) / 2)),
      function* (ran) {
        const error = yield* Effect.flip(Agent.make({ toolkit, stream, approval: { refund: true } }).invoke(question))
        assert.deepEqual([error._tag, error.rounds, ran], ["BadToolCallsError", 3, ["look 0", "look 1", "look 2"]])
        const told = results({ messages: (yield* TestModel.prompts).at(-1).content })
        assert.match(told.slice(0, 3).join("|"), /not complete JSON.*\|Invalid parameters[^]*\|There is no tool/)
      }
    )
  )

  it.effect(`a cut-off call never runs (stream: ${stream})`, () =>
    scenario(
      [
        { ...calls(call("refund", 12)), finishReason: "length" },
        // Unstreamed, such a reply is asked for again.
        ...Array(stream ? 1 : 2).fill(calls({ name: "refund", unparsable: '{"n":12' })),
        "sorry"
      ],
      function* (ran) {
        const agent = Agent.make({ toolkit, stream })
        assert.include(yield* Effect.flip(agent.invoke(question)), { _tag: "IncompleteReplyError", reason: "length" })
        assert.match(results(yield* agent.invoke(question))[0], /not complete JSON/)
        assert.deepEqual(ran, [])
      }
    )
  )
}

it.effect("a tool's failure is the same with and without a pass-through wrapper", () =>
  scenario(
    restless,
    function* () {
      const handlers = yield* toolkit
      const wrapped = { tools: handlers.tools, handle: (...args) => handlers.handle(...args) }
      for (const kit of [toolkit, wrapped])
        assert.instanceOf(yield* Effect.flip(Agent.make({ toolkit: kit }).invoke(question)), Boom)
    },
    { look: () => Effect.fail(new Boom()) }
  )
)

for (const breaks of ["fails", "ends"]) {
  it.effect(`a stream that ${breaks} after one word is retried, and never becomes a reply`, () =>
    scenario(
      (_, index) => (index === 1 ? "Hello there" : { text: "Hel", breaks }),
      function* () {
        const agent = Agent.make({ stream: true, retry })
        const events = yield* Stream.runCollect(agent.stream(question))
        assert.deepEqual(
          emitted(events).map((event) => event.text ?? event._tag),
          ["Hel", "ReplyRestart", "Hello ", "there"]
        )
        assert.deepEqual(events.at(-1).output.messages.map(Messages.text), ["q", "Hello there"])
        const error = yield* Effect.flip(agent.invoke(question))
        assert.deepEqual([error._tag, yield* modelCalls], [breaks === "fails" ? "AiError" : "IncompleteReplyError", 5])
      }
    )
  )
}

it.live("events come as call, result, end, and the state equals the unstreamed run's", () =>
  scenario(
    ({ content }) => (content.length === 1 ? { text: "Let me look.", ...calls(call("look", 1)) } : "It is one."),
    function* () {
      const events = yield* Stream.runCollect(Agent.make({ toolkit, stream: true }).stream(question))
      const order = events.map((event) => event.value?._tag ?? event._tag).filter((tag) => /^Tool|Done/.test(tag))
      assert.deepEqual(order, ["ToolCall", "ToolResult", "Done"])
      assert.deepEqual(events.at(-1).output, yield* Agent.make({ toolkit }).invoke(question))
    },
    { look: () => Effect.as(Effect.sleep(30), 1) }
  )
)

it.effect("waits for retryAfter, and times each attempt out", () =>
  scenario([TestModel.rateLimited("40 seconds"), { breaks: "hangs" }, { breaks: "hangs" }], function* () {
    const run = yield* Effect.forkChild(Effect.flip(Agent.make({ retry, timeout: "5 seconds" }).invoke(question)))
    const after = (time) => Effect.andThen(TestClock.adjust(time), modelCalls)
    assert.deepEqual([yield* after("39 seconds"), yield* after("1 second"), yield* after("10 seconds")], [1, 2, 3])
    assert.include(yield* Fiber.join(run), { _tag: "ModelTimeoutError", millis: 5000 })
  })
)

it.effect("gives a typed answer, after telling the model of a bad one, and stores it", () => {
  const answer = (value) => calls({ name: "final_answer", params: { answer: value } })
  return scenario(
    [
      calls(call("look", 1)),
      answer({ at: "soon" }),
      answer({ at: "2030-01-02T00:00:00.000Z" }),
      "text",
      "more text",
      "just text"
    ],
    function* () {
      const threads = yield* threadsOf(Agent.make({ toolkit, answer: Schema.Struct({ at: Schema.Date }) }))
      const { output } = yield* threads.start("t", question)
      assert.deepEqual(
        [output.answer, (yield* threads.state("t")).state.answer],
        [{ at: new Date("2030-01-02") }, output.answer]
      )
      assert.include(yield* Effect.flip(threads.start("t", question)), { reason: "no-answer", text: "just text" })
      assert.equal((yield* Effect.flip(threads.wait("t")))._tag, "IncompleteReplyError")
    }
  )
})

it.effect("trims what is sent, compacts what is stored, and keeps calls with their results", () =>
  scenario(
    (prompt, index) => (index % 4 < 3 ? restless(prompt, index) : "done"),
    function* () {
      assert.lengthOf((yield* Agent.make({ toolkit, trim: (groups) => groups.slice(-1) }).invoke(question)).messages, 8)
      assert.deepEqual(
        (yield* TestModel.prompts).at(-1).content.map(({ role }) => role),
        ["user", "assistant", "tool"]
      )
      const compact = (groups) =>
        Effect.succeed(groups.length > 2 ? [[Messages.user("summary")], groups.at(-1)] : groups)
      const { messages } = yield* Agent.make({ toolkit, compact }).invoke(question)
      assert.deepEqual([Messages.text(messages[0]), results({ messages }), messages.length], ["summary", [6], 5])
      const parting = Agent.make({ toolkit, trim: (groups) => groups.map((group) => group.slice(0, 1)) })
      assert.equal((yield* Effect.flip(parting.invoke(question)))._tag, "InvalidHistoryError")
    }
  )
)

it.effect("uses an agent as a tool", () =>
  scenario(
    [calls({ name: "ask", params: { task: "sum" } }), calls({ name: "final_answer", params: { answer: 4 } }), "four"],
    function* () {
      const ask = Agent.asTool(Agent.make({ answer: Schema.Int }), { name: "ask", description: "Asks" })
      assert.deepEqual(results(yield* Agent.make({ toolkit: [toolkit, ask] }).invoke(question)), [4])
      assert.deepEqual((yield* TestModel.prompts)[1].content.map(Messages.text), ["sum"])
    }
  )
)

it.effect("hands over to another agent with the whole conversation", () =>
  scenario([calls(call("look", 1)), calls({ name: "transfer_to_billing" }), "paid"], function* () {
    const graph = StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph("triage", Agent.make({ toolkit, handoffs: { billing: "For invoices" } }), { ends: ["billing"] })
      .addSubgraph("billing", Agent.make({ system: "You do billing" }))
      .addEdge(START, "triage")
      .compile()
    const state = yield* graph.invoke(question)
    assert.deepEqual(
      [results(state), Messages.answer(state.messages), state.messages.length],
      [[1, "Handed over to billing"], "paid", 6]
    )
  })
)

it("refuses two tools with one name", () => {
  assert.throws(() => Agent.make({ toolkit: [toolkit, toolkit] }), /two tools named "look"/)
})

it.live("mixes local tools with those of a real MCP server, under the sandbox", () =>
  scenario(
    [calls(call("look", 1), { name: "double", params: { n: 21 } }, { name: "wipe", params: {} }), "done"],
    function* () {
      const remote = yield* McpClient.toolkit(yield* McpClient.McpClient, { failureMode: "return" })
      const [local, doubled, wiped] = results(yield* Agent.make({ toolkit: [toolkit, remote] }).invoke(question))
      assert.equal(local, 1)
      assert.include(JSON.stringify(doubled), "42")
      assert.match(wiped, /no "tools" grant for "wipe"/)
    }
  ).pipe(
    Effect.provide(
      Layer.mergeAll(
        McpClient.layerStdio({
          name: "test",
          version: "1",
          protocol: McpProtocol.v2025_11_25,
          command: ChildProcess.make(process.execPath, [`${import.meta.dirname}/mcp-server.ts`])
        }),
        Sandbox.layer({ tools: ["look", "double"] })
      ).pipe(Layer.provide([NodeServices.layer, FetchHttpClient.layer]))
    )
  )
)

it.effect("takes a blank reply as no reply", () =>
  scenario([" \n"], function* () {
    assert.include(yield* Effect.flip(Agent.make().invoke(question)), { _tag: "IncompleteReplyError", reason: "empty" })
  })
)
