import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Schedule, Schema, Stream } from "effect"
import {
  Agent,
  Checkpoint,
  END,
  Messages,
  ModelNode,
  START,
  State,
  StateGraph,
  Task,
  ToolNode
} from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt, Tool, Toolkit } from "effect/ai"

class Boom extends Schema.TaggedError()("Boom", {}) {}

const work = (options) =>
  Tool.make("work", { parameters: Schema.Struct({ n: Schema.Int }), success: Schema.Int, failure: Boom, ...options })
const calls = (...numbers) => ({ toolCalls: numbers.map((n) => ({ name: "work", params: { n }, id: "1" })) })
const results = (state) => state.messages[2].content.map((part) => part.result)
const question = { messages: "q" }
const echo = ({ n }) => Effect.succeed(n)

const scenario = (script, handler, body, tool = work()) => {
  const toolkit = Toolkit.make(tool)
  return Effect.gen(() => body(Agent.make({ toolkit, system: "Be brief", retry: Schedule.recurs(0) }), toolkit)).pipe(
    // Not strict, because these scripts repeat call ids as some models do.
    Effect.provide([TestModel.layer(script), toolkit.toLayer({ work: handler })])
  )
}

it.effect("calls a tool and answers, with the system prompt sent and not stored", () =>
  scenario([calls(7), "seven"], echo, function* (agent) {
    const { messages } = yield* agent.invoke(question)
    const roles = (list) => list.map((message) => message.role)
    assert.deepEqual(roles(messages), ["user", "assistant", "tool", "assistant"])
    assert.equal(Messages.answer(messages), "seven")
    assert.isUndefined(Messages.answer(messages.slice(0, 2)))
    assert.deepEqual(roles((yield* TestModel.prompts)[1].content), ["system", "user", "assistant", "tool"])
  })
)

it.effect("needs no toolkit", () =>
  Effect.gen(function* () {
    assert.equal(Messages.answer((yield* Agent.make().invoke(question)).messages), "hello")
  }).pipe(Effect.provide(TestModel.layer(["hello"], { strict: true })))
)

it.effect("gives equal states when invoked, streamed and continued", () =>
  scenario(
    ({ content }) => (content.length < 7 ? calls(1, content.length) : "done"),
    echo,
    function* (agent) {
      const whole = yield* agent.invoke(question)
      assert.deepEqual((yield* Stream.runCollect(agent.stream(question))).at(-1).output, whole)
      const stopped = yield* Effect.flip(agent.invoke(question, { recursionLimit: 3 }))
      assert.deepEqual(yield* agent.invoke(stopped.checkpoint), whole)
    }
  )
)

it.effect("runs calls in parallel and stores results in call order, though their ids are equal", () => {
  const second = Deferred.makeUnsafe()
  const handler = ({ n }) => Effect.as(n === 1 ? Deferred.await(second) : Deferred.succeed(second, 0), n)
  return scenario([calls(1, 2), "done"], handler, function* (agent) {
    assert.deepEqual(results(yield* agent.invoke(question)), [1, 2])
  })
})

it.effect("does not repeat a finished call after its sibling paused", () => {
  let runs = 0
  const handler = ({ n }) => (n === 1 ? Task.ask("How many?", Schema.Int) : Effect.sync(() => ++runs))
  return scenario([calls(1, 2), "done"], handler, function* (agent) {
    const { checkpoint, questions } = yield* agent.run(question)
    const state = yield* agent.invoke(checkpoint, { answers: { [questions[0].id]: 9 } })
    assert.deepEqual([results(state), runs], [[9, 1], 1])
  })
})

it.live("fails with a handler's error, and goes on without repeating its finished sibling", () => {
  const ran = []
  const handler = ({ n }) =>
    ran.push(n) === 2 ? Effect.andThen(Effect.sleep(20), Effect.fail(new Boom())) : Effect.succeed(n)
  return scenario([calls(1, 2), "done"], handler, function* (agent) {
    const state = yield* agent.invoke(question).pipe(Checkpoint.catchTag(agent, "Boom", (_, at) => agent.invoke(at)))
    assert.deepEqual(
      [results(state), ran],
      [
        [1, 2],
        [1, 2, 2]
      ]
    )
  })
})

it.effect("streams what a handler emits", () =>
  scenario(
    [calls(3), "done"],
    ({ n }) => Effect.as(Task.emit("half"), n),
    function* (agent) {
      const emitted = (yield* Stream.runCollect(agent.stream(question))).filter(
        (event) => event._tag === "Emitted" && !Schema.is(Agent.Event)(event.value)
      )
      assert.deepEqual(
        emitted.map(({ node, value }) => [node, value]),
        [["tools", "half"]]
      )
    }
  )
)

it.effect("tells the model of an unknown tool, bad arguments and a returned failure", () =>
  scenario(
    [{ toolCalls: [{ name: "constructor" }, ...calls("x", 1).toolCalls] }, "sorry"],
    () => Effect.fail(new Boom()),
    function* (agent) {
      const state = yield* agent.invoke(question)
      assert.deepEqual(
        state.messages[2].content.map((part) => part.isFailure),
        [true, true, true]
      )
      assert.include(results(state)[0], 'no tool "constructor"')
      assert.include(JSON.stringify(results(state)[1]), "Invalid parameters")
      assert.deepEqual(results(state)[2], { _tag: "Boom" })
    },
    work({ failureMode: "return" })
  )
)

