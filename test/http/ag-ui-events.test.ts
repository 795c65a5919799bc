import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Agent, Send, START, State, StateGraph } from "effect-stategraph"
import { approve, byRole, delegate, firm, member, sub } from "../agent/firm.ts"
import { call, calls, scenario, toolkit } from "../agent/fixtures.ts"
import { connect, resume } from "./ag-ui.ts"

const all = { agUi: { reasoning: true, steps: true, subagents: true }, showProgress: () => true }
const ofType = ({ events }, wanted) => events.filter(({ type }) => type === wanted)

for (const stream of [true, false])
  it.live(`reasoning comes before its reply, once, and again after a reload, with stream: ${stream}`, () =>
    scenario(
      [
        { reasoning: "Hmm.", toolCalls: [call("look", 3)] },
        { reasoning: "So.", text: "Three." }
      ],
      function* () {
        const { say, shown, tab } = yield* connect(Agent.make({ toolkit, stream }), { make: all })
        const ran = yield* say("How many?")
        assert.equal(
          ofType(ran, "REASONING_MESSAGE_CONTENT")
            .map(({ delta }) => delta)
            .join(""),
          "Hmm.So."
        )
        assert.deepEqual(
          ofType(ran, "STEP_STARTED").map(({ stepName }) => stepName),
          ["model", "tools", "model"]
        )
        const reloaded = tab()
        yield* reloaded.run()
        const expected = [
          "user: How many?",
          "reasoning: Hmm.",
          "assistant: look",
          "tool: 3",
          "reasoning: So.",
          "assistant: Three."
        ]
        assert.deepEqual([shown(), reloaded.shown()], [expected, expected])
      }
    )
  )

it.live("without the options, no event has a shape that the first release did not send", () =>
  scenario(byRole({ boss: [{ reasoning: "Hmm.", ...calls(delegate("clerk")) }], clerk: ["Done."] }), function* () {
    const graph = member("boss", { stream: true, toolkit: sub("clerk", member("clerk", { stream: true })) })
    const { events, types } = yield* (yield* connect(graph, { make: { showProgress: () => true } })).say("Go")
    assert.isEmpty(types.filter((type) => !/^(RUN|TEXT_MESSAGE|TOOL_CALL)_|_SNAPSHOT$/.test(type)))
    assert.notMatch(JSON.stringify(events), /subagentRunId|Hmm/)
  })
)

it.live("the tasks of one node that run side by side are one step", () =>
  Effect.gen(function* () {
    const graph = StateGraph.make(State.make({ done: State.append(Schema.Int) }))
      .addNode("work", ({ n }) => Effect.as(Effect.sleep(n), { done: [n] }), {
        input: Schema.Struct({ n: Schema.Int })
      })
      .addConditionalEdges(START, () => [1, 5].map((n) => Send.make("work", { n })), ["work"])
      .compile()
    const { types } = yield* (yield* connect(graph, { make: all })).run()
    assert.deepEqual(
      types.filter((type) => type.startsWith("STEP")),
      ["STEP_STARTED", "STEP_FINISHED"]
    )
  })
)

it.live("sub-agents name their parent and its call, and are suspended by their own approvals", () =>
  scenario(firm.script, function* () {
    const { run, say } = yield* connect(firm.agent, { make: all })
    const paused = yield* say("Refund me")
    const started = ofType(paused, "SUBAGENT_STARTED")
    const ids = started.map(({ subagentRunId }) => subagentRunId)
    const made = ofType(paused, "TOOL_CALL_START")
    assert.deepEqual(
      started.map(({ name, parentSubagentRunId, parentToolCallId }) => [name, parentSubagentRunId, parentToolCallId]),
      ["manager", "lead", "clerk"].map((name, depth) => [name, ids[depth - 1], made[depth].toolCallId])
    )
    assert.deepEqual(
      made.map(({ subagentRunId }) => subagentRunId),
      [undefined, ...ids, ids[2]]
    )
    const [interrupt] = paused.last.outcome.interrupts
    const outcomes = (ran) => ofType(ran, "SUBAGENT_FINISHED").map(({ outcome }) => outcome?.interruptIds)
    assert.deepEqual([interrupt.subagentRunId, outcomes(paused)], [ids[2], Array(3).fill([interrupt.id])])

    const done = yield* run(resume(paused, { status: "resolved", payload: approve }))
    assert.deepEqual(outcomes(done), [undefined, undefined, undefined])
    assert.isBelow(done.types.lastIndexOf("SUBAGENT_FINISHED"), done.types.lastIndexOf("TOOL_CALL_RESULT"))
  })
)

it.live("a sub-agent that is not shown has neither steps nor events", () =>
  scenario(firm.script, function* () {
    const { events } = yield* (yield* connect(firm.agent, { make: { agUi: all.agUi } })).say("Refund me")
    assert.notMatch(JSON.stringify(events.slice(0, -1)), /lead|clerk|subagentRunId/)
  })
)
