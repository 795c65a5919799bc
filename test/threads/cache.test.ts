import { assert, describe, it } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { Checkpoint, State, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { stores } from "../support/stores.ts"
import { answering, chain, open, outage, says, withStore } from "./fixtures.ts"

/** Enough to make a thread worth keeping. Each item is a blob. */
const long = (mark = "a") => ({ log: [mark.repeat(20_000), `${mark}!`.repeat(10_000)] })
const graph = chain({ a: says("a") })

/** The threads of a process that counts its reads of a log. */
const counted = Effect.fnUntraced(function* (store, options = {}, of = graph) {
  let reads = 0
  const threads = yield* open(of, {
    ...options,
    store: { ...store, read: (...args) => (reads++, store.read(...args)) }
  })
  const readsOf = (effect) => Effect.suspend(() => ((reads = 0), Effect.map(effect, () => reads)))
  return { threads, readsOf }
})

const stateInStore = (id, of = graph) => Effect.flatMap(open(of, { cacheSize: 0 }), (threads) => threads.state(id))

for (const { layer, name, skip } of stores)
  describe.skipIf(skip)(name, () => {
    it.effect(
      "does not read a long thread again for its next turn, a repeat, a refusal or its state",
      withStore(function* (store) {
        const { readsOf, threads } = yield* counted(store)
        yield* threads.start("t", long())
        const turn = threads.start("t", { log: [1] }, { requestId: "r" })
        const refused = Effect.flip(threads.answer("t", { none: 1 }))
        assert.equal(yield* readsOf(Effect.all([turn, turn, refused, threads.state("t"), threads.start("t", {})])), 0)
        assert.deepEqual(yield* threads.state("t"), yield* stateInStore("t"))

        const reader = yield* counted(store)
        assert.equal(yield* reader.readsOf(Effect.all([reader.threads.state("t"), reader.threads.state("t")])), 1)
      }, layer)
    )

    it.effect(
      "sees another process's turn, fork, and new thread of the same id",
      withStore(function* () {
        const [here, there] = [yield* open(graph), yield* open(graph)]
        const tail = (id) => Effect.map(here.start(id, {}), ({ output }) => output.log.slice(2))
        for (const id of ["turn", "fork", "anew"]) yield* here.start(id, long())

        yield* there.start("turn", { log: ["there"] })
        assert.deepEqual(yield* tail("turn"), ["a", "there", "a", "a"])
        yield* there.fork("fork", (yield* there.history("fork")).at(-1).checkpointId)
        assert.deepEqual((yield* here.state("fork")).state, long())
        // Its epoch and its log's length are those of the deleted one.
        yield* there.delete("anew")
        yield* there.start("anew", long("b"))
        assert.deepEqual((yield* here.start("anew", {})).output.log, [...long("b").log, "a", "a"])
      }, layer)
    )

    it.effect(
      "stores a large value again that another process has pruned away",
      withStore(function* () {
        const replacing = chain({ a: () => Effect.void }, undefined, State.make({ text: Schema.String }))
        const [here, there] = [yield* open(replacing), yield* open(replacing)]
        const [first, second] = ["a".repeat(40_000), "b".repeat(40_000)]
        for (const text of [first, second]) yield* here.start("t", { text })
        yield* there.prune("t", { keep: 1 })
        yield* here.start("t", { text: first })
        assert.equal((yield* stateInStore("t", replacing)).state.text, first)
      }, layer)
    )
  })

it.effect(
  "keeps the most recently used threads that fit, and no short one",
  withStore(function* (store) {
    const { readsOf, threads } = yield* counted(store, { cacheSize: 100_000 })
    for (const id of ["a", "b", "a", "c"]) yield* threads.start(id, id === "a" ? long() : long(id))
    yield* threads.start("short", {})
    yield* threads.start("too long", { log: ["x".repeat(100_000)] })
    const reads = yield* Effect.forEach(["short", "too long", "a", "c", "b"], (id) => readsOf(threads.state(id)))
    assert.deepEqual(reads, [1, 1, 0, 0, 1])
    assert.equal((yield* Effect.flip(open(graph, { cacheSize: -1 }))).option, "cacheSize")
  })
)

it.effect(
  "does not keep what the store failed to write",
  withStore(function* (store) {
    const write = (lease, written) =>
      written.entries?.some(({ data }) => data.includes("lost")) ? Effect.fail(outage) : store.write(lease, written)
    const failing = chain({ a: says("a"), b: says("lost") })
    const threads = yield* open(failing, { store: { ...store, write } })
    yield* Effect.flip(threads.start("t", long()))
    assert.deepEqual(yield* threads.state("t"), yield* stateInStore("t", failing))
  })
)

it.effect(
  "is not changed through what a caller or a node was given, and does not change it",
  withStore(function* () {
    const Dated = State.make({ log: State.append(Schema.String), dates: State.append(Schema.Date) })
    const asking = chain(
      {
        a: () =>
          Effect.gen(function* () {
            const record = yield* Task.once("x", Schema.Json, () => Effect.succeed({ uses: 0 }))
            const { uses } = record
            Reflect.set(record, "uses", 1)
            yield* Task.ask({ about: "this" }, Schema.Null)
            return { log: [`${uses} uses`] }
          })
      },
      undefined,
      Dated
    )
    const threads = yield* open(asking)
    const paused = yield* threads.start("t", { ...long(), dates: [new Date(1)] })
    for (const { questions, state } of [paused.checkpoint, yield* threads.state("t")]) {
      Reflect.set(questions[0].question, "about", "that")
      state.dates[0].setTime(2)
    }
    const before = yield* threads.state("t")
    assert.deepEqual([before.questions[0].question, before.state.dates], [{ about: "this" }, [new Date(1)]])
    assert.equal((yield* threads.answer("t", answering(before, null))).output.log.at(-1), "0 uses")
    assert.deepEqual(before.state.log, long().log)
  })
)

it.effect(
  "leaves a checkpoint as it was given while a called graph goes on",
  withStore(function* () {
    const asks = () => Effect.map(Task.ask("Next?", Schema.String), (answer) => ({ log: [answer] }))
    const child = chain({ a: asks, b: asks, c: asks })
    const calling = chain({ a: () => Task.call("child", child, { log: ["start"] }) })
    const print = Schema.encodeSync(Schema.fromJsonString(Checkpoint.schema(calling)))
    const threads = yield* open(calling)
    yield* threads.start("t", long())
    const paused = yield* threads.wait("t")
    const printed = print(paused.checkpoint)
    let outcome = paused
    for (const answer of ["1", "2", "3"]) outcome = yield* threads.answer("t", answering(outcome, answer))
    assert.deepEqual(outcome.output.log.slice(2), ["start", "1", "2", "3"])
    assert.equal(print(paused.checkpoint), printed)
  })
)

const endings = { fails: Effect.fail("no"), "is cancelled": Effect.never, pauses: Task.ask("?", Schema.Null) }

for (const [ending, end] of Object.entries(endings))
  it.effect(
    `does not keep what a node changed in place before its run ${ending}`,
    withStore(function* () {
      const Box = Schema.Struct({ tags: Schema.ReadonlySet(Schema.Int) })
      const Mutable = State.make({
        log: State.append(Schema.String),
        counts: Schema.optionalKey(Schema.ReadonlyMap(Schema.String, Schema.Int)),
        boxes: State.append(Box)
      })
      let starts = 0
      const changing = ({ boxes, counts }) => {
        const seen = `${counts.size} ${boxes[0].tags.size}`
        if (++starts > 2) return Effect.succeed({ log: [seen] })
        counts.set(`${starts}`, 1)
        boxes[0].tags.add(starts)
        return end
      }
      const of = chain({ a: changing }, undefined, Mutable)
      const threads = yield* open(of)
      // The first turn has the caller's own values, and the second those that the cache gave.
      for (const input of [{ ...long(), counts: new Map(), boxes: [{ tags: new Set() }] }, {}]) {
        const turn = yield* Effect.forkChild(threads.start("t", input, { abandon: true }))
        yield* TestClock.adjust(1)
        if (end === Effect.never) yield* threads.cancel("t")
        yield* Fiber.await(turn)
        const { state } = yield* threads.state("t")
        assert.deepEqual([state.counts.size, state.boxes[0].tags.size], [0, 0])
      }
      assert.equal((yield* threads.start("t", {}, { abandon: true })).output.log.at(-1), "0 0")
    })
  )
