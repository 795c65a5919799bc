// Metadata, lists and deleteAll. What a store must do for them is in its contract, so most of this runs in memory.
import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Schema, Stream } from "effect"
import { Checkpointer, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestRunner } from "effect/cluster"
import { TestClock } from "effect/testing"
import { makeOwnStore } from "../release/own-store.ts"
import { stores } from "../support/stores.ts"
import { answering, chain, mortal, open, outage, passing, says, withStore } from "./fixtures.ts"

const [ada, bob] = [{ user: "ada" }, { user: "bob" }]
const ownedBy = (owner) => ({ metadata: owner, ifMetadata: owner })
const ids = (summaries) => summaries.map(({ id }) => id)

/** It does what the last line of its input says. */
const obeying = chain({
  obey: ({ log }) =>
    log.at(-1) === "hang"
      ? Effect.never
      : log.at(-1) === "ask"
        ? Effect.flatMap(Task.ask("Go on?", Schema.String), (answer) => says(answer)())
        : Effect.void
})

const places = [
  ...stores.map((store) => ({ ...store, serve: Thread.layer })),
  {
    name: "a cluster",
    skip: false,
    layer: Checkpointer.layerMemory,
    serve: (Threads, options) => Layer.provide(ClusterThreads.layer(Threads, options), TestRunner.layer)
  }
]

for (const { layer, name, serve, skip } of places)
  it.live.skipIf(skip)(`keeps users' threads apart on ${name}, from their making to their deletion`, () => {
    const Threads = Thread.define("graph", obeying)
    return Effect.gen(function* () {
      const threads = yield* Threads
      yield* threads.start("a", { log: ["ask"] }, { metadata: { ...ada, title: "Returns" } })
      yield* threads.submit("b", { input: { log: ["hang"] }, metadata: ada })
      yield* threads.send("b", { log: ["queued"] }, ownedBy(ada))
      yield* Stream.runDrain(threads.stream("c", { input: {}, metadata: ada }))
      yield* threads.send("d", {}, { metadata: bob })
      yield* threads.wait("d")
      assert.deepEqual(yield* threads.setMetadata("b", { title: "Busy" }), { ...ada, title: "Busy" })
      assert.deepEqual((yield* threads.state("a")).metadata, { ...ada, title: "Returns" })
      assert.deepEqual(ids(yield* threads.list({ where: ada })), ["a", "b", "c"])
      assert.deepEqual(ids(yield* threads.list({ where: ada, order: "updated" })), ["c", "b", "a"])

      for (const [id, ways] of Object.entries({ x: ["start", "start"], y: ["start", "send"], z: ["send", "send"] })) {
        const race = (user, index) => threads[ways[index]](id, { log: [user] }, ownedBy({ user }))
        const results = yield* Effect.forEach(["cy", "di"], (...args) => Effect.result(race(...args)), {
          concurrency: 2
        })
        const { user } = yield* threads.metadata(id)
        assert.deepEqual(
          results.map(({ _tag }) => _tag === "Success"),
          [user === "cy", user === "di"]
        )
      }
      const refused = yield* Effect.flip(threads.start("d", {}, ownedBy(ada)))
      assert.deepEqual([refused._tag, refused.field], ["InvalidInputError", "ifMetadata"])

      assert.deepEqual(yield* threads.deleteAll({ where: ada }), ["a", "b", "c"])
      assert.deepEqual((yield* Effect.flip(threads.inbox("b")))._tag, "ThreadNotFoundError")
      assert.deepEqual(ids(yield* threads.list({ where: bob })), ["d"])
    }).pipe(Effect.provide(Layer.provide(serve(Threads, { lease: "2 seconds" }), layer), { local: true }))
  })

