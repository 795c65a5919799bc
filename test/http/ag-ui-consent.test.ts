import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Schema } from "effect"
import { Agent, Messages, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { call, scenario, toolkit } from "../agent/fixtures.ts"
import { backends, connect, resume } from "./ag-ui.ts"

const chat = (options?) => StateGraph.make(State.make({ messages: Messages.field }), options)
const within = (graph, options?) => chat(options).addSubgraph("inner", graph).addEdge(START, "inner").compile()
const counting = (ran, name) => () => Effect.sync(() => void ran.push(name))
/** Pays for ever, and pauses before each payment. */
const paying = (ran) =>
  chat()
    .addNode("pay", counting(ran, "pay"))
    .addEdge(START, "pay")
    .addConditionalEdges("pay", () => "pay", ["pay"])
    .compile({ pauseBefore: ["pay"] })

for (const [name, on] of Object.entries(backends))
  describe(`on ${name} threads`, () => {
    for (const [where, wrap] of Object.entries({ "at the top": (graph) => graph, "in a subgraph": within }))
      it.live(`a breakpoint ${where} is lifted only by a resume that names this very pause`, () =>
        Effect.gen(function* () {
          const ran = []
          const { post, run, say, tab } = yield* connect(wrap(paying(ran)), { on })
          const first = yield* say("Pay")
          assert.deepEqual((yield* tab().run()).last.outcome, first.last.outcome)
          assert.deepEqual((yield* tab().run({ forwardedProps: { continue: true } })).last.outcome, first.last.outcome)
          assert.deepEqual((yield* run(resume(first, { status: "cancelled" }))).last.outcome, first.last.outcome)
          assert.equal((yield* post({ resume: [{ interruptId: "before:other", status: "resolved" }] })).status, 409)
          assert.deepEqual(ran, [])

          const second = yield* run({ ...resume(first), runId: "once" })
          assert.equal((yield* post(resume(first))).status, 409)
          assert.deepEqual((yield* tab().run({ ...resume(first), runId: "once" })).last.outcome, second.last.outcome)
          assert.deepEqual(ran, ["pay"])
        })
      )

    it.live("of two tabs that resume one breakpoint, the slower does not lift the next", () =>
      Effect.gen(function* () {
        const ran = []
        const [asked, allowed] = [yield* Deferred.make(), yield* Deferred.make()]
        const allows = ({ operation }) =>
          operation === "continue"
            ? Effect.flatMap(Deferred.succeed(asked, 0), (isFirst) =>
                isFirst ? Deferred.await(allowed) : Effect.succeed(true)
              )
            : Effect.succeed(true)
        const { post, run, say } = yield* connect(paying(ran), { on, allows })
        const held = yield* say("Pay")
        const slower = yield* Effect.forkChild(post(resume(held)))
        yield* Deferred.await(asked)
        yield* run(resume(held))
        yield* Deferred.succeed(allowed, true)
        assert.deepEqual([(yield* Fiber.join(slower)).status, ran], [409, ["pay"]])
      })
    )

    it.live("a look at a subgraph's approval shows the pending call", () =>
      scenario([{ text: "Refunding.", toolCalls: [call("refund", 9)] }, "Done."], function* (ran) {
        const server = yield* connect(within(within(Agent.make({ toolkit, approval: { refund: true } }))), { on })
        yield* server.say("Refund me")
        const { agent, run, shown } = server.tab()
        const looked = yield* run()
        assert.deepEqual([shown(), server.shown()], Array(2).fill(["user: Refund me", "assistant: Refunding."]))
        assert.deepEqual([looked.last.outcome.interrupts[0].toolCallId, ran], [agent.messages[1].toolCalls[0].id, []])
        yield* run(resume(looked, { status: "resolved", payload: { decision: "approve" } }))
        assert.deepEqual(shown().slice(1), ["assistant: Refunding.", "tool: 9", "assistant: Done."])
      })
    )
  })

it.live("several breakpoints are lifted together or not at all", () =>
  Effect.gen(function* () {
    const ran = []
    const graph = chat()
      .addNode("pay", counting(ran, "pay"))
      .addNode("ship", counting(ran, "ship"))
      .addEdge(START, "pay")
      .addEdge(START, "ship")
      .compile({ pauseBefore: ["pay", "ship"] })
    const { post, run, say } = yield* connect(graph)
    const both = resume(yield* say("Go"))
    const [pay, ship] = both.resume
    for (const entries of [[pay], [pay, { ...ship, status: "cancelled" }]])
      assert.deepEqual([(yield* post({ resume: entries })).json.field, ran], ["resume", []])
    yield* run(both)
    assert.deepEqual(ran, ["pay", "ship"])
  })
)

for (const [status, layer] of Object.entries({ failed: undefined, stopped: { maxSupersteps: 1 } }))
  it.live(`a ${status} thread goes on only when a run says so`, () =>
    Effect.gen(function* () {
      const ran = []
      let attempts = 0
      const graph = chat()
        .addNode("check", () => Effect.void)
        .addNode("pay", () => (status === "failed" && attempts++ === 0 ? Effect.fail("down") : counting(ran, "pay")()))
        .addEdge(START, "check")
        .addEdge("check", "pay")
        .compile()
      const { post, run, say, threads } = yield* connect(graph, { layer })
      const { last } = yield* say("Pay")
      assert.deepEqual([(yield* run()).last, (yield* threads.state("t")).status, ran], [last, status, []])
      const forwardedProps = { continue: true }
      assert.deepEqual([(yield* run({ forwardedProps })).last.type, ran], ["RUN_FINISHED", ["pay"]])
      assert.equal((yield* post({ forwardedProps })).status, 409)
    })
  )

it.live("a look at a thread that waits needs only the right to read it, and leaves it as it was", () =>
  Effect.gen(function* () {
    const asked = []
    const allows = ({ operation }) => Effect.sync(() => asked.push(operation) > 0)
    const graph = chat()
      .addNode("nap", () => Task.sleep("1 day"))
      .addNode("listen", () => Effect.asVoid(Task.receive(Task.signal("paid", Schema.String))))
      .addEdge(START, "nap")
      .addEdge(START, "listen")
      .compile()
    const { say, tab, threads } = yield* connect(graph, { allows })
    yield* say("Wait")
    const before = yield* threads.state("t")
    asked.length = 0
    const { run, shown } = tab()
    yield* run()
    assert.deepEqual([shown(), asked, yield* threads.state("t")], [["user: Wait"], ["state"], before])
  })
)

it.live("a pause shows neither a hidden history nor a Send's payload", () =>
  scenario(
    () => ({ text: "Refunding.", toolCalls: [call("refund", 9)] }),
    function* () {
      const agent = Agent.make({ toolkit, approval: { refund: true } })
      const sending = chat()
        .addSubgraph("inner", agent)
        .addConditionalEdges(START, () => [Send.make("inner", { messages: "SECRET" })], ["inner"])
        .compile()
      for (const [graph, expected] of [
        [within(within(agent, { output: Schema.Struct({}) })), []],
        [sending, ["assistant: Refunding."]]
      ]) {
        const { say, tab } = yield* connect(graph)
        yield* say("Hi")
        const { run, shown } = tab()
        yield* run()
        assert.deepEqual(shown(), ["user: Hi", ...expected])
      }
    }
  )
)
