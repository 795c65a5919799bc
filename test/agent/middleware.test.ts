import { assert, describe, it } from "@effect/vitest"
import { Cause, Effect, Layer, Schema, Stream } from "effect"
import { Agent, Messages, Send, START, State, StateGraph, Task, Thread, ToolNode } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestModel } from "effect-stategraph/testing"
import { Prompt, Toolkit } from "effect/ai"
import { TestRunner } from "effect/cluster"
import { stores } from "../support/stores.ts"
import { answering, open } from "../threads/fixtures.ts"
import { Boom, call, calls, modelCalls, question, results, scenario, tool, toolkit } from "./fixtures.ts"

const Shop = State.make({ cart: State.append(Schema.Int) })
const approve = { decision: "approve" }
const retrying = { tool: (request, next) => Effect.retry(next(request), { times: 2 }) }
const doubling = { tool: (request, next) => next({ ...request, params: { n: request.params.n * 2 } }) }
const logging = (log, name) => ({
  model: (request, next) => Effect.suspend(() => (log.push(`${name} model`), next(request))),
  tool: (request, next) => Effect.suspend(() => (log.push(`${name} ${request.name}`), next(request)))
})

/** Hides a secret of two words, holding back as much as could be its start. */
const rewrite = (text, { last }) => {
  const clean = text.replaceAll("open sesame", "***")
  const cut = last ? clean.length : Math.max(0, clean.length - 10)
  return { release: clean.slice(0, cut), hold: clean.slice(cut) }
}
const redacting = { model: (request, next) => next(request, { rewrite }) }

const watch = Effect.fnUntraced(function* (options) {
  const events = yield* Stream.runCollect(Agent.make({ stream: true, ...options }).stream(question))
  const shown = events.reduce(
    (text, { value }) => (value?._tag === "ReplyRestart" ? "" : value?._tag === "TextDelta" ? text + value.text : text),
    ""
  )
  return { all: JSON.stringify(events), shown, stored: Messages.answer(events.at(-1).output.messages) }
})

it.effect("the first middleware is the outermost, and none costs a superstep", () =>
  scenario([calls(call("look", 1)), "Done."], function* () {
    const log = []
    const { checkpoint } = yield* Agent.make({ toolkit, middleware: [logging(log, "a"), logging(log, "b")] }).run(
      question
    )
    assert.deepEqual(log, ["a model", "b model", "a look", "b look", "a model", "b model"])
    assert.equal(checkpoint.step, 3)
  })
)

it.effect("an error passes through outer middleware as DownstreamError, and ends the run as itself", () =>
  scenario([calls(call("look", 1))], function* () {
    for (const chain of ["model", "tool"]) {
      const seen = []
      const outer = (request, next) =>
        Effect.tapError(next(request), (error) => Effect.sync(() => seen.push(error._tag, error.error._tag)))
      const middleware = [{ [chain]: outer }, { [chain]: () => Effect.fail(new Boom()) }]
      assert.instanceOf(yield* Effect.flip(Agent.make({ toolkit, middleware }).invoke(question)), Boom)
      assert.deepEqual(seen, ["DownstreamError", "Boom"])
    }
  })
)

