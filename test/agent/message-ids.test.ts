import { assert, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Agent, Messages, Send, START, State, StateGraph } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

const toolkit = Toolkit.make(Tool.make("look", { success: Schema.Int }))
const agent = Agent.make({ toolkit, stream: true })
const script = [{ text: "Looking.", toolCalls: [{ name: "look" }] }, "One."]
const parent = StateGraph.make(State.make({ messages: Messages.field })).addSubgraph("agent", agent)

const idsOf = (graph, replies, messages: Messages.Update = "How many?") =>
  Stream.runCollect(graph.stream({ messages })).pipe(
    Effect.provide([toolkit.toLayer({ look: () => Effect.succeed(1) }), TestModel.layer(replies)]),
    Effect.map((events) => {
      const history = events.at(-1).output.messages
      return {
        history,
        live: [...new Set(events.flatMap((event) => (event._tag === "Emitted" ? [event.value.messageId] : [])))],
        stored: history.filter(({ role }) => role !== "user").map(Messages.idOf)
      }
    })
  )

for (const [name, graph, replies, count] of [
  ["an agent", agent, script, 3],
  ["a subgraph", parent.addEdge(START, "agent").compile(), script, 3],
  [
    "Sends that say the same",
    parent
      .addConditionalEdges(START, () => [1, 2].map(() => Send.make("agent", { messages: "Go" })), ["agent"])
      .compile(),
    ["Same.", "Same."],
    2
  ]
] as const)
  it.effect(`the messages of ${name} have one id, live and stored, on every run`, () =>
    Effect.gen(function* () {
      const { live, stored } = yield* idsOf(graph, replies)
      assert.lengthOf(stored, count)
      assert.sameMembers(live, stored)
      assert.deepEqual((yield* idsOf(graph, replies)).stored, stored)
    })
  )

it.effect("a reply whose id would be taken gets another, and replaces nothing", () =>
  Effect.gen(function* () {
    const asked = [Messages.user("Earlier"), Messages.user("Now")]
    const { stored: taken } = yield* idsOf(agent, ["One."], asked)
    const { history, live, stored } = yield* idsOf(agent, ["One."], [Messages.withId(asked[0], taken[0]), asked[1]])
    assert.deepEqual(history.map(Messages.text), ["Earlier", "Now", "One."])
    assert.deepEqual(live, stored)
  })
)
