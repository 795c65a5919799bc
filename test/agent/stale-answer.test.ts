import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Schema } from "effect"
import { Agent, Checkpoint, Checkpointer, Messages, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, mortal, open } from "../threads/fixtures.ts"
import { call, calls, question, scenario, toolkit } from "./fixtures.ts"

const give = (answer) => calls({ name: "final_answer", params: { answer } })
const handOver = calls({ name: "transfer_to_human" })
const judge = Agent.make({
  answer: Schema.Int,
  toolkit,
  approval: { refund: true },
  handoffs: { human: "To a person" }
})
const desk = (answer) => StateGraph.make(State.make({ messages: Messages.field, answer }))
// `null` is a value of this field, so it cannot stand for an absent one in the store.
const Absent = Schema.optionalKey(Schema.NullOr(Schema.Int))
const court = (answer = Absent) =>
  desk(answer)
    .addSubgraph("judge", judge, { ends: ["human"] })
    .addNode("human", () => Effect.void)
    .addEdge(START, "judge")
const around = (answer) => desk(answer).addSubgraph("court", court().compile()).addEdge(START, "court").compile()
/** A sibling of the agent holds up the second turn's superstep, so the hand-over is stored before it is merged. */
const beside = (work) =>
  court()
    .addNode("clerk", ({ answer }) => (answer === undefined ? Effect.void : Effect.asVoid(work)))
    .addEdge(START, "clerk")
    .compile()
const asking = beside(Task.ask("Go on?", Schema.Boolean))

const parents = {
  "an optionalKey field": court().compile(),
  "an optional field": court(Schema.optional(Schema.Int)).compile(),
  "a field two graphs up": around(Absent)
}

for (const [name, graph] of Object.entries(parents)) {
  describe(`the first turn's answer in ${name}`, () => {
    const secondTurn = (script, body) =>
      scenario([give(1), ...script], function* () {
        const threads = yield* open(graph)
        assert.equal((yield* threads.start("t", question)).output.answer, 1)
        yield* body(threads, yield* Effect.result(threads.start("t", question)))
      })

    it.effect("is gone after a hand-over", () =>
      secondTurn([handOver], function* (threads, { success }) {
        assert.isUndefined(success.output.answer)
        assert.notProperty((yield* (yield* open(graph)).state("t")).state, "answer")
      })
    )

    it.effect("is gone after a failure, and the turn can go on to its own", () =>
      secondTurn(["Prose.", "Prose.", "Prose.", give(2)], function* (threads, { failure }) {
        assert.equal(failure._tag, "IncompleteReplyError")
        assert.isUndefined((yield* (yield* open(graph)).state("t")).state.answer)
        assert.equal((yield* threads.continue("t")).output.answer, 2)
      })
    )

    it.effect("is gone after the second turn is abandoned", () =>
      secondTurn([calls(call("refund", 1)), calls(call("refund", 2))], function* (threads) {
        yield* threads.start("t", question, { abandon: true })
        assert.isUndefined((yield* threads.state("t")).state.answer)
      })
    )
  })
}

for (const { layer, name, skip } of stores) {
  it.live.skipIf(skip)(`on ${name}, a hand-over unsets the answer across a sibling's pause, and in the history`, () =>
    scenario([give(1), handOver], function* () {
      yield* Effect.gen(function* () {
        yield* (yield* open(asking)).start("t", question)
        const paused = yield* (yield* open(asking)).start("t", question)
        assert.notProperty((yield* (yield* open(asking)).state("t")).state, "answer")
        const { output } = yield* (yield* open(asking)).answer("t", answering(paused, true))
        assert.notProperty(output, "answer")
        assert.deepEqual(yield* writtenAnswers(yield* open(asking)), [undefined, 1])
      }).pipe(Effect.scoped, Effect.provide(layer, { local: true }))
    })
  )
}

const writtenAnswers = (threads) =>
  Effect.map(threads.history("t", { tasks: true }), (steps) =>
    steps
      .flatMap(({ tasks }) => tasks.filter(({ node }) => node === "judge"))
      .flatMap(({ updates }) => updates.filter((update) => "answer" in update).map(({ answer }) => answer))
  )

it.effect("the history shows a hand-over that was merged at once", () =>
  scenario([give(1), handOver], function* () {
    const threads = yield* open(court().compile())
    yield* Effect.replicateEffect(threads.start("t", question), 2)
    assert.deepEqual(yield* writtenAnswers(threads), [undefined, 1])
  })
)

it.effect("a hand-over unsets the answer across a crash", () => {
  const hanging = Deferred.makeUnsafe()
  const hang = Effect.andThen(Effect.sleep("1 second"), Effect.andThen(Deferred.succeed(hanging, 0), Effect.never))
  return scenario([give(1), handOver], function* () {
    const { kill, threads } = yield* mortal(beside(hang), yield* Checkpointer.Checkpointer)
    yield* threads.start("t", question)
    yield* Effect.forkChild(threads.start("t", question))
    while (!(yield* Deferred.isDone(hanging))) yield* TestClock.adjust("100 millis")
    yield* kill
    yield* TestClock.adjust("5 minutes")
    assert.notProperty((yield* (yield* open(beside(Effect.void))).continue("t")).output, "answer")
  })
})

it.effect("a pending hand-over unsets the answer under its new name, and a migration is given only JSON", () =>
  scenario([give(1), handOver], function* () {
    const threads = yield* open(asking)
    yield* threads.start("t", question)
    const paused = yield* threads.start("t", question)
    const renamed = StateGraph.make(State.make({ messages: Messages.field, verdict: Absent }))
      .addSubgraph("judge", judge, { ends: ["human"] })
      .addNode("human", () => Effect.void)
      .addNode("clerk", () => Effect.asVoid(Task.ask("Go on?", Schema.Boolean)))
      .addEdge(START, "judge")
      .addEdge(START, "clerk")
      .compile()
    const update = (values) => (assert.notInclude(Object.values(values), undefined), values)
    const newer = yield* open(renamed, { migrations: [{ fields: { answer: "verdict" }, update }] })
    assert.notProperty((yield* newer.answer("t", answering(paused, true))).output, "verdict")
  })
)

it.effect("a copy of the graph goes on from a checkpoint with a pending hand-over, also as text", () =>
  scenario([handOver], function* () {
    const paused = yield* asking.run({ ...question, answer: 1 })
    const copy = beside(Task.ask("Go on?", Schema.Boolean))
    const Text = Schema.fromJsonString(Checkpoint.schema(copy))
    const read = yield* Schema.decodeEffect(Text)(yield* Schema.encodeEffect(Text)(paused.checkpoint))
    for (const checkpoint of [paused.checkpoint, read])
      assert.notProperty(yield* copy.invoke(checkpoint, { answers: answering(paused, true) }), "answer")
  })
)

it.effect("a field that cannot be absent keeps its value", () =>
  scenario([handOver], function* () {
    assert.equal((yield* around(Schema.NullOr(Schema.Int)).invoke({ ...question, answer: 1 })).answer, 1)
  })
)

it.effect("a node's own undefined is still no write to an optionalKey field", () =>
  Effect.gen(function* () {
    const graph = desk(Absent)
      .addNode("node", () => Effect.succeed({ answer: undefined }))
      .addEdge(START, "node")
      .compile()
    assert.equal((yield* graph.invoke({ answer: 1 })).answer, 1)
  })
)
