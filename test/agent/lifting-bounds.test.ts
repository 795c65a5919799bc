import { assert, it } from "@effect/vitest"
import { Effect, Schedule, Schema } from "effect"
import { Agent, Checkpointer, Messages, START, State, StateGraph, Task } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { answering, chain, mortal, open, outage } from "../threads/fixtures.ts"
import { call, calls, question, scenario, tool } from "./fixtures.ts"

const Chat = State.make({ messages: Messages.field })
const toolkit = Toolkit.make(tool("look").annotate(Tool.Readonly, true))
const restless = ({ content }) => calls(call("look", (content.length - 1) / 2))
const agent = Agent.make({ toolkit, maxTurns: 2 })
const calling = () => Task.call("agent", agent, question)
const distinct = (ran) => new Set(ran).size

for (const [place, graph] of Object.entries({
  "on its own": agent,
  "as a subgraph": chain({ agent }, {}, Chat),
  "in a call": chain({ a: calling }, {}, Chat)
}))
  it.effect(`gives an agent ${place} more turns only when the caller goes on, after a death at any write`, () =>
    scenario(restless, function* (ran) {
      const store = yield* Checkpointer.Checkpointer
      const next = yield* open(graph, { errors: Agent.Errors })
      for (let fatal = 1, died = true; died; fatal++) {
        let writes = (ran.length = 0)
        const write = (...args) => ((died = ++writes >= fatal), died ? Effect.fail(outage) : store.write(...args))
        const id = `t${fatal}`
        const ask = (threads) => Effect.flip(threads.start(id, question, { requestId: "r" }))
        const { kill, threads } = yield* mortal(graph, { ...store, write }, { errors: Agent.Errors })
        yield* Effect.all([ask(threads), kill, TestClock.adjust("1 minute")])
        assert.deepEqual([(yield* ask(next))._tag, distinct(ran)], ["TurnLimitError", 2])
        assert.deepEqual([(yield* Effect.flip(next.continue(id)))._tag, distinct(ran)], ["TurnLimitError", 4])
      }
    })
  )

it.effect("gives a called agent no more turns when the node that calls it is retried", () =>
  scenario(restless, function* (ran) {
    const graph = StateGraph.make(Chat)
      .addNode("a", calling, { retry: Schedule.recurs(2) })
      .addEdge(START, "a")
      .compile()
    assert.deepEqual([(yield* Effect.flip(graph.invoke({})))._tag, ran.length], ["TurnLimitError", 2])
  })
)

it.effect("gives a called agent no more turns when the node has handled its error and starts again", () =>
  scenario(restless, function* (ran) {
    const a = () => Effect.catchTag(calling(), "TurnLimitError", () => Effect.as(Task.ask("Seen?", Schema.Null), {}))
    const threads = yield* open(chain({ a }, {}, Chat))
    const outcome = yield* threads.answer("t", answering(yield* threads.start("t", {}), null))
    assert.deepEqual([outcome._tag, ran.length], ["Done", 2])
  })
)