describe("model middleware", () => {
  it.effect("changes what is sent and not what is stored, and a tool that it withholds does not run", () =>
    scenario([calls(call("refund", 1)), "Done."], function* (ran) {
      const model = (request, next) =>
        next({
          ...request,
          tools: { look: request.tools.look },
          messages: [Messages.user("other"), ...request.messages.slice(1)]
        })
      const output = yield* Agent.make({ toolkit, middleware: [{ model }] }).invoke(question)
      assert.deepEqual(
        [Messages.text((yield* TestModel.prompts)[0].content[0]), Messages.text(output.messages[0])],
        ["other", "q"]
      )
      assert.deepEqual([ran, results(output)], [[], ['There is no tool "refund". The tools are: look']])
    })
  )

  it.effect("gives a reply of its own, which a reader of the stream sees", () =>
    scenario(["Yes, gladly."], function* () {
      const before = yield* watch({ middleware: [{ model: () => Effect.succeed("No.") }] })
      assert.deepEqual([before.shown, before.stored, yield* modelCalls], ["No.", "No.", 0])
      const after = yield* watch({ middleware: [{ model: (request, next) => Effect.as(next(request), "No.") }] })
      assert.deepEqual([after.shown, after.stored], ["No.", "No."])
    })
  )

  for (const stream of [true, false])
    it.effect(`rewrites text and reasoning before any reader sees them, with stream: ${stream}`, () =>
      scenario(
        [{ reasoning: "It is open sesame I think", text: "Say open sesame at the door, open sesame" }],
        function* () {
          const { all, shown, stored } = yield* watch({ stream, middleware: [redacting] })
          assert.deepEqual([stored, shown], ["Say *** at the door, ***", stream ? stored : ""])
          assert.notMatch(all, /sesame|ReplyRestart/)
          assert.include(all, "It is *** I think")
        }
      )
    )

  it.effect("applies the inner rewrite first", () =>
    scenario(["Say OPEN SESAME now"], function* () {
      const lower = {
        model: (request, next) => next(request, { rewrite: (text) => Effect.succeed({ release: text.toLowerCase() }) })
      }
      assert.equal((yield* watch({ middleware: [redacting, lower] })).shown, "say *** now")
    })
  )

  it.live("drops what it held of a broken attempt, and keeps it out of the error", () =>
    scenario(
      [{ text: "Say open", breaks: "fails" }, "Fine.", { text: "It is open sesame", finishReason: "length" }],
      function* () {
        const { all, shown } = yield* watch({ middleware: [redacting] })
        assert.equal(shown, "Fine.")
        assert.notInclude(all, "open")
        const error = yield* Effect.flip(watch({ middleware: [redacting], retryIf: () => false }))
        assert.equal(error.text, "It is ***")
      }
    )
  )

  it.effect("does not send signed reasoning back once it is rewritten", () =>
    scenario([{ reasoning: "open sesame", signed: true, ...calls(call("look", 1)) }, "Done."], function* () {
      yield* Agent.make({ toolkit, middleware: [redacting] }).invoke(question)
      assert.deepEqual(
        (yield* TestModel.prompts)[1].content[1].content.map(({ type }) => type),
        ["tool-call"]
      )
    })
  )

  it.effect("asks another model, and readers drop the first one's text", () =>
    scenario([{ text: "Half a", breaks: "fails" }], function* () {
      const model = (request, next) =>
        Effect.catch(next(request), () => Effect.provide(next(request), TestModel.layer(["Whole."])))
      const { shown, stored } = yield* watch({ middleware: [{ model }], retryIf: () => false })
      assert.deepEqual([shown, stored], ["Whole.", "Whole."])
    })
  )
})

