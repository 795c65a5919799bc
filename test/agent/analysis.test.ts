import { expect, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Agent, Messages, START, State, StateGraph } from "effect-stategraph"
import { call, calls, question, scenario, toolkit } from "./fixtures.ts"

/** Goes on for as long as it may, and gives an answer of the wrong type when it is told to finish. */
const stubborn = (maxTurns) => (_, index) =>
  calls(index < maxTurns ? call("look", index) : { name: "final_answer", params: { answer: "one" } })

it.effect.each([
  [{ maxTurns: 3 }, 7],
  [{ maxTurns: 3, onTurnLimit: "answer", answer: Schema.Int }, 9]
])("maxTurns bounds the loop of an agent: %#", ([options, longest]) =>
  scenario(stubborn(options.maxTurns), function* () {
    const agent = Agent.make({ toolkit, ...options })
    let steps = 0
    const count = ({ _tag }) => Effect.sync(() => (steps += _tag === "StepStart" ? 1 : 0))
    const error = yield* Effect.flip(Stream.runForEach(agent.stream(question), count))
    expect([error._tag, steps]).toEqual(["TurnLimitError", longest])
    // The analysis allows for the tools to run after the model's last visit too.
    expect(StateGraph.analyze(agent)).toMatchObject({ unbounded: [], maxSupersteps: longest + 1 })
  })
)

it("the default limit is a bound, and Infinity is none", () => {
  expect(StateGraph.analyze(Agent.make())).toMatchObject({ unbounded: [], maxSupersteps: 52 })
  expect(StateGraph.analyze(Agent.make({ maxTurns: Infinity })).unbounded).toEqual([
    { path: [], nodes: ["model", "tools"] }
  ])
})

it("maxTurns does not bound a loop around the agent", () => {
  const graph = StateGraph.make(State.make({ messages: Messages.field }))
    .addSubgraph("help", Agent.make())
    .addEdge(START, "help")
    .addEdge("help", "help")
    .compile()
  expect(StateGraph.analyze(graph).unbounded).toEqual([{ path: [], nodes: ["help"] }])
})
