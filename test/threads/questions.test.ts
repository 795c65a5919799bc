import { assert, it } from "@effect/vitest"
import { Deferred, Effect, Schema } from "effect"
import { START, StateGraph, Task } from "effect-stategraph"
import { answering, chain, entries, Log, open, says, withStore } from "./fixtures.ts"

const asks =
  (schema = Schema.Json, question = "?") =>
  () =>
    Effect.map(Task.ask(question, schema), (answer) => ({ log: [answer] }))

it.effect(
  "one email across two resumes",
  withStore(function* () {
    let emails = 0
    const graph = chain({
      a: () =>
        Effect.andThen(
          Task.once("mail", Schema.Int, () => Effect.sync(() => ++emails)),
          Effect.andThen(asks()(), asks()())
        )
    })
    const first = yield* (yield* open(graph)).start("t", {})
    const second = yield* (yield* open(graph)).answer("t", answering(first, 1))
    assert.deepEqual([(yield* (yield* open(graph)).answer("t", answering(second, 2))).output.log, emails], [[2], 1])
  })
)

it.effect(
  "parallel questions reach their askers, and the third branch runs once",
  withStore(function* () {
    let runs = 0
    let slow = "a"
    const asker = (name) => () =>
      Effect.andThen(Effect.replicateEffect(Effect.yieldNow, name === slow ? 9 : 0), asks(Schema.String, name)())
    const graph = StateGraph.make(Log)
      .addNode("a", asker("a"))
      .addNode("b", asker("b"))
      .addNode("c", () => Effect.sync(() => ({ log: [++runs] })))
      .addConditionalEdges(START, () => ["a", "b", "c"])
      .compile()
    const {
      questions: [a, b]
    } = yield* (yield* open(graph)).start("t", {})
    assert.deepEqual([a.question, b.question, a.id === b.id], ["a", "b", false])
    slow = "b"
    assert.deepEqual((yield* (yield* open(graph)).answer("t", { [b.id]: "B" })).questions, [a])
    assert.deepEqual((yield* (yield* open(graph)).answer("t", { [a.id]: "A" })).output.log, ["A", "B", 1])
  })
)

it.effect(
  "false, 0, an empty string and null are answers",
  withStore(function* () {
    const threads = yield* open(
      chain({ a: () => Effect.map(Effect.replicateEffect(Task.ask("?", Schema.Json), 4), (log) => ({ log })) })
    )
    let outcome = yield* threads.start("t", {})
    for (const answer of [false, 0, "", null]) outcome = yield* threads.answer("t", answering(outcome, answer))
    assert.deepEqual(outcome.output.log, [false, 0, "", null])
  })
)

it.effect(
  "a malformed answer is not stored, and a correct one resumes",
  withStore(function* (store) {
    const threads = yield* open(chain({ a: asks(Schema.Int.check(Schema.makeFilter((n) => n % 7 === 0))) }))
    const paused = yield* threads.start("t", {})
    assert.equal((yield* Effect.flip(threads.answer("t", answering(paused, "MALFORMED"))))._tag, "InvalidAnswerError")
    assert.equal(
      (yield* Effect.flip(threads.submit("t", { answers: answering(paused, 8) })))._tag,
      "InvalidAnswerError"
    )
    assert.notInclude(
      JSON.stringify([yield* entries(store), yield* store.head({ graph: "graph", id: "t" })]),
      "MALFORMED"
    )
    assert.include(yield* threads.state("t"), { status: "paused", error: undefined })
    assert.deepEqual((yield* threads.answer("t", answering(paused, 14))).output.log, [14])
  })
)

it.effect(
  "catch-all handling and retries do not see a pause",
  withStore(function* () {
    let attempts = 0
    const wrapped = Effect.suspend(() => (attempts++, asks()())).pipe(
      Effect.retry({ times: 3 }),
      Effect.catchCause(says("caught"))
    )
    const threads = yield* open(chain({ a: () => wrapped }))
    const paused = yield* threads.start("t", {})
    assert.deepEqual([paused._tag, attempts], ["Paused", 1])
    assert.deepEqual((yield* threads.answer("t", answering(paused, "yes"))).output.log, ["yes"])
  })
)

it.effect(
  "a nested graph goes on at its second node, and stops at its own breakpoint",
  withStore(function* () {
    let runs = 0
    const inner = chain(
      { first: () => Effect.sync(() => ({ log: [++runs] })), second: asks(), third: says("z") },
      { pauseBefore: ["third"] }
    )
    const graph = chain({ before: says("a"), inner })
    const paused = yield* (yield* open(graph)).start("t", {})
    yield* (yield* open(graph)).answer("t", answering(paused, "yes"))
    const threads = yield* open(graph)
    assert.deepEqual((yield* threads.state("t")).breakpoints, [{ when: "before", node: "third", path: ["inner"] }])
    assert.deepEqual((yield* threads.continue("t")).output.log, ["a", 1, "yes", "z"])
  })
)