describe("metadata", () => {
  it.effect(
    "is given by the input that makes the thread, and by no later or refused one",
    withStore(function* () {
      const threads = yield* open(obeying)
      yield* Effect.flip(threads.start("t", { log: 1 }, { metadata: bob }))
      yield* threads.start("t", {}, { metadata: ada })
      yield* threads.start("t", {}, { metadata: { ...bob, title: "T" } })
      yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)
      yield* threads.prune("t", { keep: 1 })
      assert.deepEqual(yield* threads.list(), [{ id: "t", status: "stopped", updatedAt: 0, metadata: ada }])
      yield* threads.start("plain", {})
      assert.notProperty(yield* threads.state("plain"), "metadata")
      assert.deepEqual(yield* threads.metadata("plain"), {})
    })
  )

  it.effect(
    "is set without touching the question, the order or the history",
    withStore(function* () {
      const threads = yield* open(obeying)
      const paused = yield* threads.start("t", { log: ["ask"] }, { metadata: { ...ada, draft: "yes", old: "" } })
      const before = yield* threads.state("t")
      yield* TestClock.adjust("1 hour")
      yield* threads.setMetadata("t", { title: "T", draft: undefined, old: null })
      assert.deepEqual(yield* threads.state("t"), { ...before, metadata: { ...ada, title: "T" } })
      assert.deepEqual((yield* threads.answer("t", answering(paused, "yes"))).output.log, ["ask", "yes"])
      assert.equal((yield* Effect.flip(threads.setMetadata("none", ada)))._tag, "ThreadNotFoundError")
    })
  )

  it.effect(
    "of a process that died before it stored its input belongs to nobody",
    withStore(function* (store) {
      const lost = { ...store, write: () => Effect.fail(outage), delete: () => Effect.fail(outage) }
      yield* Effect.flip((yield* open(obeying, { store: lost })).start("t", {}, ownedBy(bob)))
      const threads = yield* open(obeying)
      assert.equal((yield* Effect.flip(threads.metadata("t")))._tag, "ThreadNotFoundError")
      yield* TestClock.adjust("11 seconds")
      yield* threads.send("t", {}, ownedBy(ada))
      assert.deepEqual([yield* threads.metadata("t"), yield* threads.list({ where: bob })], [ada, []])
    })
  )

  it.effect(
    "keeps another user from joining a turn by its request id",
    withStore(function* () {
      const threads = yield* open(obeying)
      const request = { input: { log: ["hang"] }, requestId: "first" }
      yield* threads.submit("t", { ...request, ...ownedBy(ada) })
      assert.equal((yield* Effect.flip(threads.submit("t", { ...request, ...ownedBy(bob) })))._tag, "InvalidInputError")
      yield* threads.submit("t", { ...request, ...ownedBy(ada) })
    })
  )

  it.effect(
    "past its limits is refused, and so is a filter that would match everyone",
    withStore(function* () {
      const threads = yield* open(obeying)
      const keys = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, "v"]))
      const texts = [{ a: "x".repeat(256) }, { a: "\0" }, { a: "\ud800" }, { a: 1 }, { a: undefined }]
      const names = [{ "": "" }, { "a b": "" }, { ["k".repeat(65)]: "" }, JSON.parse('{"__proto__":""}')]
      for (const bad of [...texts, ...names, keys(17), new Map([["user", "ada"]]), "ada", null]) {
        const calls = [
          threads.start("t", {}, { metadata: bad }),
          threads.send("t", {}, { ifMetadata: bad }),
          threads.list({ where: bad }),
          threads.deleteAll({ where: bad })
        ]
        const fields = (yield* Effect.forEach(calls, Effect.flip)).map(({ field }) => field)
        assert.deepEqual(fields, ["metadata", "ifMetadata", "where", "where"])
      }
      assert.isEmpty(yield* threads.list())

      yield* threads.start("t", {}, { metadata: keys(16) })
      for (const [call, words] of [
        [threads.setMetadata("t", { k0: "new", more: "" }), "more than 16 keys"],
        [threads.deleteAll({ where: {} }), "at least one key"],
        [threads.submit("t", { metadata: ada }), "with input"],
        [threads.list({ order: "updated", after: "t" }), "`before`"],
        [threads.list({ order: "updated", before: "t" }), "`updatedAt`"],
        [threads.list({ before: { id: "t", updatedAt: 0 } }), "`after`"],
        [threads.list({ order: "newest" }), '"updated"']
      ])
        assert.include((yield* Effect.flip(call)).message, words)
      assert.deepEqual(yield* threads.metadata("t"), keys(16))
    })
  )

  it.effect("needs a store with a catalog, and says so", () =>
    Effect.gen(function* () {
      const threads = yield* open(obeying, { store: makeOwnStore() })
      yield* threads.start("t", {})
      for (const call of [
        threads.start("u", {}, { metadata: ada }),
        threads.metadata("t"),
        threads.setMetadata("t", ada),
        threads.list({ where: ada }),
        threads.list({ order: "updated" }),
        threads.deleteAll({ where: ada })
      ]) {
        const { isRetryable, message } = yield* Effect.flip(call)
        assert.deepEqual([isRetryable, message.endsWith("needs a store that has `catalog`")], [false, true])
      }
      assert.deepEqual(ids(yield* threads.list()), ["t"])
    })
  )
})

