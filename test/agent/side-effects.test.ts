// A tool that has had its effect is not run again unasked, whatever goes wrong afterwards.
import { assert, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Schema } from "effect"
import {
  Agent,
  Checkpointer,
  END,
  Messages,
  ModelNode,
  START,
  State,
  StateGraph,
  Task,
  ToolNode
} from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestModel } from "effect-stategraph/testing"
import { AiError, Prompt, Tool, Toolkit } from "effect/ai"
import { freshFile } from "../support/stores.ts"
import { Boom, call, calls, question, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

class PayError extends Schema.TaggedError()("PayError", { cause: Schema.Defect() }) {}

const Receipt = Schema.Struct({ fee: Schema.Int })
const approve = ({ questions }) => ({ [questions[0].id]: { decision: "approve" } })
const timesOut = Effect.mapError(Effect.timeout(Effect.never, 1), (cause) => new PayError({ cause }))
const unreadable = Schema.decodeUnknownEffect(Receipt)("<html>")

/** A thread whose one tool pays and then ends as `after` does. Each use of `threads` stands for a new process. */
const paying = Effect.fnUntraced(function* (
  after,
  options,
  {
    graphOf = (toolkit) => Agent.make({ toolkit }),
    store = Layer.unwrap(Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file)))
  } = {}
) {
  let paid = 0
  const tools = Toolkit.make(Tool.make("pay", { success: Receipt, failure: PayError, ...options }))
  const services = yield* Layer.build(
    Layer.mergeAll(
      store,
      TestModel.layer([calls({ name: "pay" }), "done"], { strict: true }),
      tools.toLayer({ pay: () => Effect.suspend(() => (paid++, after)) })
    )
  )
  return { paid: () => paid, threads: Effect.provideContext(threadsOf(graphOf(tools)), services) }
})

const circular = {}
circular.self = circular

const misfit = Effect.succeed({ fee: 0.5 })

const LATE_ERRORS = {
  "a result that does not fit its Schema": { after: misfit },
  "such a result where failures go to the model": { after: misfit, failureMode: "return" },
  "such a result where any failure is declared": { after: misfit, failure: Schema.Unknown },
  "a result that has no JSON": { after: Effect.succeed(circular), success: Schema.Unknown },
  "a failure that does not fit its Schema": { after: Effect.fail(1), success: Schema.Unknown, failureMode: "return" },
  "a response that cannot be read": { after: unreadable },
  "a timeout within a declared failure": { after: timesOut },
  "a model call that fails in the handler": { after: Effect.fail(new AiError.RateLimitError({})) }
}

for (const [name, { after, ...options }] of Object.entries(LATE_ERRORS))
  it.live(`pays once on one approval after ${name}`, () =>
    Effect.gen(function* () {
      const { paid, threads } = yield* paying(after, { needsApproval: true, ...options })
      const paused = yield* (yield* threads).start("t", question)
      yield* Effect.flip((yield* threads).answer("t", approve(paused)))
      const { questions } = yield* (yield* threads).continue("t")
      assert.deepEqual([questions[0].kind, paid()], ["unknown-outcome", 1])
      const found = { [questions[0].id]: { result: { isFailure: false, result: "paid" } } }
      assert.deepEqual([results((yield* (yield* threads).answer("t", found)).output), paid()], [["paid"], 1])
    })
  )

it.live("pays once when the result cannot be stored", () =>
  Effect.gen(function* () {
    const refusingReceipts = Layer.effect(
      Checkpointer.Checkpointer,
      Checkpointer.Checkpointer.useSync((store) => ({
        ...store,
        write: (lease, write) =>
          write.entries?.some(({ data }) => data.includes('"fee"'))
            ? Effect.fail(new Checkpointer.StoreError({ reason: "unavailable", message: "The disk is full" }))
            : store.write(lease, write)
      }))
    )
    const store = Layer.provide(refusingReceipts, Checkpointer.layerMemory)
    const { paid, threads } = yield* paying(Effect.succeed({ fee: 1 }), {}, { store })
    assert.equal((yield* Effect.flip((yield* threads).start("t", question)))._tag, "StoreError")
    assert.deepEqual([(yield* (yield* threads).continue("t")).questions[0].kind, paid()], ["unknown-outcome", 1])
  })
)

it.live("pays once under the retries of a tool node in a subgraph", () =>
  Effect.gen(function* () {
    const state = State.make({ messages: Messages.field })
    const graphOf = (toolkit) => {
      const inner = StateGraph.make(state)
        .addNode("model", ModelNode.make({ toolkit }))
        .addNode("tools", ToolNode.make({ toolkit }), { retry: Schedule.recurs(3) })
        .addEdge(START, "model")
        .addConditionalEdges("model", ToolNode.route, { tools: "tools", end: END })
        .compile()
      return StateGraph.make(state).addSubgraph("inner", inner).addEdge(START, "inner").compile()
    }
    const { paid, threads } = yield* paying(misfit, {}, { graphOf })
    const { questions } = yield* (yield* threads).start("t", question)
    assert.deepEqual([questions[0].kind, questions[0].path, paid()], ["unknown-outcome", ["inner"], 1])
  })
)

