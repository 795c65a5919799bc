import { assert, describe, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Checkpointer, Messages, State, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { sandbox } from "../control/sandbox-fixtures.ts"
import { stores } from "../support/stores.ts"
import { answering, chain, mortal, open, outage, passing } from "../threads/fixtures.ts"
import { approve, byRole, delegate, firm, member, sub } from "./firm.ts"
import { Boom, call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const looking = byRole({ boss: [calls(delegate("clerk"))], clerk: (round) => calls(call("look", round)) })
const lookingOnce = byRole({ boss: [calls(delegate("clerk"))], clerk: [calls(call("look", 1))] })
const bossOf = (clerk, options?) => member("boss", { toolkit: sub("clerk", clerk, options) })
const clerk = member("clerk", { toolkit })
const spentAt = (snapshot, unit) => snapshot.spentByPath.map(({ path, spent }) => [path.join("/"), spent[unit]])

for (const { layer, name, skip } of stores) {
  describe.skipIf(skip)(name, () => {
    it.live("brings an approval three levels down to a person, and goes on after a restart", () =>
      scenario(firm.script, function* (ran) {
        const restarted = threadsOf(firm.agent, { budget: {} })
        const work = Effect.gen(function* () {
          const paused = yield* (yield* restarted).start("t", question)
          assert.deepEqual(paused.questions[0].path, ["tools", "manager", "tools", "lead", "tools", "clerk"])
          assert.deepInclude(paused.questions[0].question, { tool: "refund", params: { n: 2 } })
          const edit = answering(paused, { decision: "edit", params: { n: 1 } })
          const { output } = yield* (yield* restarted).answer("t", edit)
          assert.deepEqual(
            [Messages.answer(output.messages), ran],
            ["boss: manager: lead: clerk: 1 1", ["look 1", "refund 1"]]
          )
          // No call was paid for twice, although three of them started again.
          assert.include((yield* (yield* restarted).state("t")).spent, { modelCalls: 8, toolCalls: 5 })
        })
        yield* Effect.provide(work, layer, { local: true })
      })
    )
  })
}

it.effect("repeats no finished call after a death at any write, and doubts only the call that was running", () =>
  scenario(firm.script, function* (ran) {
    const store = yield* Checkpointer.Checkpointer
    const doubted = new Set()
    for (let fatal = 1, died = true; died; fatal++) {
      let writes = (ran.length = 0)
      died = false
      const write = (...args) => ((died = ++writes >= fatal), died ? Effect.fail(outage) : store.write(...args))
      const id = `t${fatal}`
      const finish = Effect.fnUntraced(function* (threads) {
        const exists = yield* Effect.isSuccess(threads.state(id))
        let outcome = yield* exists ? threads.continue(id) : threads.start(id, question, { concurrency: 1 })
        while (outcome._tag === "Paused") {
          const [{ kind, path }] = outcome.questions
          if (kind !== "ask") doubted.add(path.at(-1))
          const known = ran.length === 0 ? "rerun" : { result: { isFailure: false, result: ran.length } }
          outcome = yield* threads.answer(id, answering(outcome, kind === "ask" ? approve : known))
        }
        return Messages.answer(outcome.output.messages)
      })
      const { kill, threads } = yield* mortal(firm.agent, { ...store, write })
      yield* Effect.all([Effect.exit(finish(threads)), kill, TestClock.adjust("10 seconds")])
      assert.deepEqual(
        [yield* finish(yield* open(firm.agent)), ran],
        ["boss: manager: lead: clerk: 1 2", ["look 1", "refund 2"]]
      )
    }
    assert.deepEqual([...doubted], ["clerk"])
  })
)

it.effect("streams a sub-agent's events under its name, and keeps two calls of it apart", () =>
  scenario(
    byRole({ boss: [calls(delegate("clerk"), delegate("clerk"))], clerk: [calls(call("look", 1))] }),
    function* (ran) {
      const events = yield* Stream.runCollect(bossOf(clerk).stream(question))
      const ended = events.filter(({ value }) => value?._tag === "ToolResult")
      assert.sameMembers(
        ended.map(({ path, value }) => [...path, value.name].join("/")),
        ["tools/clerk/look", "tools/clerk/look", "clerk", "clerk"]
      )
      assert.deepEqual([new Set(ended.map(({ taskId }) => taskId)).size, ran.length], [3, 2])
    }
  )
)

it.effect("gives the calling model a typed answer as JSON, also from a graph of one's own", () =>
  scenario(
    byRole({
      boss: [calls(delegate("clerk"))],
      clerk: [calls({ name: "final_answer", params: { answer: { at: "1970-01-01T00:00:00.000Z" } } })]
    }),
    function* () {
      const answer = Schema.Struct({ at: Schema.Date })
      const state = State.make({ messages: Messages.field, answer: Schema.optionalKey(answer) })
      const own = chain({ a: () => Effect.succeed({ answer: { at: new Date(0) } }) }, {}, state)
      for (const typed of [member("clerk", { answer }), own])
        assert.deepEqual(results(yield* bossOf(typed).invoke(question)), [{ at: "1970-01-01T00:00:00.000Z" }])
      const silent = chain({ a: () => Effect.void }, {}, state)
      assert.deepEqual(results(yield* bossOf(silent).invoke(question)), ["The agent ended without an answer"])
    }
  )
)

it.effect("tells the calling model of a sub-agent that reached a bound, and still shows what it spent", () =>
  scenario(looking, function* () {
    const threads = yield* threadsOf(bossOf(member("clerk", { toolkit, maxTurns: 3 })), { budget: {} })
    const { output } = yield* threads.start("t", question)
    assert.match(results(output)[0], /stopped before it had an answer.*not done after 3 turns/)
    assert.deepEqual(spentAt(yield* threads.state("t"), "modelCalls"), [
      ["", 2],
      ["tools/clerk", 3]
    ])
  })
)

it.effect("fails the run with a sub-agent's other errors, and goes on inside it", () =>
  scenario(
    byRole({ boss: [calls(delegate("clerk"))], clerk: [calls(call("look", 1)), calls(call("refund", 2))] }),
    function* (ran) {
      const threads = yield* threadsOf(bossOf(clerk))
      assert.instanceOf(yield* Effect.flip(threads.start("t", question)), Boom)
      assert.deepEqual((yield* threads.state("t")).error.task.path, ["tools", "clerk"])
      assert.deepEqual(results((yield* threads.continue("t")).output), ["clerk: 2"])
      assert.deepEqual(ran, ["look 1", "refund 2", "refund 2"])
    },
    { refund: (_, ran) => (ran.length === 2 ? Effect.fail(new Boom()) : undefined) }
  )
)

it.effect("keeps what a sub-agent has spent of its own budget across pauses, without a store", () =>
  scenario(looking, function* (ran) {
    const boss = bossOf(member("clerk", { toolkit, approval: { look: true } }), { budget: { modelCalls: 3 } })
    let outcome = yield* boss.run(question)
    while (outcome._tag === "Paused")
      outcome = yield* boss.run(outcome.checkpoint, { answers: answering(outcome, approve) })
    assert.include(results(outcome.output)[0], "The budget of 3 modelCalls cannot cover 1 more")
    assert.lengthOf(ran, 3)
  })
)

it.effect("counts a call that a crash cut short against the sub-agent's own budget, also under a migration", () =>
  scenario(
    (prompt, index) => (index === 2 ? Effect.never : looking(prompt)),
    function* (ran) {
      const boss = bossOf(clerk, { budget: { modelCalls: 3 } })
      const { kill, threads } = yield* mortal(boss, yield* Checkpointer.Checkpointer, { budget: {} })
      yield* threads.submit("t", { input: question })
      yield* Effect.all([TestClock.adjust(1), kill, TestClock.adjust("10 seconds")])
      const restarted = yield* open(boss, { budget: {}, migrations: [{ results: { tools: (result) => result } }] })
      assert.include(results((yield* restarted.continue("t")).output)[0], "The budget of 3 modelCalls")
      assert.deepEqual(ran, ["look 0", "look 1"])
      assert.deepEqual(spentAt(yield* restarted.state("t"), "modelCalls"), [
        ["", 2],
        ["tools/clerk", 3]
      ])
    }
  )
)

it.effect("stops the run when the thread's budget is spent inside a sub-agent, and goes on there with more", () =>
  scenario(lookingOnce, function* (ran) {
    const threads = yield* threadsOf(bossOf(clerk, { budget: { modelCalls: 2 } }), { budget: { modelCalls: 2 } })
    assert.equal((yield* Effect.flip(threads.start("t", question)))._tag, "BudgetExceededError")
    const { output } = yield* threads.continue("t", { budget: { modelCalls: 4 } })
    assert.deepEqual([results(output), ran], [["clerk: 1"], ["look 1"]])
  })
)

it.effect("gives each inner tool the sandbox's timeout, and the sub-agent only its grant and size limit", () =>
  scenario(
    byRole({
      boss: [calls(delegate("clerk"))],
      clerk: [calls(call("look", 40)), calls(call("look", 41)), calls(call("look", 70))]
    }),
    function* () {
      const under = (policy) =>
        bossOf(clerk)
          .invoke(question)
          .pipe(
            Effect.provide(sandbox(policy)),
            Effect.map((output) => results(output)[0]),
            (run) => passing("1 hour", run)
          )
      assert.match(yield* under({ tools: ["*"] }), /^clerk: The tool "look" was stopped after 60000 ms/)
      assert.match(yield* under({ tools: ["look"] }), /"clerk"/)
      assert.match(yield* under({ tools: ["*"], limits: { maxResultBytes: 20 } }), /"clerk" ran, but its result/)
    },
    { look: ({ n }) => Effect.delay(Effect.succeed(n), `${n} seconds`) }
  )
)

it.effect("bounds the depth of an agent that is its own sub-agent", () =>
  scenario(byRole({ boss: [calls(delegate("clerk"))] }), function* () {
    const again = ({ messages }) => Effect.asVoid(Task.call("boss", boss, { messages }))
    const boss = bossOf(chain({ again }, {}, State.make({ messages: Messages.field })))
    assert.include(yield* Effect.flip(boss.invoke(question)), { _tag: "CallDepthError", limit: 32 })
  })
)

it.effect("answers an abandoned sub-agent's call, and asks nobody about it again", () =>
  scenario(firm.script, function* (ran) {
    const threads = yield* threadsOf(firm.agent)
    yield* threads.start("t", question)
    const { output } = yield* threads.start("t", { messages: "Never mind." }, { abandon: true })
    assert.match(results(output)[0], /started, but failed or was left waiting/)
    assert.deepEqual(ran, ["look 1"])
  })
)

it("refuses a name that providers would, and a bad budget", () => {
  assert.throws(() => sub("the clerk", clerk), /"the clerk" must be 1 to 64/)
  assert.throws(() => sub("clerk", clerk, { budget: { tokens: -1 } }), /must be finite and not negative/)
})
