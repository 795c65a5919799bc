// What a tool call that pauses is charged.
import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Agent, Budget, Task } from "effect-stategraph"
import { answering } from "../threads/fixtures.ts"
import { Boom, call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const agent = Agent.make({ toolkit })
const ask = Task.ask("How many?", Schema.Int)

it.effect("a call that pauses twice costs one, although another process takes each answer", () =>
  scenario(
    [calls(call("look", 1)), "Done"],
    function* () {
      const restarted = threadsOf(agent, { budget: { toolCalls: 1 } })
      const first = yield* (yield* restarted).start("t", question)
      const second = yield* (yield* restarted).answer("t", answering(first, 2))
      const { output } = yield* (yield* restarted).answer("t", answering(second, 3))
      expect(results(output)).toEqual([5])
      expect((yield* (yield* restarted).state("t")).spent.toolCalls).toBe(1)
    },
    { look: () => Effect.zipWith(ask, ask, (a, b) => a + b) }
  )
)

it.effect("calls that wait side by side cost one each, and not as an estimate", () =>
  scenario(
    [calls(call("look", 1), call("look", 2)), "Done"],
    function* () {
      let outcome = yield* agent.run(question)
      for (const answer of [7, 8])
        outcome = yield* agent.run(outcome.checkpoint, { answers: answering(outcome, answer) })
      expect(results(outcome.output)).toEqual([7, 8])
      expect(yield* Budget.usage("toolCalls")).toMatchObject({ spent: 2, estimated: 0 })
    },
    { look: () => ask }
  ).pipe(Effect.provide(Budget.layer({})))
)

it.effect("a call that fails after its pause is charged again when it is tried again", () =>
  scenario(
    [calls(call("look", 1)), "Done"],
    function* () {
      const threads = yield* threadsOf(agent, { budget: {} })
      const paused = yield* threads.start("t", question)
      expect((yield* Effect.flip(threads.answer("t", answering(paused, 2))))._tag).toBe("Boom")
      expect((yield* threads.state("t")).spent.toolCalls).toBe(1)
      yield* threads.continue("t")
      expect((yield* threads.state("t")).spent.toolCalls).toBe(2)
    },
    { look: (_, ran) => Effect.tap(ask, () => (ran.length === 2 ? Effect.fail(new Boom()) : Effect.void)) }
  )
)