it.effect("tells the model of bad arguments to a tool whose failures end the run", () =>
  scenario([calls("x"), "sorry"], echo, function* (agent) {
    assert.include(results(yield* agent.invoke(question))[0], "Invalid parameters")
  })
)

for (const [needsApproval, allowed] of [
  [true, []],
  [({ n }) => Effect.succeed(n > 1), [1]]
]) {
  it.effect(`does not run a call that needs approval by a ${typeof needsApproval}`, () => {
    const ran = []
    return scenario(
      [calls(1, 2), "done"],
      ({ n }) => Effect.sync(() => ran.push(n)),
      function* (agent) {
        assert.lengthOf((yield* agent.run(question)).questions, 2 - allowed.length)
        assert.deepEqual(ran, allowed)
      },
      work({ needsApproval })
    )
  })
}

it.effect("does not run a call that the input marks as approved", () => {
  let runs = 0
  return scenario(
    ["done"],
    () => Effect.sync(() => ++runs),
    function* (agent) {
      const { content } = Prompt.make([
        {
          role: "assistant",
          content: [
            { type: "tool-call", id: "c", name: "work", params: { n: 1 } },
            { type: "tool-approval-request", approvalId: "a", toolCallId: "c" }
          ]
        },
        { role: "tool", content: [{ type: "tool-approval-response", approvalId: "a", approved: true }] }
      ])
      const { messages } = yield* agent.invoke({ messages: content })
      assert.include(messages[2].content[0].result, "unknown")
      assert.equal(runs, 0)
    },
    work({ needsApproval: true })
  )
})

for (const [reason, reply] of [
  ["length", { ...calls(1), finishReason: "length" }],
  ["unknown", { text: "It is", finishReason: "unknown" }],
  ["empty", ""]
] as const) {
  it.effect(`fails on a reply that is incomplete: ${reason}`, () =>
    scenario(
      [reply],
      () => Effect.die("must not run"),
      function* (agent) {
        const error = yield* Effect.flip(agent.invoke(question))
        assert.deepEqual([error._tag, error.reason], ["IncompleteReplyError", reason])
      }
    )
  )
}

/** Aborts a run during its tool's first start. That start's promise resolves late, when its signal fires. */
const cancelled = (tool, then) => {
  const log = []
  const started = Deferred.makeUnsafe()
  const slow = Effect.promise(
    (signal) =>
      new Promise((resolve) => {
        signal.addEventListener("abort", () => (log.push("signal"), resolve(-1)))
        setTimeout(() => Deferred.doneUnsafe(started, Effect.void))
      })
  ).pipe(
    Effect.ensuring(
      Effect.andThen(
        Effect.sleep(10),
        Effect.sync(() => log.push("cleanup"))
      )
    )
  )
  return scenario(
    [calls(1), "done"],
    ({ n }) => (log.push("start") === 1 ? slow : Effect.succeed(n)),
    function* (agent) {
      const controller = new AbortController()
      const fiber = yield* Effect.forkChild(Effect.flip(agent.invoke(question, { signal: controller.signal })))
      yield* Deferred.await(started)
      controller.abort()
      yield* then(agent, yield* Fiber.join(fiber), log)
    },
    tool
  )
}

it.live("interrupts a slow tool on cancel, waits for its cleanup and drops its late result", () =>
  cancelled(work(), function* (_, error, log) {
    assert.deepEqual(log, ["start", "signal", "cleanup"])
    assert.deepEqual([error._tag, error.state.messages.length, error.next], ["RunAbortedError", 2, ["tools"]])
    assert.lengthOf(yield* TestModel.prompts, 1)
  })
)

it.live("pauses on an interrupted call when continued", () =>
  cancelled(work(), function* (agent, error, log) {
    const { checkpoint, questions } = yield* agent.run(error.checkpoint)
    assert.equal(questions[0].kind, "unknown-outcome")
    const answers = { [questions[0].id]: { result: { isFailure: false, result: 5 } } }
    assert.deepEqual(results(yield* agent.invoke(checkpoint, { answers })), [5])
    assert.lengthOf(log, 3)
  })
)

for (const [name, annotation] of Object.entries({ Idempotent: Tool.Idempotent, Readonly: Tool.Readonly })) {
  it.live(`reruns an interrupted call of a tool annotated ${name}`, () =>
    cancelled(work().annotate(annotation, true), function* (agent, error) {
      assert.deepEqual(results(yield* agent.invoke(error.checkpoint)), [1])
    })
  )
}

it.effect("works in pieces, in a graph with other fields", () =>
  scenario([calls(1), calls(2), "done"], echo, function* (_, toolkit) {
    const graph = StateGraph.make(
      State.make({ messages: Messages.field, rounds: State.last(Schema.Int, { initial: 0 }) })
    )
      .addNode("model", ModelNode.make({ toolkit }))
      .addNode("tools", ToolNode.make({ toolkit }))
      .addNode("count", (state) => Effect.succeed({ rounds: state.rounds + 1 }))
      .addEdge(START, "model")
      .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
      .addEdge("tools", "count")
      .addEdge("count", "model")
      .compile()
    const state = yield* graph.invoke(question)
    assert.deepEqual([state.rounds, state.messages.length], [2, 6])
  })
)