it.live("tells the model that a call may have taken effect, when it goes on after a late error", () =>
  Effect.gen(function* () {
    const abandoned = yield* (yield* paying(misfit)).threads
    yield* Effect.flip(abandoned.start("t", question))
    assert.match(results((yield* abandoned.start("t", question, { abandon: true })).output)[0], /may have taken effect/)
    for (const after of [timesOut, unreadable]) {
      const { output } = yield* (yield* (yield* paying(after, { failureMode: "return" })).threads).start("t", question)
      assert.match(Prompt.toolModelOutputToText(output.messages[2].content[0].modelOutput), /may have taken effect/)
    }
  })
)

it.live("tries a declared failure again, without the side effect that the handler recorded", () =>
  Effect.gen(function* () {
    let [charged, mailed] = [0, 0]
    const work = Effect.tap(
      Task.once("charge", Receipt, () => Effect.sync(() => ({ fee: ++charged }))),
      () => (mailed++ === 0 ? Effect.fail(new PayError({ cause: "no mail" })) : Effect.void)
    )
    const { threads } = yield* paying(work, { needsApproval: true, dependencies: [Task.Task, Task.Pause] })
    yield* Effect.flip((yield* threads).answer("t", approve(yield* (yield* threads).start("t", question))))
    assert.deepEqual([results((yield* (yield* threads).continue("t")).output), charged], [[{ fee: 1 }], 1])
  })
)

it.live("gives the model a value under Schema.Unknown as JSON.stringify writes it", () =>
  Effect.gen(function* () {
    const toldOf = Effect.fnUntraced(function* (after, options) {
      const { output } = yield* (yield* (yield* paying(after, options)).threads).start("t", question)
      const { isFailure, modelOutput, result } = output.messages[2].content[0]
      return [isFailure, result, ...(modelOutput ?? []).map(({ text }) => text)]
    })
    const row = { at: new Date(0), note: undefined }
    const json = { at: "1970-01-01T00:00:00.000Z" }
    const success = Schema.Unknown
    assert.deepEqual(yield* toldOf(Effect.succeed([row]), { success }), [false, [json]])
    assert.deepEqual(yield* toldOf(Effect.void, { success }), [false, null])
    const nested = {
      success: Schema.Struct({ row: success }),
      toModelOutput: () => [Prompt.textPart({ text: "A row" })]
    }
    assert.deepEqual(yield* toldOf(Effect.succeed({ row, secret: 1 }), nested), [false, { row: json }, "A row"])
    const returned = { success, failure: Schema.Unknown, failureMode: "return" }
    assert.deepEqual(yield* toldOf(Effect.fail(new Error("declined")), returned), [true, "Error: declined"])
  })
)

it.live("lets running calls finish when a sibling fails, and starts no more", () =>
  scenario(
    [calls(call("refund", 1), call("look", 2), call("refund", 3)), "done"],
    function* (ran) {
      const threads = yield* threadsOf(Agent.make({ toolkit, concurrency: 2 }))
      assert.equal((yield* Effect.flip(threads.start("t", question)))._tag, "Boom")
      assert.deepEqual(ran, ["refund 1", "look 2"])
      const outcome = yield* threads.continue("t")
      assert.deepEqual([outcome._tag, ran], ["Done", ["refund 1", "look 2", "look 2", "refund 3"]])
    },
    {
      refund: ({ n }) => Effect.delay(Effect.succeed(n), 30),
      look: ({ n }, ran) => (ran.length === 2 ? Effect.fail(new Boom()) : Effect.succeed(n))
    }
  )
)

it.live("can be told what became of a call that used up the budget, and reruns it only within the budget", () =>
  scenario(
    [calls(call("refund", 1)), "done"],
    function* (ran) {
      const threads = yield* threadsOf(Agent.make({ toolkit }), { budget: { toolCalls: 1 } })
      yield* Effect.flip(threads.start("t", question))
      const [first] = (yield* threads.continue("t")).questions
      assert.equal((yield* Effect.flip(threads.answer("t", { [first.id]: "rerun" })))._tag, "BudgetExceededError")
      const [second] = (yield* threads.continue("t")).questions
      const { output } = yield* threads.answer("t", { [second.id]: { result: { isFailure: false, result: "paid" } } })
      assert.deepEqual([results(output), ran], [["paid"], ["refund 1"]])
    },
    { refund: () => unreadable }
  )
)