it.effect(
  "pages by recency without a repeat or a gap, while threads move and go",
  withStore(function* () {
    const threads = yield* open(obeying)
    for (const id of "abcdef") yield* passing(id === "c" ? 1 : 0, threads.start(id, {}, { metadata: ada }))
    const page = (before?) => threads.list({ where: ada, order: "updated", limit: 2, before })
    const first = yield* page()
    yield* TestClock.adjust(1)
    yield* Effect.all([threads.delete("e"), threads.start("f", {}), threads.start("g", {}, { metadata: ada })])
    const second = yield* page(first.at(-1))
    assert.equal(ids([...first, ...second, ...(yield* page(second.at(-1)))]).join(""), "fedcba")
  })
)

describe("deleteAll", () => {
  it.effect(
    "deletes many pages, a dead owner's thread, and one that only has a message",
    withStore(function* (store) {
      const { kill, threads: dying } = yield* mortal(obeying, store)
      yield* dying.submit("orphan", { input: { log: ["hang"] }, metadata: ada })
      yield* kill
      const unwoken = yield* open(obeying, { store: { ...store, acquire: () => Effect.fail(outage) } })
      yield* unwoken.send("sent", {}, { metadata: ada })
      const threads = yield* open(obeying)
      assert.deepEqual(yield* threads.metadata("sent"), ada)
      for (let index = 0; index < 210; index++) yield* threads.start(`t${index}`, {}, { metadata: ada })

      assert.lengthOf(yield* passing("11 seconds", threads.deleteAll({ where: ada })), 212)
      assert.deepEqual([yield* threads.list(), yield* store.inbox.items({ graph: "graph", id: "sent" })], [[], []])
    })
  )

  it.effect(
    "spares a thread that passes to another user at the last moment",
    withStore(function* (store) {
      const threads = yield* open(obeying)
      yield* threads.start("t", {}, { metadata: ada })
      const late = {
        ...store,
        delete: (...args) => Effect.andThen(threads.setMetadata("t", bob), store.delete(...args))
      }
      assert.isEmpty(yield* (yield* open(obeying, { store: late })).deleteAll({ where: ada }))
      yield* threads.start("t", {}, ownedBy(bob))
    })
  )

  it.effect(
    "deletes the rest if one turn will not stop, and then says which",
    withStore(function* () {
      const gate = yield* Deferred.make()
      const threads = yield* open(
        chain({ stuck: ({ log }) => (log.length > 0 ? Effect.uninterruptible(Deferred.await(gate)) : Effect.void) })
      )
      yield* threads.start("b", {}, { metadata: ada })
      yield* threads.submit("a", { input: { log: ["stuck"] }, metadata: ada })
      yield* TestClock.adjust(1)
      const deleting = yield* Effect.forkChild(Effect.flip(threads.deleteAll({ where: ada })))
      yield* TestClock.adjust("2 minutes")
      const left = ids(yield* threads.list())
      yield* Deferred.succeed(gate, undefined)
      const { reason, thread } = yield* Fiber.join(deleting)
      assert.deepEqual([reason, thread, left], ["busy", "a", ["a"]])
    })
  )
})
