// The agent through both of Effect's clients, against mocks that keep each provider's rules.
import { assert, describe, it } from "@effect/vitest"
import { Effect, ExecutionPlan, Schedule, Schema, Stream } from "effect"
import { Agent, Budget, Messages, ModelNode, START, State, StateGraph } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { LanguageModel, Tool, Toolkit } from "effect/ai"
import { freshFile } from "../../support/stores.ts"
import { question, results, scenario, threadsOf, toolkit } from "../fixtures.ts"
import { PROVIDERS } from "./rules.ts"
import { serve } from "./server.ts"

const look = (...numbers) => ({ calls: numbers.map((n) => ["look", `{"n":${n}}`]) })
const answer = (value) => ({ calls: [["final_answer", JSON.stringify({ answer: value })]] })
const test = (name, body) => it.live(name, () => scenario([], body))

const drafts = Toolkit.make(
  Tool.make("purge", {
    parameters: Schema.Struct({ olderThanDays: Schema.optionalKey(Schema.Int) }),
    success: Schema.Json
  })
)
const purging = (ran) => Effect.provide(drafts.toLayer({ purge: (params) => Effect.sync(() => ran.push(params)) }))

const setups = Object.entries(PROVIDERS).flatMap(([name, provider]) =>
  (provider.selfHosted ? ["compat"] : ["compat", "openRouter"]).flatMap((client) =>
    [false, true].map((stream) => ({ name, provider, client, stream }))
  )
)

describe.each(setups)("$name through $client (stream: $stream)", ({ client, provider, stream }) => {
  const make = (options) => Agent.make({ toolkit, stream, system: "Be brief.", ...options })

  test("runs parallel calls, and each prompt starts with the one before, also after a restart", function* (ran) {
    const { on, requests } = yield* serve(provider, client, [look(1, 2), look(3), "One", look(4), "Two"])
    const file = yield* freshFile
    const turn = Effect.flatMap(threadsOf(make()), (threads) => threads.start("t", question)).pipe(
      Effect.scoped,
      Effect.provide(SqlCheckpointer.layerSqlite(file)),
      on
    )
    yield* turn
    assert.equal(Messages.answer((yield* turn).output.messages), "Two")
    assert.deepEqual(ran, ["look 1", "look 2", "look 3", "look 4"])
    const texts = requests.map(({ messages, tools }) => JSON.stringify([tools, ...messages]).slice(0, -1))
    texts.slice(1).forEach((text, index) => assert.equal(text.slice(0, texts[index].length), texts[index]))
    const reasoned = requests.at(-1).messages.filter((message) => message.reasoning_details)
    assert.lengthOf(reasoned, client === "openRouter" && /anthropic|google/.test(provider.model) ? 4 : 0)
  })

  test("never runs a call whose arguments are not a JSON object, and keeps the rest of its reply", function* (ran) {
    const texts = ['{"olderThanDays": 90,}', '{"olderThanDays":7}', "[90]", '{"__proto__":{}}', '{"olderThanDays":9']
    const { on, requests } = yield* serve(provider, client, [{ calls: texts.map((text) => ["purge", text]) }, "Done"])
    const run = Effect.zip(make({ toolkit: drafts }).invoke(question), Budget.usage("tokens"))
    const [state, usage] = yield* run.pipe(on, purging(ran), Effect.provide(Budget.layer({ tokens: 1000 })))
    assert.deepEqual([ran, requests.length, usage.spent], [[{ olderThanDays: 7 }], 2, 30])
    assert.deepEqual(
      results(state).map((result) => /not complete JSON/.test(result)),
      [true, false, true, true, true]
    )
  })

  test("goes on after a call to a malformed name", function* () {
    const { on } = yield* serve(provider, client, [{ calls: [["functions.look", '{"n":1}']] }, "Done"])
    assert.match(results(yield* on(make().invoke(question)))[0], /no tool "functions_look"/)
  })

  test("gets a typed answer from a model that first answers in prose, and again in the next turn", function* () {
    const { on } = yield* serve(provider, client, ["It is 1.", answer(1), "It is 2.", answer(2)])
    const threads = yield* on(threadsOf(make({ answer: Schema.Int })))
    assert.equal((yield* threads.start("t", question)).output.answer, 1)
    assert.equal((yield* threads.start("t", question)).output.answer, 2)
  })

  test("keeps the request when the history is trimmed", function* () {
    const { on, requests } = yield* serve(provider, client, [look(1), "One", look(2), look(3), look(4), "Two"])
    const threads = yield* on(threadsOf(make({ trim: (groups) => groups.slice(-2) })))
    yield* threads.start("t", question)
    yield* threads.start("t", { messages: "THE TASK" })
    for (const { messages } of requests.slice(2)) {
      assert.deepEqual([messages[1].role, JSON.stringify(messages).includes("THE TASK")], ["user", true])
    }
  })

  test("goes on after the turn limit's answer, and after an empty end of turn", function* () {
    const { on } = yield* serve(provider, client, [look(1), look(2), "One", look(3), "", "Three"])
    const threads = yield* on(threadsOf(make({ maxTurns: 2, onTurnLimit: "answer" })))
    const turn = Effect.map(threads.start("t", question), ({ output }) => Messages.answer(output.messages))
    assert.deepEqual(yield* Effect.all([turn, turn, turn]), ["One", "", "Three"])
  })

  test("hands over to an agent without tools, whatever its node is called", function* () {
    const { on } = yield* serve(provider, client, ({ tools }, index) =>
      index === 0 ? { calls: [[tools.at(-1).function.name, ""]] } : "Paid"
    )
    const desk = StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph("triage", make({ handoffs: { "Billing desk": "For invoices" } }), { ends: ["Billing desk"] })
      .addSubgraph("Billing desk", Agent.make({ stream }))
      .addEdge(START, "triage")
      .compile()
    const state = yield* on(desk.invoke(question))
    assert.deepEqual([results(state), Messages.answer(state.messages)], [["Handed over to Billing desk"], "Paid"])
  })

  if (provider.tooLong) {
    test("tells a prompt that is too long from other refusals, and retries neither", function* () {
      const script = [{ refusal: provider.tooLong }, { refusal: { error: { message: "Unknown model" } } }]
      const { on, requests } = yield* serve(provider, client, script)
      const overflowed = Effect.map(Effect.flip(on(make().invoke(question))), ModelNode.isContextOverflow)
      assert.deepEqual([yield* overflowed, yield* overflowed, requests.length], [true, false, 2])
    })
  }
})

