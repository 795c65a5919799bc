import { assert, describe, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Layer, Stream } from "effect"
import { Agent, Checkpointer, Messages, ModelNode, START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel } from "effect/ai"
import { TestRunner } from "effect/cluster"
import { call, toolkit, transcript } from "./fixtures.ts"

const backends = {
  local: (Threads) => Layer.provide(Thread.layer(Threads), SqlCheckpointer.layerSqlite(":memory:")),
  cluster: (Threads) => Layer.provide(ClusterThreads.layer(Threads), [TestRunner.layer, Checkpointer.layerMemory])
}
const Handlers = toolkit.toLayer({ look: () => Effect.succeed(1), refund: () => Effect.succeed(2) })
const agent = Agent.make({ toolkit, stream: true })
const chat = StateGraph.make(State.make({ messages: Messages.field }))
const around = (graph) => chat.addSubgraph("inner", graph).addEdge(START, "inner").compile()
const lone = chat
  .addNode("model", ModelNode.make({ stream: true }))
  .addEdge(START, "model")
  .compile()

const open = Effect.fnUntraced(function* (graph, model, backend = backends.local) {
  const Threads = Thread.define("chat", graph)
  const context = yield* Layer.build(Layer.provideMerge(backend(Threads), [model, Handlers]))
  return { threads: Context.get(context, Threads), context }
})

/** What a client shows that obeys `ReplyRestart`. */
const shown = (events) =>
  events.reduce(
    (text, { value }) => (value?._tag === "ReplyRestart" ? "" : value?._tag === "TextDelta" ? text + value.text : text),
    ""
  )

/** Reads until the client shows text with this ending. */
const until = (events, ending) => {
  const seen = []
  const reading = Stream.runForEachWhile(events, (event) =>
    Effect.sync(() => (seen.push(event), !shown(seen).endsWith(ending)))
  )
  return Effect.as(reading, seen)
}

/** A model that says each batch of words once the gate before it has opened. */
const gated = (...batches) => {
  const gates = batches.map(() => Deferred.makeUnsafe())
  const finish = { type: "finish", reason: "stop", usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } } }
  const words = Stream.flatMap(Stream.fromIterable(batches.entries()), ([index, batch]) =>
    Stream.unwrap(Effect.as(index === 0 ? Effect.void : Deferred.await(gates[index]), Stream.fromIterable(batch)))
  )
  const streamText = () =>
    Stream.make({ type: "text-start", id: "t" }).pipe(
      Stream.concat(Stream.map(words, (delta) => ({ type: "text-delta", id: "t", delta }))),
      Stream.concat(Stream.make({ type: "text-end", id: "t" }, finish))
    )
  return {
    model: Layer.effect(LanguageModel.LanguageModel, LanguageModel.make({ generateText: Effect.die, streamText })),
    release: (index) => Deferred.succeed(gates[index], null)
  }
}

const input = { messages: "Count" }
const HANGS = { text: "one two", breaks: "hangs" }
const stopAt = (threads, ending, request = { input }) =>
  Effect.andThen(until(threads.stream("t", request), ending), threads.cancel("t"))

for (const [name, backend] of Object.entries(backends))
  describe(name, () => {
    it.live("a reader who joins in the middle of a reply gets all of it, once", () =>
      Effect.gen(function* () {
        const { model, release } = gated(["one ", "two "], ["three"])
        const { threads } = yield* open(around(agent), model, backend)
        const before = yield* until(threads.stream("t", { input }), "two ")
        // On a cluster, this one opens the relay that the next one shares.
        yield* Effect.forkScoped(Stream.runDrain(threads.attach("t")))
        yield* until(threads.attach("t"), "two ")
        const events = yield* threads.attach("t", { after: 0 }).pipe(
          Stream.tap(({ value }) => (value?._tag === "TextDelta" ? release(1) : Effect.void)),
          Stream.runCollect
        )
        assert.deepEqual(
          events.flatMap(({ _tag, value }) => (_tag === "Committed" ? _tag : (value?.text ?? []))),
          ["Committed", "one two ", "three", "Committed"]
        )
        assert.equal(shown([...before, ...events]), "one two three")
      })
    )

    it.live("a stopped reply stays, under its live id, and the next turn sends it to the model", () =>
      Effect.gen(function* () {
        const { context, threads } = yield* open(agent, TestModel.layer([HANGS, "Fine."], { strict: true }), backend)
        const live = yield* until(threads.stream("t", { input }), "two")
        const { state } = yield* threads.cancel("t")
        assert.deepEqual(transcript(state), ["Count", "one two"])
        assert.equal(Messages.idOf(state.messages[1]), live.at(-1).value.messageId)
        assert.isUndefined(Messages.answer(state.messages))

        const { output } = yield* threads.start("t", { messages: "Enough" }, { abandon: true })
        assert.deepEqual(output.messages.slice(0, 2), state.messages)
        assert.deepEqual(output.messages.map(Messages.isCutShort), [false, true, false, false])
        const prompts = yield* Effect.provideContext(TestModel.prompts, context)
        assert.deepEqual(transcript({ messages: prompts[1].content }), ["Count", "one two", "Enough"])
      })
    )
  })

