import { assert, it } from "@effect/vitest"
import { Effect, Layer, Schema, Stream } from "effect"
import {
  Agent,
  Checkpointer,
  Messages,
  ModelNode,
  Send,
  START,
  State,
  StateGraph,
  Task,
  Thread
} from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { serve } from "./server.ts"

const kit = Toolkit.make(Tool.make("secret_tool", { success: Schema.String }))
const Handlers = kit.toLayer({ secret_tool: () => Effect.succeed("secret result") })
const inner = Agent.make({ toolkit: kit, stream: true })
const INNER = [{ text: "secret plan", toolCalls: [{ name: "secret_tool" }] }, "secret answer"]
const model = ModelNode.make({ stream: true })
const Chat = State.make({ messages: Messages.field, notes: Messages.field })
const output = Schema.Struct({ messages: Schema.Array(Schema.Any) })

/** A graph whose `work` comes before a public reply. */
const chat = (addWork, route?) => {
  const builder = addWork(StateGraph.make(Chat, { output })).addNode("reply", model).addEdge("work", "reply")
  return (route ? builder.addConditionalEdges(START, route, ["work"]) : builder.addEdge(START, "work")).compile()
}
const hiding = StateGraph.make(State.make({ messages: Messages.field }), { output: Schema.Struct({}) })
  .addSubgraph("agent", inner)
  .addEdge(START, "agent")
  .compile()
const toNotes = (messages) => Effect.map(model({ messages }), (write) => ({ notes: write.messages }))
const judge = (state) =>
  Effect.map(ModelNode.make({ stream: true, aside: true })(state), (write) => ({ notes: write.messages }))
const delegating = (toolkit) => Agent.make({ toolkit, stream: true })
const ASK = { toolCalls: [{ name: "helper", params: { task: "Look" } }] }
const helper = { name: "helper", description: "Helps" }

const eventsOf = Effect.fnUntraced(function* (graph, script, make?) {
  const Threads = Thread.define("chat", graph)
  const backend = Layer.provide(Thread.layer(Threads), [Checkpointer.layerMemory, Handlers, TestModel.layer(script)])
  const { client } = yield* serve(Threads, { backend, make })
  const stream = yield* client.stream({ params: { id: "t" }, payload: { input: { messages: "Hi" } } })
  return (yield* Stream.runCollect(stream)).map(({ data }) => data)
})
const textOf = (events) => events.map(({ value }) => (value?._tag === "TextDelta" ? value.text : "")).join("")

const cases = {
  "a subgraph": [chat((graph) => graph.addSubgraph("work", hiding)), INNER],
  "a Send to a subgraph": [
    chat(
      (graph) => graph.addSubgraph("work", hiding),
      () => Send.make("work", { messages: "Look" })
    ),
    INNER
  ],
  "a Send to a model node": [
    chat(
      (graph) => graph.addNode("work", ({ messages }) => toNotes(messages)),
      (state) => Send.make("work", state)
    ),
    ["secret answer"]
  ],
  "a model node on another history": [
    chat((graph) => graph.addNode("work", ({ messages }) => toNotes([...messages, Messages.user("Judge it")]))),
    ["secret answer"]
  ],
  "a model node that is set aside": [chat((graph) => graph.addNode("work", judge)), ["secret answer"]],
  "a call, whose key is private too": [
    chat((graph) => graph.addNode("work", () => Effect.as(Task.call("secret key", inner, { messages: "Look" }), {}))),
    INNER
  ],
  "a sub-agent": [delegating(Agent.subagent(inner, helper)), [ASK, INNER[0], "Found"]],
  asTool: [delegating(Agent.asTool(inner, helper)), [ASK, INNER[0], "Found"]]
}

for (const [name, [graph, script]] of Object.entries(cases))
  it.live(`a client hears nothing of the private history of ${name}`, () =>
    Effect.gen(function* () {
      const events = yield* eventsOf(graph, [...script, "Hello there"])
      assert.notInclude(JSON.stringify(events), "secret")
      assert.equal(textOf(events), "Hello there")
    })
  )

it.live("a stop keeps no text of a model node that is set aside", () =>
  Effect.gen(function* () {
    const Threads = Thread.define(
      "chat",
      chat((graph) => graph.addNode("work", judge))
    )
    const StandIn = TestModel.layer([{ text: "secret", breaks: "hangs" }])
    const backend = Layer.provide(Thread.layer(Threads), [Checkpointer.layerMemory, StandIn])
    const { client, threads } = yield* serve(Threads, { backend })
    yield* threads.stream("t", { input: { messages: "Hi" } }).pipe(
      Stream.filter(({ value }) => value?._tag === "TextDelta"),
      Stream.runHead
    )
    const { state, status } = yield* client.cancel({ params: { id: "t" }, payload: {} })
    assert.deepEqual([status, state.messages.length], ["stopped", 1])
  })
)

it.live("an approval shows a private agent's call, and nothing else of its history", () =>
  Effect.gen(function* () {
    const guarded = Agent.make({ toolkit: kit, stream: true, approval: { secret_tool: true } })
    const events = yield* eventsOf(delegating(Agent.subagent(guarded, helper)), [ASK, INNER[0]])
    const { questions, ...paused } = events.pop()
    assert.equal(questions[0].question.tool, "secret_tool")
    assert.notInclude(JSON.stringify([events, paused]), "secret")
    assert.notInclude(JSON.stringify(questions), "secret plan")
  })
)

it.live("a subgraph that shares the conversation streams", () =>
  Effect.gen(function* () {
    const graph = chat((builder) => builder.addSubgraph("work", inner))
    assert.equal(textOf(yield* eventsOf(graph, ["One. ", "Two."])), "One. Two.")
  })
)

it.live("showProgress shows the chosen sub-agent alone, and marks its events", () =>
  Effect.gen(function* () {
    const graph = delegating([Agent.subagent(inner, helper), Agent.subagent(inner, { ...helper, name: "other" })])
    const script = [ASK, "Shown", { toolCalls: [{ name: "other", params: { task: "Look" } }] }, "Hidden", "Done"]
    const events = yield* eventsOf(graph, script, { showProgress: ({ path }) => path[1] === "helper" })
    assert.equal(textOf(events.filter(({ value }) => value?.aside)), "Shown")
    assert.equal(textOf(events.filter(({ value }) => !value?.aside)), "Done")
  })
)

it.live("showProgress does not open a conversation that the output Schema hides", () =>
  Effect.gen(function* () {
    assert.notInclude(JSON.stringify(yield* eventsOf(hiding, INNER, { showProgress: () => false })), "secret")
  })
)
