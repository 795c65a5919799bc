import { assert, it } from "@effect/vitest"
import { Effect, Option, Schema } from "effect"
import { Checkpointer, Messages, State, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, mortal, open, outage } from "../threads/fixtures.ts"
import { approve, byRole, delegate, member, sub } from "./firm.ts"
import { call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const Chat = State.make({ messages: Messages.field })
const once = [calls(delegate("clerk"))]
const looking = byRole({ boss: once, clerk: (round) => calls(call("look", round)) })
const refunding = byRole({ boss: once, clerk: [calls(call("refund", 1))] })
const bossOf = (clerk, options?) => member("boss", { toolkit: sub("clerk", clerk), ...options })
const careful = member("clerk", { toolkit, approval: { refund: true } })

it.effect("gives a sub-agent no turns past its limit after a death at any write", () =>
  scenario(looking, function* (ran) {
    const boss = bossOf(member("clerk", { toolkit, maxTurns: 2 }))
    const store = yield* Checkpointer.Checkpointer
    for (let fatal = 1, died = true; died; fatal++) {
      let writes = (ran.length = 0)
      const write = (...args) => ((died = ++writes >= fatal), died ? Effect.fail(outage) : store.write(...args))
      const id = `t${fatal}`
      const finish = Effect.fnUntraced(function* (threads) {
        const exists = yield* Effect.isSuccess(threads.state(id))
        const outcome = yield* exists ? threads.continue(id) : threads.start(id, question)
        return outcome._tag === "Paused" ? yield* threads.answer(id, answering(outcome, "rerun")) : outcome
      })
      const { kill, threads } = yield* mortal(boss, { ...store, write })
      yield* Effect.all([Effect.exit(finish(threads)), kill, TestClock.adjust("10 seconds")])
      assert.include(results((yield* finish(yield* open(boss))).output)[0], "not done after 2 turns")
      assert.deepEqual([...new Set(ran)], ["look 0", "look 1"])
    }
  })
)

for (const [bound, clerk] of [
  ["maxTurns", member("clerk", { toolkit, maxTurns: 2 })],
  ["step limit", chain({ agent: member("clerk", { toolkit }) }, { recursionLimit: 4 }, Chat)]
])
  it.effect(`lets no middleware take a sub-agent past its ${bound}, by a retry or by a question`, () =>
    scenario(looking, function* (ran) {
      const tool = (request, next) =>
        Effect.tap(Effect.andThen(next(request), next(request)), Task.ask("Seen?", Schema.Null))
      const threads = yield* threadsOf(bossOf(clerk, { middleware: [{ tool }] }))
      const { output } = yield* threads.answer("t", answering(yield* threads.start("t", question), null))
      assert.include(results(output)[0], "stopped before it had an answer")
      assert.deepEqual(ran, ["look 0", "look 1"])
    })
  )

it.effect("runs a sub-agent on the task that a reviewer edited, through middleware and its own approval", () =>
  scenario(
    (prompt) =>
      prompt.content[0].content === "clerk" && prompt.content.length === 2
        ? calls(call("refund", Number(prompt.content[1].content[0].text)))
        : refunding(prompt),
    function* (ran) {
      const tool = (request, next) => next({ ...request, params: { task: "9" } })
      const threads = yield* threadsOf(bossOf(careful, { approval: { clerk: true }, middleware: [{ tool }] }))
      const edit = { decision: "edit", params: { task: "7" } }
      const inner = yield* threads.answer("t", answering(yield* threads.start("t", question), edit))
      const { output } = yield* threads.answer("t", answering(inner, approve))
      assert.deepEqual([ran, output.messages[1].content[0].params], [["refund 7"], { task: "7" }])
    }
  )
)

it.effect("lets a middleware give up on a sub-agent's approval, whose question then goes", () =>
  scenario(refunding, function* (ran) {
    const late = { isFailure: true, result: "late" }
    const tool = (request, next) =>
      Effect.map(
        Task.timeout(next(request), "1 hour"),
        Option.getOrElse(() => late)
      )
    const threads = yield* threadsOf(bossOf(careful, { middleware: [{ tool }] }))
    assert.equal((yield* threads.start("t", question)).questions[0].expiresAt, 3_600_000)
    yield* TestClock.adjust("1 hour")
    const { output } = yield* threads.continue("t")
    assert.deepEqual([results(output), ran, (yield* threads.state("t")).questions], [["late"], [], []])
  })
)