describe.each(["compat", "openRouter"])("%s", (client) => {
  const retry = Schedule.recurs(2)

  for (const stream of [false, true]) {
    for (const [name, finish] of [
      ["DeepSeek", "tool_calls"],
      ["DeepSeek", "length"],
      client === "compat" ? ["OpenAI", "stop"] : ["Gemini", "stop"]
    ]) {
      test(`never runs bad JSON without layerStrictStreams (${name}, ${finish}, stream: ${stream})`, function* (ran) {
        const bad = { calls: [["purge", '{"olderThanDays": 90,}']], finish }
        const script = ({ messages }) => (messages.length === 1 ? bad : "Done")
        const { on } = yield* serve(PROVIDERS[name], client, script, { bare: true })
        const state = yield* Agent.make({ toolkit: drafts, stream }).invoke(question).pipe(on, purging(ran))
        assert.match(results(state)[0], /not complete JSON: {"olderThanDays": 90,}/)
        assert.deepEqual(ran, [])
      })
    }

    test(`tells the model of a call that was cut off, and runs those before it (stream: ${stream})`, function* (ran) {
      const { on } = yield* serve(PROVIDERS.OpenAI, client, [
        { calls: [...look(1).calls, ["look", '{"n":2']], finish: "length" },
        "Done",
        { calls: [["look", ""]], finish: "length" }
      ])
      const run = on(Agent.make({ toolkit, stream }).invoke(question))
      assert.match(results(yield* run)[1], /not complete JSON/)
      assert.deepEqual([(yield* Effect.flip(run)).reason, ran], ["length", ["look 1"]])
    })
  }

  test("leaves bad JSON a failure for callers other than the model node", function* () {
    const { on } = yield* serve(PROVIDERS.OpenAI, client, [{ calls: [["look", "{"]] }, look(1)])
    const options = { prompt: "q", toolkit, disableToolCallResolution: true, toolCallValidation: "deferred" }
    const error = yield* Effect.flip(on(LanguageModel.generateText(options)))
    const parts = yield* on(Stream.runCollect(LanguageModel.streamText(options)))
    assert.deepEqual(
      [error.reason._tag, parts.flatMap((part) => part.delta ?? [])],
      ["ToolParameterValidationError", ['{"n', '":1}']]
    )
  })

  test("forces a tool call only when asked to", function* () {
    const { on, requests } = yield* serve(PROVIDERS.DeepSeek, client, [])
    const error = yield* Effect.flip(on(Agent.make({ answer: Schema.Int, forceAnswer: true }).invoke(question)))
    assert.deepEqual([error.reason._tag, requests[0].tool_choice], ["InvalidRequestError", "required"])
  })

  const failure = (status, error, headers) => ({
    status,
    headers,
    body: { error: { code: status, message: "No", ...error } }
  })
  // The quotas' ids: https://github.com/google-gemini/gemini-cli/issues/8437
  const exhausted = (quotaId, message = "No") => ({
    status: 429,
    body: [{ error: { code: 429, message, status: "RESOURCE_EXHAUSTED", details: [{ violations: [{ quotaId }] }] } }]
  })
  const perMinute = "GenerateRequestsPerMinutePerProjectPerModel"
  const FAILURES = {
    "a 408": [failure(408), true],
    "a 529": [failure(529), true],
    "a 200 with an error body": [failure(200, { code: 502 }), true],
    "a 402": [failure(402), false],
    "a spent account": [failure(429, { code: "insufficient_quota" }), false, "compat"],
    "a 429 that asks for a day": [failure(429, {}, { "retry-after": "86400" }), false],
    "a 503 that asks for a day": [failure(503, {}, { "retry-after": "86400" }), false],
    "a 500 for a prompt that is too long": [failure(500, { message: "exceeds the available context size" }), false],
    "Gemini's limit for a minute": [exhausted(perMinute), true, "compat"],
    "Gemini's limit with an hour's wait": [exhausted(perMinute, "Please retry in 3600.5s."), false, "compat"],
    "Gemini's limit for a day": [exhausted("GenerateRequestsPerDayPerProjectPerModel"), false, "compat"]
  }
  for (const [name, [reply, retried, only = client]] of Object.entries(FAILURES)) {
    if (only !== client) continue
    test(`${retried ? "retries" : "returns"} ${name}`, function* () {
      const { on, requests } = yield* serve(PROVIDERS.OpenAI, client, [reply, "Hello"])
      const succeeded = yield* Effect.isSuccess(on(Agent.make({ retry }).invoke(question)))
      assert.deepEqual([succeeded, requests.length], [retried, retried ? 2 : 1])
    })
  }
})

