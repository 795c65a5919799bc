import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Schema } from "effect"
import { Agent, Messages, State, ToolNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { answering, open } from "../threads/fixtures.ts"
import { Boom, call, calls, modelCalls, question, results, scenario, toolkit } from "./fixtures.ts"

class Limit extends Context.Service()("Limit") {}
const Shop = State.make({ cart: State.append(Schema.Int) })
const buying = { look: ({ n }) => Effect.as(ToolNode.write(Shop, { cart: [n] }), n) }

it.effect("the system prompt follows the state and the services, and is not stored", () =>
  scenario(
    [calls(call("look", 1)), "Done."],
    function* () {
      const system = ({ cart }) => Effect.map(Limit, (limit) => `${cart.length} of ${String(limit)}`)
      const { messages } = yield* Effect.provideService(
        Agent.make({ state: Shop, toolkit, system }).invoke(question),
        Limit,
        3
      )
      assert.deepEqual(
        (yield* TestModel.prompts).map(({ content }) => content[0].content),
        ["0 of 3", "1 of 3"]
      )
      assert.equal(messages[0].role, "user")
    },
    buying
  )
)

it.effect("the error of a prompt, an offer or a rule ends the run before anything is done", () =>
  scenario([calls(call("look", 1))], function* (ran) {
    const boom = Effect.fail(new Boom())
    for (const options of [{ system: boom }, { activeTools: boom }, { approval: { look: () => boom } }])
      assert.instanceOf(yield* Effect.flip(Agent.make({ toolkit, ...options }).invoke(question)), Boom)
    assert.deepEqual([ran, yield* modelCalls], [[], 1])
  })
)

it.effect("a tool that is not on offer is not declared, asked about or run, even after a restart", () =>
  scenario(
    [
      calls(call("refund", 1), call("look", 2), call("guess", 0)),
      calls(call("refund", 3)),
      calls({ name: "final_answer", params: { answer: 1 } })
    ],
    function* (ran) {
      const declared = []
      const options = {
        state: Shop,
        toolkit,
        answer: Schema.Int,
        activeTools: ({ cart }) => (cart.length === 0 ? ["look"] : ["refund", "look"]),
        approval: { look: true, refund: ({ n }) => n === 1 }
      }
      const middleware = [
        { model: (request, next) => (declared.push(Object.keys(request.tools).join()), next(request)) }
      ]
      const paused = yield* (yield* open(Agent.make(options))).start("t", question)
      assert.deepEqual(
        paused.questions.map((asked) => asked.question.tool),
        ["look"]
      )
      const threads = yield* open(Agent.make({ ...options, middleware }))
      const { output } = yield* threads.answer("t", answering(paused, { decision: "approve" }))
      assert.deepEqual(ran, ["look 2", "refund 3"])
      assert.deepEqual(results(output).slice(0, 3), [
        'There is no tool "refund". The tools are: look, final_answer',
        2,
        'There is no tool "guess". The tools are: look, final_answer'
      ])
      assert.equal(declared[0], "look,refund,final_answer")
    },
    buying
  )
)

it.effect("an approval rule reads the state and the services", () =>
  scenario(
    [calls(call("look", 1)), calls(call("look", 2))],
    function* (ran) {
      const approval = { look: (_, { state }) => Effect.map(Limit, (limit) => state.cart.length >= limit) }
      const { _tag } = yield* Effect.provideService(
        Agent.make({ state: Shop, toolkit, approval }).run(question),
        Limit,
        1
      )
      assert.deepEqual([_tag, ran], ["Paused", ["look 1"]])
    },
    buying
  )
)

describe("a call that a person was asked about stays subject to the answer", () => {
  const rules = { "no rule": undefined, "a function": () => false }
  for (const before of [true, () => true])
    for (const [name, after] of Object.entries(rules))
      it.effect(`when a ${typeof before} gives way to ${name}`, () =>
        scenario([calls(call("refund", 1), call("refund", 2)), "Done."], function* (ran) {
          const paused = yield* (yield* open(Agent.make({ toolkit, approval: { refund: before } }))).start(
            "t",
            question
          )
          const threads = yield* open(Agent.make({ toolkit, approval: { refund: after } }))
          const still = yield* threads.answer("t", answering(paused, { decision: "reject" }))
          assert.deepEqual([still._tag, ran], ["Paused", []])
          const { output } = yield* threads.answer("t", answering(still, { decision: "edit", params: { n: 5 } }))
          assert.deepEqual([ran, Messages.answer(output.messages)], [["refund 5"], "Done."])
        })
      )
})
