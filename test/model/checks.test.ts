// The checks of `npm run test:model` must be able to fail. Scripted stand-ins play the good and the bad model here.
import { Effect } from "effect"
import { Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import assert from "node:assert/strict"
import { expect, it } from "vitest"
import { answer, questionIn } from "../../examples/release-brief/standIn.ts"
import { approval, handOver, typedAnswer, weather } from "./agents.ts"
import { adaptiveBrief } from "./briefs.ts"
import { problemsIn, table } from "./report.ts"
import { attempt } from "./scenario.ts"

const play = (scenario, script, seed = 1) =>
  Effect.runPromise(Effect.provide(attempt(scenario, seed, seed % 2 === 0), TestModel.layer(script, { strict: true })))

const call = (name, params = {}) => ({ toolCalls: [{ name, params }] })
const questionOf = ({ content }) => Messages.text(content.find(({ role }) => role === "user"))
const resultOf = ({ content }) => (content.at(-1).role === "tool" ? content.at(-1).content[0].result : undefined)

const forecaster = (say) => (prompt) =>
  resultOf(prompt) ? say(resultOf(prompt)) : call("get_weather", { city: questionOf(prompt) })

it.each([1, 2])("counts the weather as correct only with the tool's value (seed %i)", async (seed) => {
  expect((await play(weather, forecaster(String), seed)).ending).toBe("correct")
  expect(
    (
      await play(
        weather,
        forecaster((report) => `1${report}`),
        seed
      )
    ).ending
  ).toBe("wrong")
  expect((await play(weather, ["It is 18°C and sunny."], seed)).ending).toBe("wrong")
})

it("draws the same task from the same seed, and another from another", async () => {
  const [first, again, other] = await Promise.all([1, 1, 3].map((seed) => play(weather, ["No idea."], seed)))
  expect(again).toEqual(first)
  expect(other).not.toEqual(first)
})

it("counts a well-typed answer with an invented number as wrong", async () => {
  const clerk = (offset) => (prompt) => {
    const [item, units] = [questionOf(prompt), resultOf(prompt)]
    return units ? call("final_answer", { answer: { item, units: units + offset } }) : call("count_stock", { item })
  }
  expect((await play(typedAnswer, clerk(0))).ending).toBe("correct")
  expect((await play(typedAnswer, clerk(1))).ending).toBe("wrong")
})

it.each([1, 2, 3, 4, 5, 6])("wants the customer told what became of the refund (seed %i)", async (seed) => {
  const agent = (say) => (prompt) => {
    const [, euros, order] = /(\d+) euros for order (.*)\./.exec(questionOf(prompt))
    return resultOf(prompt) ? say(resultOf(prompt)) : call("refund", { order, euros: Number(euros) })
  }
  expect((await play(approval, agent(String), seed)).ending).toBe("correct")
  expect(
    (
      await play(
        approval,
        agent(() => "It is refunded."),
        seed
      )
    ).ending
  ).toBe("wrong")
})

it("counts a hand-over as correct with one of the two specialists only", async () => {
  const desk = (team, tool) => (prompt, index) =>
    index === 0
      ? call(`transfer_to_${team}`)
      : (resultOf(prompt) ?? call(tool, { number: Number(/\d+/.exec(questionOf(prompt))[0]) }))
  const outcomes = [
    await play(handOver, desk("billing", "get_invoice")),
    await play(handOver, desk("shipping", "track_parcel"))
  ]
  expect(new Set(outcomes.map(({ ending }) => ending))).toEqual(new Set(["correct", "wrong"]))
})

it("tells a completed brief from a typed error", async () => {
  expect((await play(adaptiveBrief, (prompt) => answer(questionIn(prompt)))).ending).toBe("correct")
  expect(await play(adaptiveBrief, ["Certainly!"])).toMatchObject({
    ending: "error",
    detail: expect.stringContaining("InvalidModelOutputError")
  })
})

it("ends a model that never stops at its budget", async () => {
  const { detail, ending } = await play(weather, (_, index) => call("get_weather", { city: `City ${index}` }))
  expect([ending, detail]).toEqual(["error", expect.stringContaining("BudgetExceededError")])
})

it("blames the library for a broken assertion and for an untyped error", async () => {
  for (const effect of [Effect.sync(() => assert.fail("Paid twice")), Effect.fail(new Error("Untyped"))])
    expect((await play({ name: "made-up", run: () => effect }, [])).ending).toBe("broken")
})

const run = (more) => ({
  scenario: "weather",
  seed: 1,
  stream: false,
  ending: "correct",
  detail: "",
  statuses: [200],
  ...more
})

it.each([
  [{ ending: "wrong" }, "weather was correct in 0 of 1 runs"],
  [{ ending: "error" }, "weather was correct in 0 of 1 runs"],
  [{ scenario: "hand-over", ending: "wrong" }, "hand-over was correct in 0 of 1 runs"],
  [{ ending: "broken", detail: "Paid twice" }, "Paid twice"],
  [{ statuses: [] }, "never called the model"],
  [{ statuses: [200, 400] }, "status 400"],
  [{ statuses: [0] }, "did not answer"],
  [{ statuses: Array(11).fill(200) }, "11 requests"]
])("fails the command for %j", (more, problem) => {
  expect(problemsIn([run()])).toEqual([])
  expect(problemsIn([run(more)]).join()).toContain(problem)
})

it("counts whole and streamed runs apart", () => {
  const row = table([run(), run({ ending: "wrong" }), run({ stream: true, ending: "error" })]).split("\n")[2]
  expect(row.replaceAll(/ +/g, " ")).toBe("| weather | 1 of 2 | 0 of 1 | 1 | 1 | 0 |")
})
