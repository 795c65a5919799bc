// An edit with `keepPending`.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer, Option, Schema } from "effect"
import { Agent, Messages, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { TestRunner } from "effect/cluster"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, chain, mortal, open, outage, says, scheduled, withStore } from "./fixtures.ts"

const KEEP = { keepPending: true }
const Order = State.make({ cents: Schema.Int, log: State.append(Schema.Json) })
const ask = Task.ask("Pay?", Schema.Boolean)

/** Asks in a node, a subgraph two deep, a Send, a sent subgraph and a called graph, beside a sibling that finishes. */
const everywhere = (effects) => {
  const review = (place) =>
    Effect.fnUntraced(function* ({ cents, log = [] }) {
      yield* Task.once("quote", Schema.Int, () => Effect.sync(() => effects.push(place)))
      yield* ask
      return { log: [`${place} ${cents} ${log.length}`] }
    })
  const graphOf = (place) => chain({ review: review(place) }, {}, Order)
  const called = graphOf("called")
  const names = ["node", "subgraph", "caller", "sibling"]
  return StateGraph.make(Order)
    .addNode("node", review("node"))
    .addSubgraph("subgraph", chain({ inner: graphOf("subgraph") }, {}, Order))
    .addNode("caller", ({ cents }) => Effect.map(Task.call("c", called, { cents }), ({ log }) => ({ log })))
    .addNode("sibling", () => Effect.sync(() => (effects.push("sibling"), { log: ["sibling"] })))
    .addNode("sent", review("sent"), { input: Schema.Struct({ cents: Schema.Int }) })
    .addSubgraph("sentGraph", graphOf("sentGraph"))
    .addConditionalEdges(
      START,
      ({ cents }) => [...names, Send.make("sent", { cents }), Send.make("sentGraph", { cents })],
      [...names, "sent", "sentGraph"]
    )
    .compile()
}

const onCluster = (graph) => {
  const Threads = Thread.define("graph", graph)
  const layer = Layer.provide(ClusterThreads.layer(Threads), TestRunner.layer)
  return Effect.flatMap(Layer.build(Layer.fresh(layer)), (built) => Effect.provideContext(Threads, built))
}

const places = [
  ...stores.map((store) => ({ ...store, serve: open })),
  { ...stores[0], name: "a cluster", serve: onCluster }
]

for (const { layer, name, serve, skip } of places) {
  describe.skipIf(skip)(name, () => {
    it.live(
      "keeps questions, side effects and finished writes, and reaches the tasks that read the state",
      withStore(function* () {
        const effects = []
        const graph = everywhere(effects)
        const first = yield* serve(graph)
        const { questions } = yield* first.start("t", { cents: 1 })
        const edited = yield* first.update("t", "node", { cents: 2, log: ["edit"] }, KEEP)
        assert.deepEqual(
          [edited.status, edited.questions, edited.state],
          ["paused", questions, { cents: 2, log: ["edit", "sibling"] }]
        )
        const [{ ran, source }] = yield* first.history("t", { inner: true, tasks: true })
        assert.deepEqual([source, ran], ["update", ["node"]])

        const answers = Object.fromEntries(questions.map(({ id }) => [id, true]))
        const { output } = yield* (yield* serve(graph)).answer("t", answers)
        assert.deepEqual(output, {
          cents: 2,
          log: ["edit", "called 1 0", "node 2 1", "sibling", "subgraph 2 1", "sent 1 0", "sentGraph 1 0"]
        })
        assert.sameMembers(effects, ["node", "subgraph", "called", "sibling", "sent", "sentGraph"])
      }, layer)
    )
  })
}

it.effect(
  "keeps a deadline, the context and the limits of the turn",
  withStore(function* () {
    const wait = Effect.fnUntraced(function* ({ log }) {
      const answer = yield* Task.timeout(ask, 1000)
      return { log: [[Option.isNone(answer), log.length, (yield* Thread.Current).context]] }
    })
    const threads = yield* scheduled(chain({ wait, more: says("more") }), { context: Schema.String })
    const { checkpoint } = yield* threads.start("t", {}, { context: "ann", maxSupersteps: 1 })
    yield* TestClock.adjust(600)
    assert.deepEqual((yield* threads.update("t", "wait", { log: ["edit"] }, KEEP)).waits, checkpoint.waits)
    yield* TestClock.adjust(400)
    const { state, status } = yield* threads.state("t")
    assert.deepEqual([status, state.log], ["stopped", ["edit", [true, 1, "ann"]]])
  })
)

it.effect(
  "neither resets a node's visits nor counts one",
  withStore(function* () {
    const graph = StateGraph.make(Order)
      .addNode("revise", () => Effect.as(ask, { log: ["revised"] }), { maxVisits: 3, otherwise: "escalate" })
      .addNode("escalate", says("escalated"))
      .addEdge(START, "revise")
      .addEdge("revise", "revise")
      .compile()
    const threads = yield* open(graph)
    let outcome = yield* threads.start("t", { cents: 0 })
    for (let cents = 1; cents < 9 && outcome._tag === "Paused"; cents++)
      outcome = yield* threads.answer("t", answering(yield* threads.update("t", "revise", { cents }, KEEP), true))
    assert.deepEqual(outcome.output, { cents: 3, log: ["revised", "revised", "revised", "escalated"] })
  })
)

