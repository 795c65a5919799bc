import { assert, it } from "@effect/vitest"
import { Context, Effect, Layer, Schema } from "effect"
import { START, StateGraph, Task, Thread } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, entries, Log, mortal, open, scheduled, withStore } from "./fixtures.ts"

class Token extends Context.Service()("Token") {}

const options = {
  context: Schema.Struct({ user: Schema.String }),
  provide: ({ context }) => Layer.succeed(Token, `secret of ${context.user}`)
}
const as = (user) => ({ context: { user } })
const who = () => Effect.map(Token, (token) => ({ log: [token.slice("secret of ".length)] }))
const ask = () => Effect.asVoid(Task.ask("May I?", Schema.Boolean))
const Go = Task.signal("go", Schema.Void)

it.effect(
  "goes on under the first input's context after an answer, a timer, a signal and a takeover, and stores no credential",
  withStore(function* (store) {
    let work = Effect.never
    const graph = chain({
      ask,
      answered: who,
      inner: chain({ nap: () => Task.sleep("1 day"), woken: who }),
      wait: () => Task.receive(Go),
      hang: () => work,
      last: () =>
        Effect.flatMap(Task.call("k", chain({ who }), {}), ({ log }) =>
          Effect.map(Thread.Current, (current) => ({ log: [...log, current] }))
        )
    })
    const { kill, threads: dying } = yield* mortal(graph, store, options)
    const paused = yield* dying.start("t", {}, as("ann"))
    yield* dying.answer("t", answering(paused, true), as("admin"))
    const threads = yield* scheduled(graph, options)
    yield* Effect.all([
      TestClock.adjust("1 day"),
      Effect.scoped(Effect.andThen(threads.signal("t", Go, undefined), TestClock.adjust(1))),
      kill
    ])
    yield* threads.cancel("t")
    const { kill: again, threads: next } = yield* mortal(graph, store, options)
    yield* Effect.all([next.submit("t"), TestClock.adjust(1), again])
    work = Effect.void
    yield* TestClock.adjust("10 seconds")
    const { context, state } = yield* threads.state("t")
    assert.deepEqual(
      [context, state.log],
      [{ user: "ann" }, ["ann", "ann", "ann", { id: "t", context: { user: "ann" } }]]
    )
    assert.notInclude(JSON.stringify(yield* entries(store)), "secret")
  })
)

it.effect(
  "records who answered each question",
  withStore(function* () {
    const threads = yield* open(chain({ inner: chain({ ask }) }), options)
    const paused = yield* threads.start("t", {}, as("ann"))
    yield* Effect.andThen(TestClock.adjust(5), threads.answer("t", answering(paused, true), as("admin")))
    const [{ answered, at }] = (yield* threads.history("t", { inner: true })).filter((step) => step.answered)
    assert.deepEqual([at, answered], [5, { question: paused.questions[0], answer: true, context: { user: "admin" } }])
  })
)

it.effect(
  "runs each input under its own context, and a fork or an abandoned task under that of the work",
  withStore(function* () {
    const graph = StateGraph.make(Log)
      .addNode("a", () => Effect.andThen(ask(), who), { onAbandon: who })
      .addEdge(START, "a")
      .compile()
    const threads = yield* open(graph, options)
    const approve = (paused) => Effect.map(threads.answer("t", answering(paused, true)), ({ output }) => output.log)
    yield* threads.start("t", {}, as("ann"))
    assert.deepEqual(yield* approve(yield* threads.start("t", {}, { ...as("bob"), abandon: true })), ["ann", "bob"])
    yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)
    yield* threads.prune("t", { keep: 1 })
    assert.deepEqual(yield* approve(yield* threads.continue("t")), ["ann"])
  })
)

it.effect(
  "refuses a missing, wrong or unexpected context, and a request id that comes again under another",
  withStore(function* () {
    const threads = yield* open(chain({ who }), options)
    const refused = [
      threads.start("t", {}),
      threads.start("t", {}, as(1)),
      threads.send("t", {}),
      (yield* open(chain({ ask }))).start("t", {}, as("ann"))
    ]
    for (const request of refused)
      assert.include(yield* Effect.flip(request), { _tag: "InvalidInputError", field: "context" })
    yield* threads.start("t", {}, { ...as("ann"), requestId: "r" })
    assert.equal((yield* Effect.flip(threads.start("t", {}, { ...as("bob"), requestId: "r" }))).field, "request id")
  })
)

it.effect(
  "builds and releases the services for each turn, and fails a turn whose services cannot be built",
  withStore(function* () {
    const events = []
    let revoked = false
    const token = Effect.acquireRelease(
      Effect.suspend(() =>
        revoked ? Effect.fail("revoked") : Effect.sync(() => (events.push("built"), "secret of ann"))
      ),
      () => Effect.sync(() => events.push("released"))
    )
    const threads = yield* open(chain({ ask, who }), { ...options, provide: () => Layer.effect(Token, token) })
    const answer = threads.answer("t", answering(yield* threads.start("t", {}, as("ann")), true))
    revoked = true
    assert.deepEqual([yield* Effect.flip(answer), (yield* threads.state("t")).status], ["revoked", "failed"])
    revoked = false
    assert.deepEqual([(yield* answer).output.log, events], [["ann"], ["built", "released", "built", "released"]])
  })
)

it.effect(
  "fails by name on a thread from before the context, and goes on under a migration",
  withStore(function* () {
    const paused = yield* (yield* open(chain({ ask, who }))).start("t", {})
    const answer = (migrations) =>
      Effect.flatMap(open(chain({ ask, who }), { ...options, migrations }), (threads) =>
        threads.answer("t", answering(paused, true))
      )
    assert.include(yield* Effect.flip(answer([])), { _tag: "ThreadMismatchError", field: "context" })
    assert.deepEqual((yield* answer([{ context: () => ({ user: "nobody" }) }])).output.log, ["nobody"])
  })
)
