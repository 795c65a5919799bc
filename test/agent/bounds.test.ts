import { assert, it } from "@effect/vitest"
import { Cause, Context, Effect, Fiber, Layer, Option, Schedule, Schema, Stream } from "effect"
import {
  Agent,
  Budget,
  Checkpoint,
  END,
  Messages,
  ModelNode,
  Send,
  START,
  State,
  StateGraph,
  ToolNode
} from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel } from "effect/ai"
import { RateLimiter } from "effect/persistence"
import { TestClock } from "effect/testing"
import { call, calls, modelCalls, question, restless, results, scenario, threadsOf, toolkit } from "./fixtures.ts"

const usage = { inputTokens: 60, outputTokens: 40 }
const Chat = State.make({ messages: Messages.field })

it.effect("stops after 25 turns, and going on gives 25 more", () =>
  scenario(restless, function* () {
    const agent = Agent.make({ toolkit })
    const again = yield* agent.invoke(question).pipe(
      Checkpoint.catchTag(agent, "TurnLimitError", (_, checkpoint) =>
        Effect.andThen(
          Effect.map(modelCalls, (count) => assert.equal(count, 25)),
          Effect.flip(agent.invoke(checkpoint))
        )
      )
    )
    assert.deepEqual([again._tag, again.limit, yield* modelCalls], ["TurnLimitError", 25, 50])
  })
)

it.effect("a subgraph inherits the limit, and one cap covers an agent and its agent tool", () =>
  scenario(
    ({ content }, index) =>
      Messages.text(content[0]) === "q"
        ? { toolCalls: [{ name: "dig", params: { task: "dig" } }] }
        : restless(null, index),
    function* () {
      const long = StateGraph.make(Chat)
        .addSubgraph("inner", Agent.make({ toolkit, maxTurns: 20 }))
        .addEdge(START, "inner")
        .compile()
      assert.equal((yield* Effect.flip(long.invoke({ messages: "x" }, { recursionLimit: 100 })))._tag, "TurnLimitError")
      assert.deepEqual((yield* Effect.flip(long.invoke({ messages: "x" }, { recursionLimit: 30 }))).path, ["inner"])

      const before = yield* modelCalls
      const dig = Agent.asTool(Agent.make({ toolkit }), { name: "dig", description: "Digs" })
      const error = yield* Effect.flip(
        Effect.provide(Agent.make({ toolkit: dig }).invoke(question), Budget.layer({ modelCalls: 7 }))
      )
      assert.deepEqual([error._tag, error.unit, (yield* modelCalls) - before], ["BudgetExceededError", "modelCalls", 7])
    }
  )
)

it.effect("six idle hooks cost no turns, and nor does trimming", () =>
  scenario(restless, function* () {
    let builder = StateGraph.make(Chat)
      .widen()
      .addNode("model", ModelNode.make({ toolkit, maxTurns: 10, compact: (groups) => groups.slice(-1) }))
      .addNode("hook0", ToolNode.make({ toolkit }))
    for (let hook = 1; hook <= 6; hook++)
      builder = builder.addNode(`hook${hook}`, () => Effect.void).addEdge(`hook${hook - 1}`, `hook${hook}`)
    const graph = builder
      .addEdge(START, "model")
      .addConditionalEdges("model", ToolNode.route, { tools: "hook0", end: END })
      .addEdge("hook6", "model")
      .compile()
    assert.deepEqual([(yield* Effect.flip(graph.invoke(question)))._tag, yield* modelCalls], ["TurnLimitError", 10])
  })
)

it.effect("the same call with the same result stops at the set count", () =>
  scenario(
    () => calls(call("look", 1)),
    function* (ran) {
      const error = yield* Effect.flip(Agent.make({ toolkit, maxRepeats: 4 }).invoke(question))
      assert.deepEqual([error._tag, error.cycle, ran.length], ["RepeatError", ["look"], 4])
    }
  )
)

it.effect("so does a short cycle", () =>
  scenario(
    (_, index) => calls(call(index % 2 ? "refund" : "look", 1)),
    function* (ran) {
      assert.deepEqual(
        [(yield* Effect.flip(Agent.make({ toolkit }).invoke(question))).cycle, ran.length],
        [["look", "refund"], 6]
      )
    }
  )
)

it.effect("polling whose result changes is left alone", () =>
  scenario(
    (_, index) => (index < 8 ? calls(call("look", 1)) : "ready"),
    function* () {
      assert.equal(Messages.answer((yield* Agent.make({ toolkit }).invoke(question)).messages), "ready")
    },
    { look: (_, ran) => Effect.succeed(ran.length) }
  )
)