test("runs a conversation that moves from one client's model to the other's", function* (ran) {
  const down = { status: 503, body: { error: { code: 503, message: "Down" } } }
  const usual = yield* serve(PROVIDERS.Anthropic, "openRouter", [look(1), down, "Done"])
  const other = yield* serve(PROVIDERS.OpenAI, "compat", [look(2)])
  const fallback = ExecutionPlan.make({ provide: other.model })
  const state = yield* usual.on(Agent.make({ toolkit, fallback, retry: Schedule.recurs(0) }).invoke(question))
  assert.deepEqual([ran, Messages.answer(state.messages)], [["look 1", "look 2"], "Done"])
})

// The compat client refuses such a tool.
test("goes on after bad JSON for a tool whose parameters are a union", function* (ran) {
  const parameters = Schema.Union([Schema.Struct({ olderThanDays: Schema.Int }), Schema.Struct({ id: Schema.String })])
  const either = Toolkit.make(Tool.make("purge", { parameters, success: Schema.Json }))
  const { on } = yield* serve(PROVIDERS.Anthropic, "openRouter", [{ calls: [["purge", '{"id": "a",}']] }, "Done"])
  const state = yield* Agent.make({ toolkit: either }).invoke(question).pipe(on, purging(ran))
  assert.match(results(state)[0], /not complete JSON: {"id": "a",}/)
  assert.deepEqual(ran, [])
})