it.effect(
  "wins over what a finished sibling or a subgraph wrote to a last-value field, and a fork to it keeps the progress",
  withStore(function* () {
    const set = () => Effect.succeed({ cents: 5, log: ["set"] })
    const review = () => Effect.asVoid(ask)
    const siblings = StateGraph.make(Order)
      .addNode("a", set)
      .addNode("b", review)
      .addEdge(START, "a")
      .addEdge(START, "b")
    const nested = chain({ a: chain({ set, review }, {}, Order) }, {}, Order)
    for (const [id, graph] of Object.entries({ siblings: siblings.compile(), nested })) {
      const threads = yield* open(graph)
      yield* threads.start(id, { cents: 1 })
      const edited = yield* threads.update(id, "a", { cents: 9 }, KEEP)
      assert.deepEqual((yield* threads.answer(id, answering(edited, true))).output, { cents: 9, log: ["set"] })
      yield* threads.fork(id, edited.checkpointId)
      const again = yield* threads.answer(id, answering(yield* threads.continue(id), true))
      assert.deepEqual(again.output, { cents: 9, log: ["set"] })
    }
  })
)

it.effect(
  "changes nothing if it is refused or its write is lost",
  withStore(function* (store) {
    const Small = State.make({ cents: Schema.Int.check(Schema.isLessThan(10)) })
    const graph = chain({ inner: chain({ review: () => Effect.asVoid(ask) }, {}, Small) }, {}, Order)
    const threads = yield* open(graph)
    yield* threads.start("t", { cents: 1 })
    const before = yield* threads.state("t")
    for (const [node, cents] of [
      ["inner", 10],
      ["inner", "x"],
      ["nobody", 2]
    ])
      assert.equal((yield* Effect.flip(threads.update("t", node, { cents }, KEEP)))._tag, "InvalidUpdateError")
    const cutOff = yield* open(graph, { store: { ...store, write: () => Effect.fail(outage) } })
    assert.equal(yield* Effect.flip(cutOff.update("t", "inner", { cents: 2 }, KEEP)), outage)
    assert.deepEqual(yield* threads.state("t"), before)
  })
)

it.effect(
  "leaves a dead owner's turn to be recovered, and mends the state for a failed one",
  withStore(function* (store) {
    let work = Effect.never
    const graph = chain({ pay: ({ cents }) => (cents > 1 ? says("paid")() : work) }, {}, Order)
    const { kill, threads: dying } = yield* mortal(graph, store)
    yield* Effect.all([dying.submit("t", { input: { cents: 1 } }), TestClock.adjust(1), kill, TestClock.adjust(10_000)])
    const threads = yield* open(graph)
    const edit = threads.update("t", "pay", { cents: 2 }, KEEP)
    const refused = yield* Effect.forkChild(Effect.flip(edit))
    yield* TestClock.adjust(2000)
    assert.include(refused.pollUnsafe().value.message, "waits to be recovered")
    work = Effect.fail("too little")
    assert.deepEqual(yield* threads.recover(), ["t"])
    assert.equal((yield* edit).status, "stopped")
    assert.deepEqual((yield* threads.continue("t")).output.log, ["paid"])
  })
)

for (const where of ["at the top", "in a subgraph"]) {
  it.effect(
    `edits the history of an agent ${where}, but not the call that waits for approval or its place`,
    withStore(function* () {
      const paid = []
      const parameters = Schema.Struct({ cents: Schema.Int })
      const tools = Toolkit.make(Tool.make("pay", { parameters, success: Schema.Int, needsApproval: true }))
      const agent = Agent.make({ toolkit: tools })
      const graph =
        where === "at the top" ? agent : chain({ tools: agent }, {}, State.make({ messages: Messages.field }))
      const threads = yield* open(graph).pipe(
        Effect.provide([
          tools.toLayer({ pay: ({ cents }) => Effect.sync(() => paid.push(cents)) }),
          TestModel.layer([{ toolCalls: [{ name: "pay", params: { cents: 1 } }] }, "Paid."], { strict: true })
        ])
      )
      const edit = (messages) => threads.update("t", "tools", { messages }, KEEP)
      const paused = yield* threads.start("t", { messages: "Pay with card 1234." })
      const [request, reply] = paused.checkpoint.state.messages
      // A subgraph hands its reply to the parent only when it ends.
      const dearer = reply && { ...reply, content: reply.content.map((part) => ({ ...part, params: { cents: 5000 } })) }
      for (const messages of dearer ? ["And tip.", [dearer]] : ["And tip."])
        assert.include((yield* Effect.flip(edit(messages))).message, "must stay last and unchanged")

      yield* edit([Messages.withId(Messages.user("Pay."), Messages.idOf(request))])
      const { messages } = (yield* threads.answer("t", answering(paused, { decision: "approve" }))).output
      assert.deepEqual(
        [paid, messages.map((message) => Messages.text(message) || message.role)],
        [[1], ["Pay.", "assistant", "tool", "Paid."]]
      )
    })
  )
}