it.live("a reader too slow for its buffer never shows a reply with a hole in it", () =>
  Effect.gen(function* () {
    const words = Array.from({ length: 3000 }, (_, index) => `${index} `)
    const { model, release } = gated(["go "], words, ["end"])
    const { threads } = yield* open(agent, model)
    yield* until(threads.stream("t", { input }), "go ")
    const [joined, wake] = [yield* Deferred.make(), yield* Deferred.make()]
    const stalled = Stream.tap(threads.attach("t"), () =>
      Effect.andThen(Deferred.succeed(joined, null), Deferred.await(wake))
    )
    const reader = yield* Effect.forkScoped(until(stalled, "2999 "))
    yield* Deferred.await(joined)
    yield* release(1)
    yield* Stream.runHead(Stream.filter(threads.attach("t"), ({ value }) => value?.text?.endsWith("2999 ") === true))
    yield* Deferred.succeed(wake, null)
    assert.equal(shown(yield* Fiber.join(reader)), `go ${words.join("")}`)
  })
)

it.live("a reply past the bound on memory is not replayed, and its commit is whole", () =>
  Effect.gen(function* () {
    const { model, release } = gated(["x".repeat(4_000_001), "y"], ["z"])
    const { threads } = yield* open(agent, model)
    yield* until(threads.stream("t", { input }), "y")
    const events = yield* Stream.runCollect(Stream.tap(threads.attach("t", { after: 0 }), () => release(1)))
    assert.isBelow(shown(events).length, 3)
    assert.lengthOf(Messages.answer(events.at(-1).output.messages), 4_000_003)
  })
)

for (const [name, graph, script, kept] of [
  [
    "an agent two subgraphs down",
    around(around(agent)),
    [{ text: "Hm.", toolCalls: [call("look", 1)] }, HANGS],
    ["Count", 'Hm. look({"n":1})', "1", "one two"]
  ],
  ["a lone model node", lone, [HANGS], ["Count", "one two"]],
  ["a lone model node in a subgraph", around(lone), [HANGS], ["Count", "one two"]]
] as const) {
  it.live(`a stopped reply of ${name} is kept once`, () =>
    Effect.gen(function* () {
      const { threads } = yield* open(graph, TestModel.layer([...script, "Fine."], { strict: true }))
      assert.deepEqual(transcript((yield* stopAt(threads, "two")).state), kept)
      const { output } = yield* threads.start("t", { messages: "Enough" }, { abandon: true })
      assert.deepEqual(transcript(output), [...kept, "Enough", "Fine."])
    })
  )

  it.live(`continue replaces a stopped reply of ${name}`, () =>
    Effect.gen(function* () {
      const { threads } = yield* open(graph, TestModel.layer([...script, { ...HANGS, text: "uno dos" }, "Whole."]))
      yield* stopAt(threads, "two")
      assert.deepEqual(transcript((yield* stopAt(threads, "dos", {})).state), kept.with(-1, "uno dos"))
      assert.deepEqual(transcript((yield* threads.continue("t")).output), kept.with(-1, "Whole."))
    })
  )
}

it.live("a continue that fails has dropped the stopped reply", () =>
  Effect.gen(function* () {
    const { threads } = yield* open(agent, TestModel.layer([HANGS, { text: "", finishReason: "content-filter" }, "Ok"]))
    yield* stopAt(threads, "two")
    yield* Effect.flip(threads.continue("t"))
    assert.deepEqual(transcript((yield* threads.state("t")).state), ["Count"])
    const { output } = yield* threads.start("t", { messages: "Again" }, { abandon: true })
    assert.deepEqual(transcript(output), ["Count", "Again", "Ok"])
  })
)

it.live("a stopped reply holds only what middleware has let through", () =>
  Effect.gen(function* () {
    const rewrite = (text) => (/\d/.test(text) ? { release: "", hold: text } : { release: text.toUpperCase() })
    const guarded = Agent.make({ stream: true, middleware: [{ model: (request, next) => next(request, { rewrite }) }] })
    const { threads } = yield* open(guarded, TestModel.layer([{ ...HANGS, text: "card is 4242 4242" }]))
    assert.deepEqual(transcript((yield* stopAt(threads, "IS ")).state), ["Count", "CARD IS "])
  })
)
