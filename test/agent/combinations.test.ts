// The same scripted agents in every place where an agent can run. What the model is sent, what the tools do and what
// the transcript holds must not depend on the place, the store or a death.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Agent, Checkpointer, Messages, Send, START, State, StateGraph, Task, ToolNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { TestClock } from "effect/testing"
import { chain, mortal, open, outage } from "../threads/fixtures.ts"
import { approve, delegate, member, sub } from "./firm.ts"
import { call, calls, question, toolkit, transcript } from "./fixtures.ts"

const Shop = State.make({ cart: State.append(Schema.Int) })
const Chat = State.make({ messages: Messages.field, ...Shop.fields })
const Answered = State.make({ ...Chat.fields, answer: Schema.optionalKey(Schema.Int) })

const compact = (groups) =>
  groups.length > 2
    ? [[Messages.user("SUMMARY")], groups.findLast(([{ role }]) => role === "user"), groups.at(-1)]
    : groups

/** An agent with these features. One that hands over is a graph of two agents. */
const agentWith = ({ approval, compaction, edit, handOver, typed, writes }) => {
  const agent = (role, more) =>
    Agent.make({
      toolkit,
      system: ({ cart = [] }) => `${role} ${cart.join()}`,
      approval: { refund: Boolean(approval || edit) },
      ...(writes && { state: Shop }),
      ...(compaction && { compact }),
      ...more
    })
  const last = agent("billing", typed && { answer: Schema.Int })
  if (!handOver) return last
  return StateGraph.make(Answered)
    .addSubgraph("triage", agent("triage", { handoffs: { billing: "Billing" } }), { ends: ["billing"] })
    .addSubgraph("billing", last)
    .addEdge(START, "triage")
    .compile()
}

/** Like some providers, it numbers the calls of each reply from zero. */
const reply = ({ typed }, [{ content: role }, ...history]) => {
  const numbered = (...list) => calls(...list.map((one, index) => ({ ...one, id: `call_${index}` })))
  const last = history.findLast((message) => message.role === "tool")?.content.at(-1)
  if (role === "boss") return last ? "Thanks." : calls(delegate("agent", "q"))
  if (last === undefined) return numbered(call("look", 1), call("refund", 2))
  if (last.name === "refund") return numbered(call("look", 3))
  if (role.startsWith("triage")) return numbered({ name: "transfer_to_billing" })
  return typed ? numbered({ name: "final_answer", params: { answer: 7 } }) : "Done."
}

const holding = (agent, names) =>
  names.reduce((builder, name) => builder.addSubgraph(name, agent), StateGraph.make(Chat).widen())
const twice = (list) => [...list, ...list]
const same = (expected) => expected

/** Each place: its graph, how many copies of the agent run, and its result given the result of the agent alone. */
const places = {
  alone: { graph: (agent) => agent, result: same },
  "as a subgraph": { graph: (agent) => chain({ agent }, {}, Answered), result: same },
  "by Task.call": {
    graph: (agent) =>
      chain(
        {
          call: () =>
            Effect.map(Task.call("agent", agent, question), ({ answer, cart, messages }) => ({
              answer,
              cart,
              messages: [
                Messages.remove(Messages.idOf(messages.find((one) => Messages.text(one) === "q"))),
                ...messages
              ]
            }))
        },
        {},
        Answered
      ),
    result: same
  },
  "by two Sends": {
    copies: 2,
    graph: (agent) =>
      holding(agent, ["agent"])
        .addConditionalEdges(START, () => twice([Send.make("agent", question)]), ["agent"])
        .compile(),
    result: ({ cart, lines }) => ({ cart: twice(cart), lines: ["q", ...twice(lines.filter((line) => line !== "q"))] })
  },
  "side by side": {
    copies: 2,
    graph: (agent) => holding(agent, ["a", "b"]).addEdge(START, "a").addEdge(START, "b").compile(),
    result: ({ cart, lines }) => {
      const at = lines.indexOf("q")
      return { cart: twice(cart), lines: [...twice(lines.slice(0, at)), "q", ...twice(lines.slice(at + 1))] }
    }
  },
  "as a sub-agent": {
    graph: (agent) => member("boss", { toolkit: sub("agent", agent) }),
    result: ({ answer = "Done." }) => ({
      cart: [],
      lines: ["q", 'agent({"task":"q"})', JSON.stringify(answer), "Thanks."]
    })
  }
}

