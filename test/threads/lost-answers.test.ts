// A repeat of an answer that was never stored, after other requests have run.
import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, mortal, open, withStore } from "./fixtures.ts"

const R = { requestId: "r" }

/** A thread that asks twice at once, and whose process dies after it has stored only `stored` of the request's answers. */
const afterCrash = Effect.fnUntraced(function* (store, stored) {
  let hangs = false
  const ask = (name) => Effect.suspend(() => (hangs && name !== stored ? Effect.never : Task.ask(name, Schema.String)))
  const graph = chain({
    ask: () => Effect.map(Task.all({ a: ask("a"), b: ask("b") }), ({ a, b }) => ({ log: [a, b] }))
  })
  const { kill, threads: dying } = yield* mortal(graph, store)
  const [a, b] = (yield* dying.start("t", {})).questions.map(({ id }) => id)
  const answers = { [a]: "mine", [b]: "mine" }
  hangs = true
  yield* Effect.forkChild(dying.answer("t", answers, R))
  yield* Effect.all([TestClock.adjust(1), kill, TestClock.adjust("10 seconds")])
  hangs = false
  const threads = yield* open(graph)
  return { threads, a, b, repeat: threads.answer("t", answers, R) }
})

const others = {
  "another answer": ({ a, b, threads }) => threads.answer("t", { [a]: "other", [b]: "other" }),
  "new input": ({ threads }) => threads.start("t", {}, { abandon: true }),
  "an edit": ({ threads }) => threads.update("t", "ask", {}),
  "a fork": ({ threads }) => Effect.flatMap(threads.history("t"), ([step]) => threads.fork("t", step.checkpointId))
}

for (const [name, other] of Object.entries(others)) {
  it.effect(
    `tells the repeat of a lost answer that its question is closed, after ${name} and a prune`,
    withStore(function* (store) {
      const crashed = yield* afterCrash(store, undefined)
      yield* Effect.andThen(other(crashed), crashed.threads.prune("t", { keep: 1 }))
      assert.equal((yield* Effect.flip(crashed.repeat))._tag, "InvalidAnswerError")
    })
  )
}

it.effect(
  "applies the part of a request that was lost, and only then calls it applied",
  withStore(function* (store) {
    const { repeat, threads } = yield* afterCrash(store, "a")
    yield* threads.continue("t")
    yield* threads.update("t", "ask", {}, { keepPending: true })
    assert.deepEqual((yield* repeat).output.log, ["mine", "mine"])
    yield* threads.start("t", {})
    assert.equal((yield* Effect.flip(repeat)).reason, "already-applied")
  })
)

it.effect(
  "does not call an answer applied that its node refused",
  withStore(function* () {
    const threads = yield* open(chain({ ask: () => Effect.asVoid(Task.ask("?", Schema.String)) }))
    const paused = yield* threads.start("t", {})
    const wrong = Effect.flip(threads.answer("t", answering(paused, 42), R))
    yield* Effect.andThen(wrong, threads.answer("t", answering(paused, "other")))
    assert.equal((yield* wrong)._tag, "InvalidAnswerError")
  })
)