describe("tool middleware", () => {
  it.effect("changes arguments, but neither approved ones nor into ones that need approval", () =>
    scenario([calls(call("refund", 1), call("refund", 3), call("refund", 9)), "Done."], function* (ran) {
      const agent = Agent.make({ toolkit, approval: { refund: ({ n }) => n > 5 }, middleware: [doubling] })
      const paused = yield* agent.run(question)
      const output = yield* agent.invoke(paused.checkpoint, {
        answers: answering(paused, { decision: "edit", params: { n: 7 } })
      })
      assert.deepEqual(ran, ["refund 2", "refund 7"])
      assert.match(results(output)[1], /need approval/)
    })
  )

  it.effect("retries a declared failure, and only the last start's writes count", () =>
    scenario(
      [calls(call("look", 1)), "Done."],
      function* () {
        assert.deepEqual(
          (yield* Agent.make({ state: Shop, toolkit, middleware: [retrying] }).invoke(question)).cart,
          [3]
        )
      },
      {
        look: (_, ran) =>
          Effect.andThen(
            ToolNode.write(Shop, { cart: [ran.length] }),
            ran.length < 3 ? Effect.fail(new Boom()) : Effect.succeed(1)
          )
      }
    )
  )

  it.effect("cannot start a call again that may have had its effect", () =>
    scenario(
      [calls(call("refund", 1))],
      function* (ran) {
        const threads = yield* open(Agent.make({ toolkit, middleware: [retrying] }))
        yield* Effect.flip(threads.start("t", question))
        assert.deepEqual([(yield* threads.continue("t")).questions[0].kind, ran], ["unknown-outcome", ["refund 1"]])
      },
      { refund: () => Effect.fail(new Cause.TimeoutError("No answer came")) }
    )
  )

  it.effect("leaves the outcome unknown if it fails after the handler, and not if it fails before", () =>
    scenario([calls(call("refund", 1))], function* (ran) {
      let attempt = 0
      const failing = (request, next) =>
        Effect.andThen(attempt++ === 0 ? Effect.void : next(request), Effect.fail(new Boom()))
      const threads = yield* open(Agent.make({ toolkit, middleware: [{ tool: failing }] }), { errors: Boom })
      yield* Effect.flip(threads.start("t", question))
      assert.instanceOf(yield* Effect.flip(threads.continue("t")), Boom)
      assert.deepEqual([(yield* threads.continue("t")).questions[0].kind, ran], ["unknown-outcome", ["refund 1"]])
    })
  )

  it.effect("asks about a result without running the handler twice, and a result that it fails writes nothing", () =>
    scenario(
      [calls(call("refund", 1), call("refund", 2)), "Done."],
      function* (ran) {
        const reviewing = (request, next) =>
          Effect.flatMap(next(request), ({ result }) =>
            Effect.map(Task.ask(result, Schema.Boolean), (isFailure) => ({ isFailure, result }))
          )
        const agent = Agent.make({ state: Shop, toolkit, middleware: [{ tool: reviewing }] })
        const { questions } = yield* (yield* open(agent)).start("t", question)
        const { output } = yield* (yield* open(agent)).answer("t", {
          [questions[0].id]: true,
          [questions[1].id]: false
        })
        assert.deepEqual([ran, results(output), output.cart], [["refund 1", "refund 2"], [1, 2], [2]])
      },
      { refund: ({ n }) => Effect.as(ToolNode.write(Shop, { cart: [n] }), n) }
    )
  )

  it.effect("hides a result from the model, the stream and the history, its modelOutput too", () => {
    const kit = Toolkit.make(tool("peek"))
    const peek = (_, context) => Effect.as(context.modelOutput([Prompt.textPart({ text: "sesame" })]), "sesame")
    return scenario([calls(call("peek", 1)), "Done."], function* () {
      const hiding = (request, next) => Effect.map(next(request), (response) => ({ ...response, result: "***" }))
      const { all } = yield* watch({ toolkit: kit, middleware: [{ tool: hiding }] })
      assert.notInclude(all + JSON.stringify(yield* TestModel.prompts), "sesame")
      assert.include(all, "***")
    }).pipe(Effect.provide(kit.toLayer({ peek })))
  })
})

describe("a recorded call does not pass through middleware again", () => {
  const check = (threadsOf, layer) =>
    scenario([calls(call("look", 1), call("refund", 2)), "Done."], function* () {
      const log = []
      const agent = Agent.make({ toolkit, approval: { refund: true }, middleware: [logging(log, "m")] })
      const graph = StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("agent", agent)
        .addConditionalEdges(START, () => Send.make("agent", question), ["agent"])
        .compile()
      yield* Effect.gen(function* () {
        const paused = yield* Effect.scoped(Effect.flatMap(threadsOf(graph), (threads) => threads.start("t", {})))
        yield* (yield* threadsOf(graph)).answer("t", answering(paused, approve))
      }).pipe(Effect.scoped, Effect.provide(layer, { local: true }))
      assert.deepEqual(log, ["m model", "m look", "m refund", "m model"])
    })

  for (const { layer, name, skip } of stores) it.live.skipIf(skip)(`on ${name}`, () => check(open, layer))

  it.live("on the cluster", () =>
    check((graph) => {
      const Threads = Thread.define("graph", graph)
      const built = Layer.build(Layer.provide(ClusterThreads.layer(Threads), TestRunner.layer))
      return Effect.flatMap(built, (context) => Effect.provideContext(Threads, context))
    }, Layer.empty)
  )
})
