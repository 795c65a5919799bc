import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Agent, Messages, START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { FetchHttpClient } from "effect/http"
import { OtlpSerialization, OtlpTracer } from "effect/observability"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

const ERROR = 2

/** The spans that an OTLP receiver on the loopback interface gets from the work. */
const exported = Effect.fnUntraced(function* (work) {
  const spans = []
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      spans.push(...body.resourceSpans[0].scopeSpans[0].spans)
      return response.end("{}")
    })
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close()))
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  const url = `http://127.0.0.1:${server.address().port}/v1/traces`
  const tracer = OtlpTracer.layer({ url, resource: { serviceName: "test" } })
  yield* Effect.provide(work, Layer.provide(tracer, [OtlpSerialization.layerJson, FetchHttpClient.layer]))
  return spans
})

it.live("exports a span for an agent and each of its calls, without their content or the store's SQL", () =>
  Effect.gen(function* () {
    const parameters = Schema.Struct({ text: Schema.String })
    const toolkit = Toolkit.make(
      Tool.make("good", { parameters, success: Schema.String }),
      Tool.make("bad", { parameters, failure: Schema.String, failureMode: "return" })
    )
    const Chats = Thread.define("chats", Agent.make({ toolkit, name: "support" }))
    const toolCalls = ["good", "bad"].map((name) => ({ name, params: { text: "secret" } }))
    const services = yield* Layer.build(
      Layer.mergeAll(
        SqlCheckpointer.layerSqlite(":memory:"),
        TestModel.layer([{ toolCalls }, "secret"]),
        toolkit.toLayer({ good: () => Effect.succeed("secret"), bad: () => Effect.fail("secret") })
      )
    )
    const spans = yield* exported(
      Chats.use((chats) => chats.start("t1", { messages: "secret" })).pipe(
        Effect.provide(Thread.layer(Chats)),
        Effect.provideContext(services)
      )
    )
    const inThread = spans.filter(({ attributes }) =>
      attributes.some(({ key, value }) => key === "gen_ai.conversation.id" && value.stringValue === "t1")
    )
    expect(
      inThread.map(({ name, status }) => [name, status.code === ERROR]).toSorted(([a], [b]) => a.localeCompare(b))
    ).toEqual([
      ["execute_tool bad", true],
      ["execute_tool good", false],
      ["invoke_agent support", false]
    ])
    expect(spans.filter(({ name }) => name.startsWith("sql"))).toEqual([])
    expect(JSON.stringify(spans)).not.toContain("secret")
  })
)

it.live("nests an agent's span in the node that it is a subgraph of", () =>
  Effect.gen(function* () {
    const graph = StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph("help", Agent.make({ name: "inner" }))
      .addEdge(START, "help")
      .compile()
    const spans = yield* exported(Effect.provide(graph.invoke({ messages: "Hi" }), TestModel.layer(["Hello"])))
    const parentOf = (child) =>
      spans.find(({ spanId }) => spanId === spans.find(({ name }) => name === child).parentSpanId).name
    expect(["node model", "invoke_agent inner"].map(parentOf)).toEqual(["invoke_agent inner", "node help"])
  })
)

it.live("shows the real error of an invalid write on the node's span", () =>
  Effect.gen(function* () {
    const graph = StateGraph.make(State.make({}))
      .addNode("write", () => Effect.succeed({ unknown: 1 }))
      .addEdge(START, "write")
      .compile()
    const spans = yield* exported(Effect.flip(graph.invoke({})))
    const { events, status } = spans.find(({ name }) => name === "node write")
    expect(status.message).toContain("unknown")
    expect(JSON.stringify(events)).toContain("InvalidUpdateError")
  })
)