it.effect(
  "each fork of a paused checkpoint sees its own answer",
  withStore(function* () {
    const threads = yield* open(chain({ a: says("a"), b: asks() }))
    const original = yield* threads.start("t", {})
    const { checkpointId } = yield* threads.state("t")
    for (const answer of ["yes", "no"]) {
      yield* threads.fork("t", checkpointId)
      const paused = yield* threads.continue("t")
      assert.equal((yield* Effect.flip(threads.answer("t", answering(original, answer))))._tag, "InvalidAnswerError")
      assert.deepEqual((yield* threads.answer("t", answering(paused, answer))).output.log, ["a", answer])
    }
    const ends = (yield* threads.history("t", { branches: true })).filter(({ next }) => next.length === 0)
    assert.deepEqual(
      ends.map(({ state }) => state.log[1]),
      ["no", "yes"]
    )
    assert.equal((yield* Effect.flip(threads.fork("t", 999)))._tag, "ThreadNotFoundError")
  })
)

it.effect(
  "an answer to a missing or finished thread writes nothing",
  withStore(function* (store) {
    const threads = yield* open(chain({ a: says("a") }))
    assert.equal((yield* Effect.flip(threads.answer("t", { q: 1 })))._tag, "ThreadNotFoundError")
    assert.deepEqual(yield* threads.list(), [])
    yield* threads.start("t", {})
    const before = [yield* entries(store), yield* threads.state("t")]
    for (const answers of [{ q: 1 }, {}])
      assert.equal((yield* Effect.flip(threads.answer("t", answers)))._tag, "InvalidAnswerError")
    assert.deepEqual([yield* entries(store), yield* threads.state("t")], before)
  })
)

it.effect(
  "a pruned thread that waits for approval resumes",
  withStore(function* () {
    const threads = yield* open(chain({ a: says("a"), b: says("b"), c: says("c"), d: asks() }))
    const paused = yield* threads.start("t", {}, { requestId: "r" })
    const before = yield* threads.state("t")
    yield* threads.prune("t", { keep: 2 })
    assert.deepEqual(
      [yield* threads.state("t"), (yield* threads.history("t")).map(({ step }) => step)],
      [before, [3, 2]]
    )
    yield* threads.prune("t", { keep: 1 })
    assert.equal((yield* threads.start("t", {}, { requestId: "r" }))._tag, "Paused")
    assert.deepEqual((yield* threads.answer("t", answering(paused, "ok"))).output.log, ["a", "b", "c", "ok"])
  })
)

for (const [resolution, log, runs] of [
  [{ result: 7 }, [7], 1],
  ["rerun", [2], 2]
]) {
  it.effect(
    `resolves an unknown outcome with ${JSON.stringify(resolution)} after its owner has gone`,
    withStore(function* () {
      const keys = []
      const started = yield* Deferred.make()
      const pay = (key) =>
        keys.push(key) === 1 ? Effect.andThen(Deferred.succeed(started, 0), Effect.never) : Effect.succeed(keys.length)
      const graph = chain({ a: () => Effect.map(Task.once("pay", Schema.Int, pay), (n) => ({ log: [n] })) })
      yield* Effect.scoped(
        Effect.flatMap(open(graph), (threads) =>
          Effect.andThen(threads.submit("t", { input: {} }), Deferred.await(started))
        )
      )
      const threads = yield* open(graph)
      assert.deepEqual(yield* threads.recover(), ["t"])
      const paused = yield* threads.wait("t")
      assert.deepEqual(
        [paused.questions[0].kind, paused.questions[0].question.idempotencyKey],
        ["unknown-outcome", keys[0]]
      )
      assert.deepEqual(
        [(yield* threads.answer("t", answering(paused, resolution))).output.log, keys.length, new Set(keys).size],
        [log, runs, 1]
      )
    })
  )
}

it.effect(
  "gives each question its own copy of the answer's JSON Schema",
  withStore(function* () {
    const Answer = Schema.Struct({ ok: Schema.Boolean })
    const threads = yield* open(chain({ a: () => Effect.asVoid(Task.ask("?", Answer)) }))
    const schemaOf = (id) => Effect.map(threads.start(id, {}), ({ questions }) => questions[0].answerSchema)
    ;(yield* schemaOf("first")).required.push("more")
    assert.deepEqual((yield* schemaOf("second")).required, ["ok"])
  })
)