it.effect("stops any graph whose state and pending nodes repeat", () =>
  Effect.gen(function* () {
    const counting = (next) =>
      StateGraph.make(State.make({ seen: State.last(Schema.Array(Schema.Int), { initial: [0] }) }))
        .addNode("a", ({ seen }) => Effect.succeed({ seen: [next(seen[0])] }))
        .addNode("b", () => Effect.void)
        .addEdge(START, "a")
        .addEdge("a", "b")
        .addEdge("b", "a")
        .compile({ maxRepeats: 3, recursionLimit: 50 })
    const error = yield* Effect.flip(counting((n) => (n + 1) % 2).invoke({}))
    assert.deepEqual([error._tag, error.cycle], ["RepeatError", ["a", "b", "a", "b"]])
    assert.equal((yield* Effect.flip(counting((n) => n + 1).invoke({})))._tag, "GraphRecursionError")
  })
)

it.effect("a last turn without tools, whose result says so", () =>
  scenario([calls(call("look", 1)), calls(call("look", 2)), "so far", "hello"], function* () {
    const agent = Agent.make({ toolkit, maxTurns: 2, onTurnLimit: "answer" })
    const { checkpoint, output } = yield* agent.run(question)
    assert.deepEqual(
      [output.endedByLimit, Messages.answer(output.messages), output.messages.length],
      [true, "so far", 6]
    )
    assert.include(Messages.text((yield* TestModel.prompts)[2].content.at(-1)), "no more tools")
    assert.isFalse((yield* agent.invoke(question, { after: checkpoint })).endedByLimit)
  })
)

it.effect("runs no call that the model makes on that last turn", () =>
  scenario(restless, function* (ran) {
    const error = yield* Effect.flip(Agent.make({ toolkit, maxTurns: 2, onTurnLimit: "answer" }).invoke(question))
    assert.deepEqual([error._tag, ran.length], ["TurnLimitError", 2])
  })
)

it.effect("no call starts once the tokens are spent, and more budget goes on", () =>
  scenario(
    (_, index) => ({ usage, ...(index < 4 ? restless(_, index) : { text: "done" }) }),
    function* () {
      const agent = Agent.make({ toolkit })
      const cause = yield* Effect.flip(Effect.sandbox(agent.invoke(question)))
      assert.include(Cause.squash(cause), { _tag: "BudgetExceededError", unit: "tokens", limit: 250, spent: 300 })
      const checkpoint = Option.getOrThrow(Checkpoint.fromCause(cause))
      assert.deepEqual([yield* modelCalls, checkpoint.state.messages.length], [3, 7])
      yield* Budget.setLimits({ tokens: 1000 })
      assert.equal(Messages.answer((yield* agent.invoke(checkpoint)).messages), "done")
      assert.equal((yield* Budget.usage("tokens")).spent, 500)
    }
  ).pipe(Effect.provide(Budget.layer({ tokens: 250 })))
)

it.effect("charges money exactly, reserves output tokens, and refuses a money limit without prices", () =>
  scenario(
    () => ({ text: "hi", usage }),
    function* () {
      const priced = ModelNode.layerBudget({ prices: { input: 0.1, output: 0.7 }, outputTokens: 40 })
      assert.include((yield* Effect.flip(Agent.make().invoke(question))).message, "no prices")
      const error = yield* Effect.flip(Effect.provide(Effect.forever(Agent.make().invoke(question)), priced))
      assert.include(error, { unit: "money", spent: 0.000102 })
      const plain = yield* Effect.flip(Effect.provide(LanguageModel.generateText({ prompt: "q" }), priced))
      assert.deepEqual([plain._tag, ModelNode.budgetError(plain)._tag], ["AiError", "BudgetExceededError"])
    }
  ).pipe(Effect.provide(Budget.layer({ money: 0.00011 })))
)

it.effect("refuses a tool call that the budget cannot cover, and lets its sibling finish", () =>
  scenario([calls(call("look", 1), call("look", 2)), "done"], function* (ran) {
    const agent = Agent.make({ toolkit })
    const state = yield* agent.invoke(question).pipe(
      Checkpoint.catchTag(agent, "BudgetExceededError", (_, at) => {
        assert.deepEqual(ran, ["look 1"])
        return Effect.andThen(Budget.setLimits({ toolCalls: 2 }), agent.invoke(at))
      })
    )
    assert.deepEqual([results(state), ran.length], [[1, 2], 2])
  }).pipe(Effect.provide(Budget.layer({ toolCalls: 1 })))
)

it.effect("calls inside a tool count once, across a rejection and a restart", () =>
  scenario(
    [calls(call("look", 1)), "1", "2", "3", "4", "5", calls(call("refund", 9)), "sorry"],
    function* () {
      const start = Effect.provide(
        threadsOf(Agent.make({ toolkit, approval: { refund: true } }), { budget: { modelCalls: 8 } }),
        ModelNode.layerBudget()
      )
      const { questions } = yield* (yield* start).start("t", question)
      const restarted = yield* start
      assert.equal((yield* restarted.state("t")).spent.modelCalls, 7)
      yield* restarted.answer("t", { [questions[0].id]: { decision: "reject" } })
      assert.include((yield* restarted.state("t")).spent, { modelCalls: 8, toolCalls: 1 })
      assert.equal((yield* Effect.flip(restarted.start("t", { ...question, spent: {} })))._tag, "InvalidInputError")
      assert.equal((yield* Effect.flip(restarted.start("t", question)))._tag, "BudgetExceededError")
    },
    { look: () => Effect.as(Effect.replicateEffect(LanguageModel.generateText({ prompt: "inner" }), 5), "looked") }
  )
)

