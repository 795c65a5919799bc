import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Schema } from "effect"
import { Agent, Checkpoint, Messages, START, State, StateGraph, ToolNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { Boom, call, calls, question, results, scenario, threadsOf, tool, toolkit } from "./fixtures.ts"

const careful = Agent.make({ toolkit, approval: { refund: true } })
const approve = { decision: "approve" }

it.effect("one rejected, one approved and one that needs no approval", () =>
  scenario([calls(call("refund", 1), call("refund", 2), call("look", 3)), "done", "again"], function* (ran) {
    const threads = yield* threadsOf(careful)
    const { questions } = yield* threads.start("t", question)
    assert.isTrue(questions.every((asked) => Schema.is(ToolNode.ApprovalRequest)(asked.question)))
    assert.deepEqual(
      questions.map((asked) => asked.question.params.n),
      [1, 2]
    )
    assert.equal(
      (yield* threads.answer("t", { [questions[0].id]: { decision: "reject", reason: "too old" } }))._tag,
      "Paused"
    )
    const { output } = yield* threads.answer("t", { [questions[1].id]: approve })
    assert.match(results(output)[0], /not run.*too old/)
    yield* threads.start("t", question)
    assert.deepEqual(ran, ["look 3", "refund 2"])
  })
)

it.effect("runs an edited call, shows the edit in the history, and refuses one that does not fit the tool", () =>
  scenario([calls(call("refund", 900)), "done"], function* (ran) {
    const { checkpoint, questions } = yield* careful.run(question)
    const edit = (n) =>
      careful.invoke(checkpoint, { answers: { [questions[0].id]: { decision: "edit", params: { n } } } })
    assert.equal((yield* Effect.flip(edit("ten")))._tag, "InvalidAnswerError")
    const { messages } = yield* edit(10)
    assert.deepEqual([ran, messages[1].content[0].params, messages.length], [["refund 10"], { n: 10 }, 4])
  })
)

it.effect("keeps a rejection when the rule would no longer ask", () =>
  scenario([calls(call("refund", 1)), "done"], function* (ran) {
    let asked = 0
    const agent = Agent.make({ toolkit, approval: { refund: () => asked++ === 0 } })
    const { checkpoint, questions } = yield* agent.run(question)
    yield* agent.invoke(checkpoint, { answers: { [questions[0].id]: { decision: "reject" } } })
    assert.deepEqual(ran, [])
  })
)

it.effect("of two approvals at once, one refunds and the other is a conflict", () =>
  scenario(
    [calls(call("refund", 5)), "done"],
    function* (ran) {
      const [one, other] = [yield* threadsOf(careful), yield* threadsOf(careful)]
      const { questions } = yield* one.start("t", question)
      const ends = yield* Effect.forEach(
        [one, other],
        (threads) => Effect.result(threads.answer("t", { [questions[0].id]: approve })),
        { concurrency: 2 }
      )
      assert.deepEqual(
        [ends.map((end) => String((end.success ?? end.failure)._tag)).sort(), ran],
        [["Done", "ThreadConflictError"], ["refund 5"]]
      )
    },
    { refund: () => Effect.as(Effect.replicateEffect(Effect.yieldNow, 20), "paid") }
  )
)

it.effect("an old approval does not pass a new call, even with the same call id", () =>
  scenario(
    [5, 5000].map((n) => calls({ ...call("refund", n), id: "same" })),
    function* (ran) {
      const threads = yield* threadsOf(careful)
      const answers = { [(yield* threads.start("t", question)).questions[0].id]: approve }
      yield* threads.answer("t", answers)
      assert.equal((yield* Effect.flip(threads.answer("t", answers)))._tag, "InvalidAnswerError")
      const { questions, status } = yield* threads.state("t")
      assert.deepEqual([status, questions[0].question.params, ran], ["paused", { n: 5000 }, ["refund 5"]])
    }
  )
)

it.effect("a new message is refused, or on request closes the call as declined", () =>
  scenario([calls(call("refund", 5)), "as you wish"], function* (ran) {
    const threads = yield* threadsOf(careful)
    const { questions } = yield* threads.start("t", question)
    assert.equal((yield* Effect.flip(threads.start("t", { messages: "wait" }))).reason, "pending-work")
    assert.deepEqual((yield* threads.state("t")).questions, questions)
    const { output } = yield* threads.start("t", { messages: "never mind" }, { abandon: true })
    assert.match(results(output)[0], /not run.*declined/)
    assert.deepEqual([Messages.answer(output.messages), ran], ["as you wish", []])
  })
)

it("a rule that names no tool fails the build", () => {
  assert.throws(() => Agent.make({ toolkit, approval: { refnud: true } }), /"refnud" names no tool/)
})

const hangsOnce = (started, keys) => () =>
  ToolNode.Call.use(({ idempotencyKey }) =>
    keys.push(idempotencyKey) === 1
      ? Effect.andThen(Deferred.succeed(started, 0), Effect.never)
      : Effect.succeed("paid")
  )

for (const safe of [false, true]) {
  it.effect(
    `a cancelled refund ${safe ? "that is safe to repeat reruns with the same key" : "has an unknown outcome"}`,
    () => {
      const [started, keys] = [Deferred.makeUnsafe(), []]
      const agent = Agent.make({ toolkit: Toolkit.make(tool("refund").annotate(Tool.Idempotent, safe)) })
      return scenario(
        [calls(call("refund", 5)), "done"],
        function* () {
          const threads = yield* threadsOf(agent)
          yield* threads.submit("t", { input: question })
          yield* Deferred.await(started)
          assert.equal((yield* threads.cancel("t")).status, "stopped")
          const outcome = yield* (yield* threadsOf(agent)).continue("t")
          if (safe) assert.deepEqual([outcome._tag, keys], ["Done", [keys[0], keys[0]]])
          else
            assert.deepEqual(
              [outcome.questions[0].kind, keys],
              ["unknown-outcome", [outcome.questions[0].question.idempotencyKey]]
            )
        },
        { refund: hangsOnce(started, keys) }
      )
    }
  )
}

const ENDINGS = {
  cancel: { refund: (started) => Effect.andThen(Deferred.succeed(started, 0), Effect.never), says: /unknown/ },
  failure: { refund: () => Effect.fail(new Boom()), says: /started, but failed/ },
  limit: { refund: () => Effect.die("must not run"), budget: { toolCalls: 1 }, says: /not run/ }
}

for (const [ending, { budget, refund, says }] of Object.entries(ENDINGS)) {
  it.effect(`after a ${ending} with one of two calls done, the next turn works and is truthful`, () => {
    const started = Deferred.makeUnsafe()
    return scenario(
      [calls(call("look", 1), call("refund", 2)), "next"],
      function* () {
        const threads = yield* threadsOf(Agent.make({ toolkit, concurrency: 1 }), { budget })
        const turn = yield* Effect.forkChild(Effect.flip(threads.start("t", question)))
        if (ending === "cancel") yield* Effect.andThen(Deferred.await(started), threads.cancel("t"))
        yield* Fiber.join(turn)
        const { output } = yield* threads.start("t", { messages: "and now?" }, { abandon: true })
        assert.deepEqual([results(output)[0], Messages.answer(output.messages)], [1, "next"])
        assert.match(results(output)[1], says)
      },
      { refund: () => refund(started) }
    )
  })
}

it.effect("mends a history that is fed to a new run without its results", () =>
  scenario([calls(call("look", 1)), "next"], function* (ran) {
    const agent = Agent.make({ toolkit })
    const { state } = yield* Effect.flip(agent.invoke(question, { recursionLimit: 1 }))
    const output = yield* agent.invoke({ messages: [...state.messages, Messages.user("and now?")] })
    assert.deepEqual(
      [output.messages.map(({ role }) => role), ran],
      [["user", "assistant", "tool", "user", "assistant"], []]
    )
    assert.match(results(output)[0], /unknown/)
    assert.lengthOf(yield* TestModel.prompts, 2)
  })
)

it.effect("reports an approved call's failure while its siblings still wait", () =>
  scenario(
    [calls(call("refund", 1), call("refund", 2))],
    function* (ran) {
      const threads = yield* threadsOf(careful)
      const { questions } = yield* threads.start("t", question)
      assert.equal((yield* Effect.flip(threads.answer("t", { [questions[0].id]: approve })))._tag, "Boom")
      assert.deepEqual(ran, ["refund 1"])
    },
    { refund: () => Effect.andThen(Effect.yieldNow, Effect.fail(new Boom())) }
  )
)

it.effect("starts no call after one has failed", () =>
  scenario(
    [calls(call("look", 1), call("refund", 2), call("look", 3))],
    function* (ran) {
      yield* Effect.flip(Agent.make({ toolkit, concurrency: 1 }).invoke(question))
      assert.deepEqual(ran, ["look 1", "refund 2"])
    },
    { refund: () => Effect.fail(new Boom()) }
  )
)

it.effect("refuses an approval that carries arguments", () =>
  scenario([calls(call("refund", 900))], function* (ran) {
    const { checkpoint, questions } = yield* careful.run(question)
    const answers = { [questions[0].id]: { ...approve, params: { n: 1 } } }
    assert.deepEqual([(yield* Effect.flip(careful.run(checkpoint, { answers })))._tag, ran], ["InvalidAnswerError", []])
  })
)

it.effect("shows an edit in the history, however a call of unknown outcome is closed", () =>
  scenario(
    [calls(call("refund", 900)), "done", "done"],
    function* () {
      const first = yield* careful.run(question)
      const answers = { [first.questions[0].id]: { decision: "edit", params: { n: 10 } } }
      const died = yield* Effect.flip(Effect.sandbox(careful.run(first.checkpoint, { answers })))
      const { checkpoint, questions } = yield* careful.run(Checkpoint.fromCause(died).value)
      const found = { [questions[0].id]: { result: { isFailure: false, result: "paid" } } }
      for (const ended of [
        careful.invoke(checkpoint, { answers: found }),
        careful.invoke(question, { after: checkpoint })
      ])
        assert.deepEqual((yield* ended).messages[1].content[0].params, { n: 10 })
    },
    { refund: () => Effect.die("lost") }
  )
)

it.effect("an agent that is a subgraph keeps its finished calls when the user writes again", () =>
  scenario([calls(call("look", 1)), calls(call("look", 2), call("refund", 3)), "done"], function* () {
    const around = (inner) =>
      StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("inner", inner)
        .addEdge(START, "inner")
        .compile()
    const threads = yield* threadsOf(around(around(careful)))
    yield* threads.start("t", question)
    const { output } = yield* threads.start("t", { messages: "never mind" }, { abandon: true })
    assert.equal(output.messages.map(({ role }) => role).join(" "), "user assistant tool assistant tool user assistant")
    assert.match(results(output).join(" "), /^1 2 The call was not run/)
  })
)
