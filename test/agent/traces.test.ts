import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Agent, Budget, Memory, Messages, ModelNode, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { SqlCheckpointer, SqlMemory } from "effect-stategraph/sql"
import { Prompt, Tool, Toolkit } from "effect/ai"
import { SqlClient } from "effect/sql"
import { single } from "../graph/fixtures.ts"
import { exported, lineage, named } from "../support/otlp.ts"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"
import { answering } from "../threads/fixtures.ts"
import { approve, delegate, sub } from "./firm.ts"
import { Boom, call, calls, question, scenario, threadsOf, toolkit } from "./fixtures.ts"

const traced = (script, body, handlers?) => exported(scenario(script, body, handlers))

const costing = (reply, inputTokens, outputTokens) => ({ ...reply, usage: { inputTokens, outputTokens } })
const priced = ModelNode.layerBudget({ prices: { input: 100_000, output: 200_000 } })
const usageOf = ({ attributes }) =>
  ["gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "stategraph.cost"].map((key) => attributes[key])
const errorTypes = (spans) =>
  Object.fromEntries(
    spans.flatMap(({ attributes, error, name }) => (error === undefined ? [] : [[name, attributes["error.type"]]]))
  )
const contentOf = ({ attributes }, key) => attributes[key] && JSON.parse(attributes[key])

describe("an agent's spans", () => {
  it.live("name the agent, each call and the thread", () =>
    Effect.gen(function* () {
      const kit = Toolkit.make(Tool.make("stock", { description: "Counts", success: Schema.Int }))
      const spans = yield* traced([calls({ name: "stock", id: "c1" }), "Three."], function* () {
        const building = threadsOf(Agent.make({ toolkit: kit, name: "shop" }))
        const threads = yield* Effect.provide(building, kit.toLayer({ stock: () => Effect.succeed(3) }))
        yield* threads.start("t1", question)
      })
      const [run, agent, tool] = ["run", "invoke_agent", "execute_tool"].map((start) => named(spans, start)[0])
      expect(lineage(tool)).toEqual(["run shop", "invoke_agent shop", "node tools", "execute_tool stock"])
      expect(run.attributes["stategraph.thread"]).toBe("t1")
      expect(agent.attributes).toMatchObject({
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "shop",
        "gen_ai.conversation.id": "t1"
      })
      expect(tool.attributes).toEqual({
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.conversation.id": "t1",
        "gen_ai.tool.name": "stock",
        "gen_ai.tool.call.id": "c1",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.description": "Counts"
      })
    })
  )

  it.live("lie in the node of a subgraph, and each Send has its own usage", () =>
    Effect.gen(function* () {
      const graph = StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("help", Agent.make({ name: "inner" }))
        .addConditionalEdges(START, () => ["a", "bb"].map((messages) => Send.make("help", { messages })), ["help"])
        .compile({ name: "outer" })
      const script = ({ content }) => costing({ text: "Hello" }, Messages.text(content.at(-1)).length, 1)
      const spans = yield* traced(script, function* () {
        yield* Effect.provide(graph.invoke({}), priced)
      })
      const agents = named(spans, "invoke_agent")
      expect(agents.map(lineage)).toEqual(Array(2).fill(["run outer", "node help", "invoke_agent inner"]))
      expect(new Set(agents.map(usageOf))).toEqual(
        new Set([
          [1, 1, 0.3],
          [2, 1, 0.4]
        ])
      )
      expect(usageOf(named(spans, "run")[0])).toEqual([undefined, undefined, 0.7])
    })
  )
})

describe("usage", () => {
  const script = [
    costing(calls(call("look", 1), delegate("clerk")), 1, 2),
    costing({ text: "Found" }, 10, 20),
    costing({ text: "Done" }, 100, 200)
  ]
  const boss = (stream) =>
    Agent.make({ name: "boss", stream, toolkit: [toolkit, sub("clerk", Agent.make({ name: "clerk", stream }))] })
  const usages = (spans) =>
    ["invoke_agent boss", "execute_tool clerk", "invoke_agent clerk", "execute_tool look"].map((name) =>
      usageOf(named(spans, name)[0])
    )
  const none = [undefined, undefined, undefined]

  it.live.each([false, true])("is summed through a sub-agent, without a budget (streamed: %s)", (stream) =>
    Effect.gen(function* () {
      const spans = yield* traced(script, function* () {
        yield* boss(stream).invoke(question)
      })
      expect(usages(spans)).toEqual([[111, 222, undefined], [10, 20, undefined], [10, 20, undefined], none])
    })
  )

  it.live("has the cost that the budget is charged", () =>
    Effect.gen(function* () {
      const spans = yield* traced(script, function* () {
        const spending = Effect.andThen(boss(false).invoke(question), Budget.usage("money"))
        expect((yield* Effect.provide(spending, [priced, Budget.layer({})])).spent).toBe(55.5)
      })
      expect(usages(spans)).toEqual([[111, 222, 55.5], [10, 20, 5], [10, 20, 5], none])
    })
  )

  it.live("is kept by a run that fails", () =>
    Effect.gen(function* () {
      const spans = yield* traced([costing({ text: "Cut", finishReason: "length" }, 3, 4)], function* () {
        yield* Effect.flip(Agent.make({ name: "a" }).invoke(question))
      })
      expect(usageOf(named(spans, "invoke_agent")[0])).toEqual([3, 4, undefined])
    })
  )
})

describe("errors", () => {
  it.live("that the model is told of fail only the call's span", () =>
    Effect.gen(function* () {
      const returning = (name, failure) => Tool.make(name, { failure, failureMode: "return" })
      const kit = Toolkit.make(returning("tagged", Boom), returning("plain", Schema.String))
      const handlers = kit.toLayer({ tagged: () => Effect.fail(new Boom()), plain: () => Effect.fail("no") })
      const reply = calls({ name: "tagged" }, { name: "plain" }, { name: "missing" }, call("look", "one"))
      const spans = yield* traced([reply, "Sorry"], function* () {
        yield* Effect.provide(Agent.make({ toolkit: [kit, toolkit] }).invoke(question), handlers)
      })
      expect(errorTypes(spans)).toEqual({
        "execute_tool tagged": "Boom",
        "execute_tool plain": "tool_error",
        "execute_tool missing": "invalid_tool_call",
        "execute_tool look": "invalid_tool_call"
      })
    })
  )

  it.live.each([
    ["Boom", Effect.fail(new Boom())],
    ["RangeError", Effect.die(new RangeError("far"))],
    ["_OTHER", Effect.die("text")]
  ])("that end the run are named on every span on the way: %s", ([type, failing]) =>
    Effect.gen(function* () {
      const body = function* () {
        yield* Effect.exit(Agent.make({ toolkit, name: "a" }).invoke(question))
      }
      expect(errorTypes(yield* traced([calls(call("look", 1))], body, { look: () => failing }))).toEqual({
        "run a": type,
        "invoke_agent a": type,
        "node tools": type,
        "execute_tool look": type
      })
    })
  )

  it.live("of an invalid write are shown as they are, through a subgraph too", () =>
    Effect.gen(function* () {
      const spans = yield* exported(Effect.flip(single(single(() => Effect.succeed({ typo: 1 }))).invoke({})))
      expect(
        spans.map(({ attributes, error, exception }) => [attributes["error.type"], exception["exception.type"], error])
      ).toEqual(Array(3).fill(["InvalidUpdateError", "InvalidUpdateError", expect.stringContaining("typo")]))
    })
  )
})

describe("a pause", () => {
  const pausedIn = (spans) => spans.flatMap(({ attributes, name }) => (attributes["stategraph.paused"] ? name : []))

  it.live("in a sub-agent is no error, and the next run has spans only for the work that was left", () =>
    Effect.gen(function* () {
      const clerk = Agent.make({ name: "clerk", toolkit, approval: { refund: true } })
      const script = [calls(delegate("clerk")), calls(call("look", 1), call("refund", 2)), { text: "a" }, { text: "b" }]
      const spans = yield* traced(
        script.map((reply, index) => costing(reply, 10 ** index, 0)),
        function* () {
          const threads = yield* threadsOf(Agent.make({ name: "boss", toolkit: sub("clerk", clerk) }))
          const paused = yield* Effect.withSpan(threads.start("t", question), "first")
          yield* Effect.withSpan(threads.answer("t", answering(paused, approve)), "second")
        }
      )
      const [first, second] = ["first", "second"].map((root) => spans.filter((span) => lineage(span)[0] === root))
      expect(errorTypes(spans)).toEqual({})
      expect(pausedIn(first).toSorted()).toEqual(lineage(named(first, "execute_tool refund")[0]).slice(1).toSorted())
      expect(pausedIn(first)).toHaveLength(7)
      expect(pausedIn(second)).toEqual([])
      expect(named(second, "execute_tool").map(({ name }) => name)).toEqual([
        "execute_tool clerk",
        "execute_tool refund"
      ])
      expect(named(spans, "invoke_agent boss").map((span) => usageOf(span)[0])).toEqual([11, 1100])
      expect(named(spans, "invoke_agent clerk")[1].attributes["gen_ai.conversation.id"]).toBe("t")
    })
  )

  it.live("in a handler is no error", () =>
    Effect.gen(function* () {
      const body = function* () {
        yield* Agent.make({ toolkit, name: "a" }).run(question)
      }
      const spans = yield* traced([calls(call("look", 1))], body, { look: () => Task.ask("Which?", Schema.Int) })
      expect(errorTypes(spans)).toEqual({})
      expect(pausedIn(spans)).toEqual(["run a", "invoke_agent a", "node tools", "execute_tool look"])
    })
  )
})

describe("content", () => {
  const parameters = Schema.Struct({ text: Schema.String })
  const kit = Toolkit.make(
    Tool.make("good", { parameters, success: Schema.String }),
    Tool.make("bad", { parameters, failure: Schema.String, failureMode: "return" })
  )
  const handlers = kit.toLayer({ good: () => Effect.succeed("secret result"), bad: () => Effect.fail("secret fault") })
  const params = { text: "secret argument" }
  const file = Prompt.filePart({ mediaType: "image/png", data: new Uint8Array([1]) })
  const asked = Prompt.makeMessage("user", { content: [Prompt.textPart({ text: "secret question" }), file] })
  const conversation = (setting) =>
    traced([calls({ id: "1", name: "good", params }, { id: "2", name: "bad", params }), "secret answer"], function* () {
      const building = threadsOf(Agent.make({ toolkit: kit, system: "secret rule" }))
      yield* (yield* Effect.provide(building, [handlers, setting])).start("t", { messages: [asked] })
    })
  const recording = Layer.succeed(Agent.RecordContent, true)

  it.live("is left out by default", () =>
    Effect.gen(function* () {
      const spans = yield* conversation(Layer.empty)
      expect(named(spans, "execute_tool")).toHaveLength(2)
      expect(JSON.stringify(spans)).not.toContain("secret")
    })
  )

  it.live("is recorded on request", () =>
    Effect.gen(function* () {
      const spans = yield* conversation(recording)
      const text = (content) => ({ type: "text", content })
      const user = { role: "user", parts: [text("secret question"), { type: "attachment", mime_type: "image/png" }] }
      const answer = [{ role: "assistant", parts: [text("secret answer")], finish_reason: "stop" }]
      const exchange = (span) => ["gen_ai.input.messages", "gen_ai.output.messages"].map((key) => contentOf(span, key))
      const toolCall = (id, name) => ({ type: "tool_call", id, name, arguments: params })
      const response = (id, result) => ({ type: "tool_call_response", id, response: result })
      const opening = [{ role: "system", parts: [text("secret rule")] }, user]
      const calling = { role: "assistant", parts: [toolCall("1", "good"), toolCall("2", "bad")] }
      const results = { role: "tool", parts: [response("1", "secret result"), response("2", "secret fault")] }

      expect(exchange(named(spans, "invoke_agent")[0])).toEqual([[user], answer])
      expect(named(spans, "node model").map(exchange)).toEqual([
        [opening, [{ ...calling, finish_reason: "tool_call" }]],
        [[...opening, calling, results], answer]
      ])
      const keys = ["gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "stategraph.tool.failure"]
      const ofCall = (name) => keys.map((key) => contentOf(named(spans, `execute_tool ${name}`)[0], key))
      expect(["good", "bad"].map(ofCall)).toEqual([
        [params, "secret result", undefined],
        [params, undefined, "secret fault"]
      ])
    })
  )

  it.live("has the arguments that a call ran with after a reviewer's edit", () =>
    Effect.gen(function* () {
      const spans = yield* traced([calls(call("refund", 9)), "Done"], function* () {
        const threads = yield* Effect.provide(threadsOf(Agent.make({ toolkit, approval: { refund: true } })), recording)
        const paused = yield* threads.start("t", question)
        yield* threads.answer("t", answering(paused, { decision: "edit", params: { n: 1 } }))
      })
      const recorded = named(spans, "execute_tool").map((span) => contentOf(span, "gen_ai.tool.call.arguments"))
      expect(recorded).toEqual([{ n: 9 }, { n: 1 }])
      expect(named(spans, "invoke_agent").map((span) => "gen_ai.output.messages" in span.attributes)).toEqual([
        false,
        true
      ])
    })
  )
})

describe.each([
  {
    name: "SQLite",
    skip: false,
    store: Layer.unwrap(Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file)))
  },
  { name: "PostgreSQL", skip: !hasPostgres, store: Layer.suspend(() => SqlCheckpointer.layerPostgres(freshPostgres())) }
])("on $name", ({ skip, store }) => {
  it.live.skipIf(skip)("only a node's own statements have spans", () =>
    Effect.gen(function* () {
      const Notes = Memory.define("notes", Schema.Int)
      const node = Effect.fnUntraced(function* () {
        yield* (yield* Memory.open(Notes, "ada")).put("n", 1)
        yield* Task.once("own", Schema.Void, () => SqlClient.SqlClient.use((sql) => Effect.asVoid(sql`select 1`)))
      })
      const program = Effect.flatMap(threadsOf(single(node)), (threads) =>
        Effect.andThen(threads.start("t", {}), threads.state("t"))
      )
      const spans = yield* exported(Effect.provide(program, Layer.provideMerge(SqlMemory.layer(), store)))
      expect(spans.map(({ attributes, name }) => attributes["db.query.text"] ?? name)).toEqual([
        "run graph",
        "node a",
        "Memory.put",
        "select 1"
      ])
    })
  )
})