it.effect("a cancelled stream leaves its words, and is charged as an estimate", () =>
  scenario(
    [
      { ...calls(call("look", 1)), usage },
      { text: "one two three", breaks: "hangs" }
    ],
    function* () {
      const controller = new AbortController()
      const words = []
      const error = yield* Agent.make({ toolkit, stream: true })
        .stream(question, { signal: controller.signal })
        .pipe(
          Stream.runForEach(({ value }) =>
            Effect.sync(() => value?._tag === "TextDelta" && words.push(value.text) === 3 && controller.abort())
          ),
          Effect.flip
        )
      assert.deepEqual([error._tag, words.join("")], ["RunAbortedError", "one two three"])
      const { estimated, reserved, spent } = yield* Budget.usage("tokens")
      assert.isAbove(estimated, 0)
      assert.deepEqual([spent - estimated, reserved], [100, 0])
      assert.include(yield* Budget.usage("modelCalls"), { spent: 2, estimated: 1 })
    }
  ).pipe(Effect.provide(Budget.layer({})))
)

const limited = (options) =>
  Effect.map(
    Layer.build(
      ModelNode.layerRateLimit(options).pipe(
        Layer.provide(RateLimiter.layer),
        Layer.provide(RateLimiter.layerStoreMemory)
      )
    ),
    (context) => Effect.provideService(LanguageModel.LanguageModel, Context.get(context, LanguageModel.LanguageModel))
  )
const after = (time) => Effect.andThen(TestClock.adjust(time), modelCalls)

it.effect("limits requests a minute across runs", () =>
  scenario(
    () => "hi",
    function* () {
      const through = yield* limited({ requestsPerMinute: 2 })
      for (let run = 0; run < 4; run++) yield* Effect.forkChild(through(Agent.make().invoke(question)))
      assert.deepEqual([yield* after("29 seconds"), yield* after("1 second"), yield* after("30 seconds")], [2, 3, 4])
    }
  )
)

it.effect("does not count the wait for a rate limit against a call's timeout", () =>
  scenario(["hi", Effect.delay(Effect.succeed("late"), "1 second"), Effect.never], function* () {
    const through = yield* limited({ requestsPerMinute: 1 })
    const run = through(Agent.make({ timeout: "2 seconds", retry: Schedule.recurs(0) }).invoke(question))
    const runs = yield* Effect.forkChild(
      Effect.all(
        [1, 2, 3].map(() => Effect.result(run)),
        { concurrency: 3 }
      )
    )
    yield* TestClock.adjust("122 seconds")
    assert.deepEqual(
      (yield* Fiber.join(runs)).map(({ failure }) => failure?._tag),
      [undefined, undefined, "ModelTimeoutError"]
    )
  })
)

it.effect("limits tokens a minute by their true count", () =>
  scenario(
    () => ({ text: "hi", usage }),
    function* () {
      const through = yield* limited({ tokensPerMinute: 60 })
      yield* Effect.forkChild(through(Effect.replicateEffect(Agent.make().invoke(question), 2)))
      assert.deepEqual([yield* after("40 seconds"), yield* after("2 seconds")], [1, 2])
    }
  )
)

it.effect("delays every caller after a 429", () =>
  scenario([TestModel.rateLimited("20 seconds"), "a", "b"], function* () {
    const run = (yield* limited({}))(Agent.make().invoke(question))
    const first = yield* Effect.forkChild(run)
    yield* TestClock.adjust("1 second")
    const second = yield* Effect.forkChild(run)
    assert.deepEqual([yield* after("18 seconds"), yield* after("1 second")], [1, 3])
    yield* Fiber.joinAll([first, second])
  })
)

it.effect("turns one item's exhausted retries into an update, and keeps its siblings", () =>
  scenario(
    ({ content }) => (Messages.text(content[0]) === "bad" ? TestModel.serverError : "fine"),
    function* () {
      const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
        .addNode(
          "item",
          (prompt) => Effect.map(LanguageModel.generateText({ prompt }), ({ text }) => ({ log: [text] })),
          {
            input: Schema.String,
            retry: Schedule.recurs(2),
            recover: (error, item) => Effect.succeed({ log: [`${item}: ${error.reason._tag}`] })
          }
        )
        .addConditionalEdges(START, () => ["a", "bad", "c"].map((item) => Send.make("item", item)))
        .compile()
      assert.deepEqual(
        [(yield* graph.invoke({})).log, yield* modelCalls],
        [["fine", "bad: InternalProviderError", "fine"], 5]
      )
    }
  )
)

it("refuses a bad bound when the agent is built", () => {
  for (const options of [{ maxTurns: 0 }, { maxRepeats: 1 }, { maxBadCalls: 1.5 }, { timeout: 0 }]) {
    assert.throws(() => Agent.make(options), /Invalid graph/)
  }
})