/** Runs `play` on new mocks, and gives all that can be seen of the run. */
const observe = Effect.fnUntraced(function* (features, play) {
  const prompts = new Set<string>()
  const effects = new Map<string, string>()
  const doubted = new Set()
  const model = TestModel.layer(({ content }) => {
    if (content[0].content !== "boss")
      prompts.add([content[0].content, ...transcript({ messages: content.slice(1) })].join(" | "))
    return reply(features, content)
  })
  const handler = (name) =>
    Effect.fnUntraced(function* ({ n }) {
      const { idempotencyKey } = yield* ToolNode.Call
      assert.isTrue(!effects.has(idempotencyKey) || doubted.has(idempotencyKey), "A call ran again unasked")
      effects.set(idempotencyKey, `${name} ${n}`)
      if (features.writes) yield* ToolNode.write(Shop, { cart: [n] })
      return n
    })
  /** Answers the last question, so that siblings do not end in their own order. */
  const answers = ({ questions }) => {
    const { id, kind, question: asked } = questions.at(-1)
    if (kind === "ask") return { [id]: features.edit ? { decision: "edit", params: { n: 9 } } : approve }
    doubted.add(asked.idempotencyKey)
    return { [id]: "rerun" }
  }
  const mocks = Layer.mergeAll(
    model,
    toolkit.toLayer({ look: handler("look"), refund: handler("refund") }),
    Checkpointer.layerMemory
  )
  const output = yield* Effect.provide(Effect.scoped(play(answers)), mocks, { local: true })
  const { answer, cart = [] } = output
  return {
    prompts: [...prompts].sort(),
    effects: [...effects.values()].sort(),
    result: { cart, lines: transcript(output), ...(answer !== undefined && { answer }) }
  }
})

const withoutStore = (graph) =>
  Effect.fnUntraced(function* (answers) {
    let outcome = yield* graph.run(question)
    while (outcome._tag === "Paused") outcome = yield* graph.run(outcome.checkpoint, { answers: answers(outcome) })
    return outcome.output
  })

/** Takes the thread to its end, on the process that `threads` gives for each turn. */
const finish = Effect.fnUntraced(function* (threads, answers) {
  const first = yield* threads
  let outcome = yield* (yield* Effect.isSuccess(first.state("t"))) ? first.continue("t") : first.start("t", question)
  while (outcome._tag === "Paused") outcome = yield* (yield* threads).answer("t", answers(outcome))
  return outcome.output
})

const dyingAt = (graph, fatal, onDeath) =>
  Effect.fnUntraced(function* (answers) {
    const store = yield* Checkpointer.Checkpointer
    let writes = 0
    const write = (...args) => (++writes < fatal ? store.write(...args) : (onDeath(), Effect.fail(outage)))
    const { kill, threads } = yield* mortal(graph, { ...store, write })
    yield* Effect.all([Effect.exit(finish(Effect.succeed(threads), answers)), kill, TestClock.adjust("10 seconds")])
    return yield* finish(Effect.succeed(yield* open(graph)), answers)
  })

const expectedAt = ({ copies = 1, result }, alone) => ({
  prompts: alone.prompts,
  effects: (copies === 2 ? twice(alone.effects) : alone.effects).toSorted(),
  result: result(alone.result)
})

const ROUNDS = ['look({"n":1}) refund({"n":2})', "1 2", 'look({"n":3})', "3"]
const HANDED = '"Handed over to billing"'
const ANSWER = ['final_answer({"answer":7})', '"Accepted"']
const everything = { approval: true, edit: true, compaction: true, handOver: true, typed: true, writes: true }

/** Each agent, with its result when it runs alone. */
const agents = {
  approval: [{ approval: true }, { lines: ["q", ...ROUNDS, "Done."] }],
  "an edit": [{ edit: true }, { lines: ["q", 'look({"n":1}) refund({"n":9})', "1 9", ...ROUNDS.slice(2), "Done."] }],
  compaction: [{ compaction: true }, { lines: ["SUMMARY", "q", ...ROUNDS.slice(2), "Done."] }],
  "a hand-over": [{ handOver: true }, { lines: ["q", ...ROUNDS, "transfer_to_billing({})", HANDED, "Done."] }],
  "a typed answer": [{ typed: true }, { lines: ["q", ...ROUNDS, ...ANSWER], answer: 7 }],
  "tool writes": [{ writes: true }, { lines: ["q", ...ROUNDS, "Done."], cart: [1, 2, 3] }],
  "all of these": [
    everything,
    { lines: ["SUMMARY", "q", "transfer_to_billing({})", HANDED, ...ANSWER], cart: [1, 9, 3], answer: 7 }
  ]
}

for (const [name, [features, result]] of Object.entries(agents)) {
  describe(`an agent with ${name}`, () => {
    const agent = agentWith(features)
    const alone = observe(features, withoutStore(agent))

    it.effect("does what its script says", () =>
      Effect.map(alone, (seen) => {
        assert.deepEqual(seen.result, { cart: [], ...result })
        assert.deepEqual(seen.effects, ["look 1", "look 3", features.edit ? "refund 9" : "refund 2"])
      })
    )

    for (const [where, place] of Object.entries(places)) {
      const graph = place.graph(agent)
      it.effect(`does the same ${where}, without a store and with a restart at each pause`, () =>
        Effect.gen(function* () {
          const expected = expectedAt(place, yield* alone)
          assert.deepEqual(yield* observe(features, withoutStore(graph)), expected)
          assert.deepEqual(yield* observe(features, (answers) => finish(open(graph), answers)), expected)
        })
      )

      if (features !== everything) continue
      it.effect(`does the same ${where}, with a death before each write`, () =>
        Effect.gen(function* () {
          const expected = expectedAt(place, yield* alone)
          let deaths = 0
          for (let fatal = 1; deaths === fatal - 1; fatal++)
            assert.deepEqual(
              yield* observe(
                features,
                dyingAt(graph, fatal, () => (deaths = fatal))
              ),
              expected,
              `write ${fatal}`
            )
          assert.isAbove(deaths, 15)
        })
      )
    }
  })
}
