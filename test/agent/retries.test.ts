import { assert, it } from "@effect/vitest"
import { Effect, ExecutionPlan, Fiber, Layer, Schedule, Schema, Stream } from "effect"
import { Agent, Budget, Messages, ModelNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { AiError } from "effect/ai"
import { TestClock } from "effect/testing"
import { call, calls, modelCalls, question, scenario, toolkit } from "./fixtures.ts"

const never = Schedule.recurs(0)
const refused = (description) =>
  Effect.fail(
    AiError.make({ module: "test", method: "test", reason: new AiError.InvalidRequestError({ description }) })
  )
const standIn = (script) => TestModel.layer(script, { strict: true })

it.effect("waits up to maxRetryAfter, and returns an error that asks for more", () =>
  scenario([TestModel.rateLimited("121 seconds"), TestModel.rateLimited("1 hour"), "Hello"], function* () {
    assert.equal((yield* Effect.flip(Agent.make().invoke(question))).reason._tag, "RateLimitError")
    const patient = yield* Effect.forkChild(Agent.make({ maxRetryAfter: "1 hour" }).invoke(question))
    yield* TestClock.adjust("1 hour")
    assert.equal(Messages.answer((yield* Fiber.join(patient)).messages), "Hello")
    assert.throws(() => Agent.make({ maxRetryAfter: -1 }), /maxRetryAfter is not a positive duration/)
  })
)

it.effect("retries what retryIf accepts, and nothing else", () =>
  scenario(["", TestModel.serverError], function* () {
    const agent = Agent.make({ retry: Schedule.recurs(5), retryIf: (error) => error.reason === "empty" })
    const error = yield* Effect.flip(agent.invoke(question))
    assert.deepEqual([error.reason._tag, yield* modelCalls], ["InternalProviderError", 2])
  })
)

it.effect("falls back for one request, without repeating a tool call, and charges every model", () =>
  scenario([calls(call("look", 1)), { text: "Hel", breaks: "fails" }, "Done"], function* (ran) {
    const fallback = ExecutionPlan.make(
      { provide: standIn([TestModel.serverError]) },
      { provide: standIn([calls(call("look", 2))]) }
    )
    const events = yield* Stream.runCollect(
      Agent.make({ toolkit, stream: true, retry: never, fallback }).stream(question)
    )
    const shown = events.map(({ value }) => value).filter(Schema.is(Agent.Event))
    assert.deepEqual(
      shown.filter(({ _tag }) => !_tag.startsWith("Tool")).map((event) => event.text ?? event._tag),
      ["Hel", "ReplyRestart", "ReplyRestart", "Done"]
    )
    assert.deepEqual([ran, (yield* Budget.usage("modelCalls")).spent], [["look 1", "look 2"], 5])
  }).pipe(Effect.provide(Budget.layer({ modelCalls: 10 })))
)

it.effect("falls back to a larger model only for a prompt that is too long", () =>
  scenario([refused("prompt is too long"), refused("no such model")], function* () {
    const fallback = ExecutionPlan.make({ provide: standIn(["Larger"]), while: ModelNode.isContextOverflow })
    const run = Agent.make({ fallback }).invoke(question)
    assert.equal(Messages.answer((yield* run).messages), "Larger")
    assert.include((yield* Effect.flip(run)).message, "no such model")
  })
)

it.effect("neither retries nor falls back once the budget is spent", () =>
  scenario([], function* () {
    const fallback = ExecutionPlan.make({ provide: Layer.effectDiscard(Effect.die("The plan was started")) })
    const error = yield* Effect.flip(Agent.make({ fallback, retryIf: () => true }).invoke(question))
    assert.equal(error._tag, "BudgetExceededError")
  }).pipe(Effect.provide(Budget.layer({ modelCalls: 0 })))
)
