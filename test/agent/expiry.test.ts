import { assert, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Agent, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { TestClock } from "effect/testing"
import { call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const DAY = 86_400_000
const approve = { decision: "approve" }
const agentWith = (approvalTimeout, rule = true) => Agent.make({ toolkit, approval: { refund: rule }, approvalTimeout })

it.effect("runs the call that was approved in time, and tells the model of the one that expired", () =>
  scenario([calls(call("refund", 1), call("refund", 2), call("look", 3)), "done"], function* (ran) {
    const Chats = Thread.define("chats", agentWith("1 day"))
    const services = yield* Layer.build(Layer.provideMerge(Thread.layerScheduler(Chats), Thread.layer(Chats)))
    const threads = yield* Effect.provideContext(Chats, services)
    const [first, second] = (yield* threads.start("t", question)).questions
    assert.deepEqual([first.expiresAt, second.expiresAt], [DAY, DAY])
    yield* TestClock.adjust("23 hours")
    yield* threads.answer("t", { [first.id]: approve })
    yield* TestClock.adjust("1 hour")

    assert.equal((yield* threads.wait("t"))._tag, "Done")
    assert.deepEqual(ran, ["look 3", "refund 1"])
    assert.include(JSON.stringify((yield* TestModel.prompts).at(-1)), "nobody approved it in time")
    assert.equal((yield* Effect.flip(threads.answer("t", { [second.id]: approve })))._tag, "InvalidAnswerError")
  })
)

it.effect("refuses a late approval of a run without a thread, which then goes on without the call", () =>
  scenario([calls(call("refund", 1)), "done"], function* (ran) {
    const agent = agentWith("1 day")
    const { checkpoint, questions } = yield* agent.run(question)
    yield* TestClock.adjust("1 day")
    const late = yield* Effect.flip(agent.invoke(checkpoint, { answers: { [questions[0].id]: approve } }))
    assert.equal(late._tag, "InvalidAnswerError")
    assert.match(results(yield* agent.invoke(checkpoint))[0], /not run.*in time/)
    assert.deepEqual(ran, [])
  })
)

for (const [kind, rule] of Object.entries({ fixed: true, computed: () => true }))
  for (const [change, before, after] of [
    ["added", undefined, "1 hour"],
    ["shortened", "1 day", "1 hour"],
    ["removed", "1 day", undefined]
  ])
    it.effect(`keeps an open approval under a ${kind} rule answerable when the timeout is ${change}`, () =>
      scenario([calls(call("refund", 1)), "done"], function* (ran) {
        const { questions } = yield* (yield* threadsOf(agentWith(before, rule))).start("t", question)
        yield* TestClock.adjust("2 hours")
        const threads = yield* threadsOf(agentWith(after, rule))
        assert.equal((yield* threads.answer("t", { [questions[0].id]: approve }))._tag, "Done")
        assert.deepEqual(ran, ["refund 1"])
      })
    )

it("refuses a timeout that is not a positive, finite duration", () => {
  for (const timeout of [0, -1, Infinity, NaN, "soon"]) assert.throws(() => agentWith(timeout), /approvalTimeout/)
})
