// What the model is sent, where that differs from the stored history.
import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { Agent, Messages, START, State, StateGraph } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt } from "effect/ai"
import { call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const { user } = Messages
const assistant = (text) => Prompt.makeMessage("assistant", { content: [Prompt.makePart("text", { text })] })
const lastPrompt = Effect.map(TestModel.prompts, (prompts) => prompts.at(-1).content)
const thoughts = (messages) =>
  messages.flatMap(({ content }) => [...content].flatMap((part) => (part.type === "reasoning" ? part.text : [])))

/** Looks three times, and then answers. */
const looking = (more) => (_, index) => ({
  ...(index < 3 ? calls(call("look", index)) : { text: "Done" }),
  ...more?.(index)
})
const signed = (index) => ({ reasoning: `t${index}`, signed: true })

const HOOKS = {
  "keeps the latest round": [(groups) => groups.slice(-1), ["task", "", ""]],
  "keeps only old messages": [(groups) => groups.slice(0, 2), ["old", "reply", "task"]],
  "opens with a reply": [(groups) => groups.slice(1, 3), ["(Earlier messages are left out.)", "reply", "task"]],
  "summarises in the user's voice": [
    (groups) => (groups.length > 4 ? [[user("summary")], groups.at(-1)] : groups),
    ["summary", "task", "", ""]
  ],
  "hides the request's text": [
    (groups) => groups.slice(2).map((group) => (group[0].role === "user" ? [user("hidden")] : group)),
    ["hidden", "", "", "", "", "", ""]
  ]
}

for (const [name, [trim, expected]] of Object.entries(HOOKS)) {
  it.effect(`sends the request, after a user message, when a hook ${name}`, () =>
    scenario(looking(), function* () {
      yield* Agent.make({ toolkit, trim }).invoke({ messages: [user("old"), assistant("reply"), user("task")] })
      assert.deepEqual((yield* lastPrompt).map(Messages.text), expected)
    })
  )
}

for (const stream of [false, true]) {
  it.effect(`sends signed reasoning until its prefix changes, and stores all of it (stream: ${stream})`, () =>
    scenario(looking(signed), function* () {
      const trim = (groups) => (groups.length < 3 ? groups : groups.toSpliced(1, 1))
      const { messages } = yield* Agent.make({ toolkit, stream, trim }).invoke(question)
      assert.deepEqual(
        (yield* TestModel.prompts).map(({ content }) => thoughts(content)),
        [[], ["t0"], [], ["t2"]]
      )
      assert.deepEqual(thoughts(messages), ["t0", "t1", "t2", "t3"])
    })
  )
}

it.effect("leaves signed reasoning out after the system prompt or the tools change, and keeps any other", () =>
  scenario(
    looking((index) => ({ reasoning: `t${index}`, signed: index !== 1 })),
    function* () {
      const next = Effect.fnUntraced(function* (options) {
        yield* (yield* threadsOf(Agent.make(options))).start("t", question)
        return thoughts(yield* lastPrompt)
      })
      yield* next({ toolkit })
      assert.deepEqual(yield* next({ toolkit }), ["t0", "t1", "t2", "t3"])
      assert.deepEqual(yield* next({ toolkit, system: "New" }), ["t1"])
      assert.deepEqual(yield* next({ toolkit, handoffs: { other: "Another" } }), ["t1"])
    }
  )
)

it.effect("gives every hand-over a name of its own that providers accept", () => {
  const long = "x".repeat(70)
  const nodes = ["a b", "a_b", "請求", "返品", long, `${long}y`]
  const names = ["a_b_2", "a_b", "_", "__2", "x".repeat(52), `${"x".repeat(50)}_2`]
  return scenario(
    names.map((name) => calls({ name: `transfer_to_${name}` })),
    function* () {
      const triage = Agent.make({ handoffs: Object.fromEntries(nodes.map((node) => [node, node])) })
      const start = StateGraph.make(State.make({ messages: Messages.field })).addSubgraph("triage", triage, {
        ends: nodes
      })
      const desk = nodes.reduce((builder, node) => builder.addNode(node, () => Effect.succeed({})), start)
      for (const node of nodes) {
        const state = yield* desk.addEdge(START, "triage").compile().invoke(question)
        assert.deepEqual(results(state), [`Handed over to ${node}`])
      }
    }
  )
})

const toldOf = (messages) =>
  messages.flatMap(({ content, role }) =>
    role === "tool"
      ? content.map(({ modelOutput, result }) => (modelOutput ? Prompt.toolModelOutputToText(modelOutput) : result))
      : []
  )

it.effect("tells the model of a reviewer's edit in every later prompt, and stores the result as it was", () =>
  scenario([calls(call("look", 1), call("refund", 72)), calls(call("look", 2)), "Done", "Again"], function* () {
    const careful = (more) => threadsOf(Agent.make({ toolkit, approval: { refund: true }, ...more }))
    const { questions } = yield* (yield* careful()).start("t", question)
    const edit = { [questions[0].id]: { decision: "edit", params: { n: 15 } } }
    const { output } = yield* (yield* careful()).answer("t", edit)
    const note = `A reviewer changed this call's arguments to {"n":15}. Its result:`
    assert.deepEqual(toldOf(yield* lastPrompt), [1, `${note}\n15`, 2])
    assert.deepEqual(toldOf(output.messages), [1, 15, 2])

    const hide = (message) =>
      message.role === "tool"
        ? { ...message, content: message.content.map((part) => ({ ...part, result: "hidden" })) }
        : message
    yield* (yield* careful({ trim: (groups) => groups.map((group) => group.map(hide)) })).start("t", question)
    assert.deepEqual(toldOf(yield* lastPrompt), ["hidden", `${note}\nhidden`, "hidden"])
  })
)

it.effect.each([
  [{ toolkit }, "Where?", "Not answered yet. Call one of your tools (look, refund) if you need it to answer: Where?"],
  [{}, "x".repeat(501), "Not answered yet. It is your turn to answer the user."]
])("tells only the agent that takes over that the request is still open (%#)", ([options, request, note]) =>
  scenario([calls({ name: "transfer_to_billing" }), "Here", "Hello"], function* () {
    const triage = Agent.make({ handoffs: { billing: "For invoices" } })
    const { messages } = yield* StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph("triage", triage, { ends: ["billing"] })
      .addSubgraph("billing", Agent.make(options))
      .addEdge(START, "triage")
      .compile()
      .invoke({ messages: request })
    assert.deepEqual(toldOf(yield* lastPrompt), [note])
    yield* triage.invoke({ messages: [...messages, user("Hi")] })
    assert.deepEqual(toldOf(yield* lastPrompt), ["Handed over to billing"])
  })
)
