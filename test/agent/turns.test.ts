import { assert, describe, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Agent, Messages, START, State, StateGraph } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt } from "effect/ai"
import { stores } from "../support/stores.ts"
import { open } from "../threads/fixtures.ts"
import { call, calls, modelCalls, question, results, scenario, toolkit } from "./fixtures.ts"

const give = (answer) => calls({ name: "final_answer", params: { answer } })
const transfer = (to) => ({ name: `transfer_to_${to}` })
const desk = (options, fields = {}) =>
  StateGraph.make(State.make({ messages: Messages.field, ...fields }))
    .addSubgraph("triage", Agent.make({ toolkit, system: "triage", handoffs: { billing: "b" }, ...options }), {
      ends: ["billing"]
    })
    .addSubgraph("billing", Agent.make({ toolkit, system: "billing", handoffs: { triage: "t" }, ...options }), {
      ends: ["triage"]
    })
const fromTriage = (options, fields?) => desk(options, fields).addEdge(START, "triage").compile()

for (const { layer, name, skip } of stores) {
  it.live.skipIf(skip)(`on ${name}, the next turn starts with the agent that was handed the last`, () =>
    scenario([calls(transfer("billing")), "One.", calls(transfer("triage")), "Two.", "Three."], function* () {
      const active = State.last(Schema.Literals(["triage", "billing"]), { initial: "triage" })
      const graph = desk({ rememberIn: "active" }, { active })
        .addConditionalEdges(START, (state) => state.active)
        .compile()
      yield* Effect.forEach([1, 2, 3], () =>
        Effect.flatMap(open(graph), (threads) => threads.start("t", question))
      ).pipe(Effect.scoped, Effect.provide(layer, { local: true }))
      const speakers = (yield* TestModel.prompts).map(({ content }) => content[0].content)
      assert.deepEqual(speakers, ["triage", "billing", "billing", "triage", "triage"])
    })
  )
}

describe("an earlier turn's", () => {
  it.effect("answer is gone when the next turn fails at once", () =>
    scenario([give(1), TestModel.serverError], function* () {
      const agent = Agent.make({ answer: Schema.Int, retryIf: () => false })
      yield* (yield* open(agent)).start("t", question)
      yield* Effect.flip((yield* open(agent)).start("t", question))
      assert.isUndefined((yield* (yield* open(agent)).state("t")).state.answer)
    })
  )

  it.effect("answer is gone from the parent when the next turn hands over", () =>
    scenario([give(1), calls(transfer("human"))], function* () {
      const graph = StateGraph.make(State.make({ messages: Messages.field, answer: Schema.optional(Schema.Int) }))
        .addSubgraph("judge", Agent.make({ answer: Schema.Int, handoffs: { human: "h" } }), { ends: ["human"] })
        .addNode("human", () => Effect.void)
        .addEdge(START, "judge")
        .compile()
      const threads = yield* open(graph)
      assert.equal((yield* threads.start("t", question)).output.answer, 1)
      assert.isUndefined((yield* threads.start("t", question)).output.answer)
    })
  )

  it.effect("endedByLimit is gone from the parent, and from a turn that fails", () =>
    scenario(
      [calls(call("look", 1)), "Cut short.", "Whole.", calls(call("look", 1)), "Cut short.", TestModel.serverError],
      function* () {
        const options = { toolkit, maxTurns: 1, onTurnLimit: "answer", retryIf: () => false }
        const nested = yield* open(
          fromTriage(options, { endedByLimit: State.last(Schema.Boolean, { initial: false }) })
        )
        assert.isTrue((yield* nested.start("a", question)).output.endedByLimit)
        assert.isFalse((yield* nested.start("a", question)).output.endedByLimit)
        const alone = yield* open(Agent.make(options))
        assert.isTrue((yield* alone.start("b", question)).output.endedByLimit)
        yield* Effect.flip(alone.start("b", question))
        assert.isFalse((yield* alone.state("b")).state.endedByLimit)
      }
    )
  )
})

describe("another agent's", () => {
  it.effect("replies do not count towards maxTurns", () =>
    scenario([calls(call("look", 1)), calls(transfer("billing")), calls(call("look", 2)), "Done."], function* () {
      assert.equal(Messages.answer((yield* fromTriage({ maxTurns: 2 }).invoke(question)).messages), "Done.")
    })
  )

  it.effect("bad calls do not count towards maxBadCalls", () =>
    scenario([calls(call("guess", 1)), calls(call("guess", 2), transfer("billing")), "Done."], function* () {
      assert.equal(Messages.answer((yield* fromTriage({ maxBadCalls: 2 }).invoke(question)).messages), "Done.")
    })
  )

  it.effect("equal answer is no repeat", () =>
    scenario(
      () => give(1),
      function* () {
        const judge = Agent.make({ answer: Schema.Int, maxRepeats: 2 })
        yield* StateGraph.make(State.make({ messages: Messages.field }))
          .addSubgraph("a", judge)
          .addSubgraph("b", judge)
          .addSubgraph("c", judge)
          .addEdge(START, "a")
          .addEdge("a", "b")
          .addEdge("b", "c")
          .compile()
          .invoke(question)
        assert.equal(yield* modelCalls, 3)
      }
    )
  )
})

it.effect("agents that hand a conversation back and forth are still stopped", () =>
  scenario(
    ({ content }) => calls(transfer(content[0].content === "triage" ? "billing" : "triage")),
    function* () {
      assert.equal((yield* Effect.flip(fromTriage({}).invoke(question)))._tag, "RepeatError")
      const before = yield* modelCalls
      assert.equal(
        (yield* Effect.flip(fromTriage({ maxRepeats: Infinity, maxTurns: 4 }).invoke(question)))._tag,
        "TurnLimitError"
      )
      assert.equal((yield* modelCalls) - before, 8)
    }
  )
)

describe("a graph of one's own as a tool", () => {
  const asked = (update, expected) =>
    scenario([calls({ name: "own", params: { task: "When?" } }), "Done."], function* () {
      const graph = StateGraph.make(State.make({ messages: Messages.field, answer: Schema.optional(Schema.Date) }))
        .addNode("work", () => Effect.succeed(update))
        .addEdge(START, "work")
        .compile()
      const own = Agent.asTool(graph, { name: "own", description: "d" })
      assert.deepEqual(results(yield* Agent.make({ toolkit: own }).invoke(question)), [expected])
    })

  it.effect("gives its answer, encoded by the field's Schema", () =>
    asked({ answer: new Date(0) }, "1970-01-01T00:00:00.000Z")
  )

  it.effect("gives its last reply if the answer is not set", () =>
    asked(
      {
        answer: undefined,
        messages: [Prompt.makeMessage("assistant", { content: [Prompt.textPart({ text: "Soon." })] })]
      },
      "Soon."
    )
  )
})
