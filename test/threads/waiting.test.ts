import { assert, it } from "@effect/vitest"
import { Effect, Option, Schema } from "effect"
import { Send, START, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, Log, mortal, open, outage, passing, says, scheduled, withStore } from "./fixtures.ts"

const DAY = 86_400_000
const Paid = Task.signal("paid", Schema.Int)
const logged = (effect) => () =>
  Effect.map(effect, (value) => ({
    log: [Option.isOption(value) ? Option.getOrElse(value, () => "expired") : (value ?? "woke")]
  }))
const logOf = (threads, id = "t") => Effect.map(threads.state(id), ({ state }) => state.log)

const places = {
  "a node": (node) => chain({ node }),
  "a subgraph": (node) => chain({ inner: chain({ node }) }),
  "a called graph": (node) => chain({ outer: () => Task.call("k", chain({ node }), {}) }),
  "a Send": (node) =>
    StateGraph.make(Log)
      .addNode("node", node, { input: Schema.Int })
      .addConditionalEdges(START, () => Send.make("node", 1), ["node"])
      .compile()
}
for (const [place, graphOf] of Object.entries(places)) {
  it.effect(
    `sleeps for three days in ${place} without a lease, and then receives a signal`,
    withStore(function* (store) {
      const threads = yield* scheduled(graphOf(logged(Effect.andThen(Task.sleep("3 days"), Task.receive(Paid)))))
      const { waits } = yield* threads.start("t", {})
      assert.deepInclude(waits[0], { kind: "timer", until: 3 * DAY, node: "node" })
      assert.isUndefined((yield* store.head({ graph: "graph", id: "t" })).value.leasedUntil)
      yield* TestClock.adjust(3 * DAY - 1)
      assert.deepInclude(yield* threads.state("t"), { status: "paused", waits })
      yield* TestClock.adjust(1)
      assert.deepInclude((yield* threads.state("t")).waits[0], { kind: "signal", name: "paid" })
      yield* threads.signal("t", Paid, 5)
      assert.deepEqual((yield* threads.wait("t")).output.log, [5])
    })
  )
}

it.effect(
  "keeps a deadline through a continuation and a restart, and wakes once among two schedulers",
  withStore(function* () {
    let woke = 0
    const graph = chain({ nap: logged(Task.sleep("1 day")), after: () => (woke++, says("after")()) })
    const first = yield* open(graph)
    yield* Effect.andThen(first.start("t", {}), TestClock.adjust("10 hours"))
    assert.equal((yield* first.continue("t")).waits[0].until, DAY)
    yield* TestClock.adjust("5 days")
    const [threads] = yield* Effect.all([scheduled(graph), scheduled(graph), TestClock.adjust(1)])
    assert.deepEqual([yield* logOf(threads), woke], [["woke", "after"], 1])
  })
)

it.effect("pauses a run without a thread on a sleep, and goes on from its checkpoint once the time has come", () =>
  Effect.gen(function* () {
    const graph = chain({ nap: logged(Task.sleep(100)) })
    const { checkpoint, message } = yield* Effect.flip(graph.invoke({}))
    assert.deepEqual([message, (yield* graph.run(checkpoint))._tag], ["The run paused at nap", "Paused"])
    yield* TestClock.adjust(100)
    assert.deepEqual((yield* graph.invoke(checkpoint)).log, ["woke"])
    assert.equal((yield* Effect.flip(chain({ nap: () => Task.sleep(Infinity) }).invoke({})))._tag, "InvalidLimitError")
  })
)

it.effect(
  "keeps early signals, gives them in order, and counts a repeated one once",
  withStore(function* () {
    const Other = Task.signal("other", Schema.Date)
    const receive = logged(Task.receive(Paid))
    const threads = yield* scheduled(
      chain({ ask: logged(Task.ask("?", Schema.Int)), a: receive, b: receive, c: receive })
    )
    const paused = yield* threads.start("t", {})
    yield* threads.signal("t", Other, new Date(0))
    const ids = yield* Effect.forEach([1, 1, 2], (n) => threads.signal("t", Paid, n, { requestId: `r${n}` }))
    assert.equal(ids[0], ids[1])
    assert.equal((yield* threads.answer("t", answering(paused, 0))).waits[0].node, "c")
    yield* threads.signal("t", Paid, 1, { requestId: "r1" })
    assert.equal((yield* Effect.flip(threads.signal("t", Paid, 9, { requestId: "r1" }))).field, "request id")
    yield* threads.signal("t", Paid, 3)
    assert.deepEqual((yield* threads.wait("t")).output.log, [0, 1, 2, 3])
    assert.deepEqual(
      (yield* threads.inbox("t")).items.map(({ name }) => name),
      ["other"]
    )
  })
)

it.effect(
  "gives each of several waiting tasks one signal, and restarts no task that waits for something else",
  withStore(function* () {
    const starts = []
    const graph = StateGraph.make(Log)
      .addNode("w", (n) => (starts.push(n), logged(n === 2 ? Task.sleep("1 day") : Task.receive(Paid))()), {
        input: Schema.Int
      })
      .addConditionalEdges(START, () => [0, 1, 2].map((n) => Send.make("w", n)), ["w"])
      .compile()
    const threads = yield* scheduled(graph)
    yield* threads.start("t", {})
    for (const cents of [10, 20]) yield* Effect.andThen(threads.signal("t", Paid, cents), TestClock.adjust(1))
    assert.lengthOf(
      starts.filter((n) => n === 2),
      1
    )
    yield* TestClock.adjust("1 day")
    assert.deepEqual(yield* logOf(threads), [10, 20, "woke"])
  })
)

it.effect(
  "loses no wake-up for a signal that arrives just before the turn's last write",
  withStore(function* (store) {
    const graph = chain({ a: logged(Task.receive(Paid)) })
    const other = yield* open(graph)
    let sent = false
    const write = (lease, one) =>
      Effect.andThen(
        one.release && !sent ? ((sent = true), Effect.orDie(other.signal("t", Paid, 7))) : Effect.void,
        store.write(lease, one)
      )
    const threads = yield* scheduled(graph, { store: { ...store, write } })
    yield* Effect.andThen(threads.start("t", {}), TestClock.adjust(1))
    assert.deepEqual(yield* logOf(threads), [7])
  })
)

it.effect(
  "uses a signal exactly once after a death at any write",
  withStore(function* (store) {
    const graph = chain({ a: logged(Task.receive(Paid)), b: logged(Task.receive(Paid)) })
    for (let fatal = 1; fatal <= 7; fatal++) {
      const id = `t${fatal}`
      const sender = yield* open(graph)
      yield* sender.start(id, {})
      let writes = 0
      const write = (...args) => (++writes >= fatal ? Effect.fail(outage) : store.write(...args))
      const { kill, threads } = yield* mortal(graph, { ...store, write })
      yield* Effect.all([threads.signal(id, Paid, 1), TestClock.adjust(1), kill, sender.signal(id, Paid, 2)])
      yield* Effect.scoped(Effect.andThen(scheduled(graph), TestClock.adjust("11 seconds")))
      assert.deepEqual([yield* logOf(sender, id), (yield* sender.inbox(id)).items], [[1, 2], []])
    }
  })
)

it.effect(
  "tries a woken turn again after the store has failed any one write, since no caller would",
  withStore(function* (store) {
    const graph = chain({ nap: logged(Task.sleep("1 second")), a: says("a"), b: says("b") })
    for (let failing = 1; failing <= 5; failing++) {
      const id = `t${failing}`
      const starter = yield* open(graph)
      yield* starter.start(id, {})
      let writes = 0
      const write = (...args) => (++writes === failing ? Effect.fail(outage) : store.write(...args))
      const scheduler = scheduled(graph, { store: { ...store, write } })
      yield* Effect.scoped(Effect.andThen(scheduler, TestClock.adjust("15 seconds")))
      assert.deepInclude(yield* starter.state(id), { status: "done", state: { log: ["woke", "a", "b"] } })
    }
  })
)

it.effect(
  "refuses a bad signal, one for no thread, and one too many",
  withStore(function* () {
    const threads = yield* open(chain({ a: () => Effect.never }))
    assert.equal((yield* Effect.flip(threads.signal("t", Paid, 1)))._tag, "ThreadNotFoundError")
    yield* threads.submit("t", { input: {} })
    assert.include(yield* Effect.flip(threads.signal("t", Paid, "1")), { _tag: "InvalidInputError", field: "paid" })
    yield* Effect.replicateEffect(threads.signal("t", Paid, 1), 1000)
    assert.include(yield* Effect.flip(threads.signal("t", Paid, 1)), { _tag: "InboxFullError", limit: 1000 })
  })
)

const expiring = Task.ask("Ship it?", Schema.Boolean).pipe(Task.timeout("1 day"))
const deadlines = {
  "a question": chain({ a: logged(expiring), later: logged(Task.ask("Next?", Schema.Int)) }),
  "a called graph's question": chain({
    a: logged(
      Task.timeout(
        Effect.map(Task.call("k", chain({ ask: logged(Task.ask("?", Schema.Boolean)) }), {}), ({ log }) => log[0]),
        "1 day"
      )
    ),
    later: logged(Task.ask("Next?", Schema.Int))
  })
}
for (const [what, graph] of Object.entries(deadlines)) {
  it.effect(
    `lets exactly one of an answer to ${what} and its deadline win, and tells a late answer so`,
    withStore(function* () {
      const threads = yield* open(graph)
      const [early, late] = [yield* threads.start("early", {}), yield* threads.start("late", {})]
      assert.equal(early.questions[0].expiresAt, DAY)
      yield* TestClock.adjust(DAY - 1)
      yield* threads.answer("early", answering(early, true))
      yield* TestClock.adjust(1)
      const answerLate = Effect.flip(threads.answer("late", answering(late, true)))
      assert.include((yield* answerLate).message, "expired at 1970-01-02")
      yield* Effect.andThen(scheduled(graph), TestClock.adjust(1))
      assert.equal((yield* answerLate)._tag, "InvalidAnswerError")
      assert.deepEqual([yield* logOf(threads, "early"), yield* logOf(threads, "late")], [[true], ["expired"]])
      assert.deepEqual(
        (yield* threads.state("late")).questions.map(({ question }) => question),
        ["Next?"]
      )
    })
  )
}

it.effect(
  "keeps an answer and an expiry when the node starts again long after the deadline",
  withStore(function* () {
    const both = Effect.map(Effect.all([expiring, expiring, Task.ask("Last?", Schema.Int)]), ([a, b]) => [
      a._tag,
      b._tag
    ])
    const threads = yield* scheduled(chain({ a: logged(both) }))
    yield* threads.answer("t", answering(yield* threads.start("t", {}), true))
    yield* TestClock.adjust("9 days")
    assert.deepEqual((yield* threads.answer("t", answering(yield* threads.state("t"), 0))).output.log, [
      ["Some", "None"]
    ])
  })
)

it.effect(
  "decides by when a signal arrived and a sleep ended, however late the thread is woken",
  withStore(function* (store) {
    const graph = chain({
      a: ({ log }) =>
        logged(Task.timeout(typeof log[0] === "number" ? Task.sleep(log[0]) : Task.receive(Paid), "1 day"))()
    })
    // This process cannot run turns for its signals, as if it died right after storing them.
    const sender = yield* open(graph, { store: { ...store, acquire: () => Effect.fail(outage) } })
    const threads = yield* open(graph)
    const first = { inTime: "signal", tooLate: "signal", short: DAY / 2, long: 2 * DAY }
    for (const [id, kind] of Object.entries(first)) yield* threads.start(id, { log: [kind] })
    yield* Effect.all([sender.signal("inTime", Paid, 1), TestClock.adjust("5 days"), sender.signal("tooLate", Paid, 2)])
    yield* Effect.andThen(scheduled(graph), TestClock.adjust(1))
    const ends = yield* Effect.forEach(Object.keys(first), (id) =>
      Effect.map(logOf(threads, id), (log) => log[1] ?? "woke")
    )
    assert.deepEqual(ends, [1, "expired", "woke", "expired"])
  })
)

it.effect(
  "recovers a dead owner's turn by itself, and names the ability that a store lacks",
  withStore(function* ({ inbox, ...plain }) {
    let work = Effect.never
    const graph = chain({ a: () => work })
    const { kill, threads: dying } = yield* mortal(graph, { ...plain, inbox })
    const threads = yield* scheduled(graph)
    yield* Effect.all([dying.submit("t", { input: {} }), TestClock.adjust(1), kill])
    work = says("done")()
    yield* TestClock.adjust("10 seconds")
    assert.deepEqual(yield* logOf(threads), ["done"])
    assert.include((yield* Effect.flip(scheduled(graph, { store: plain }))).message, "`inbox`")
    assert.include((yield* Effect.flip((yield* open(graph, { store: plain })).send("t", {}))).message, "`inbox`")
  })
)

it.effect(
  "bounds the turns that it runs at once, and lets no busy context starve another",
  withStore(function* () {
    let [running, most] = [0, 0]
    const ended = []
    const work = ({ log }) => (
      (most = Math.max(most, ++running)),
      Effect.map(Effect.sleep(1000), () => (running--, void ended.push(log[0])))
    )
    const graph = chain({ nap: ({ log }) => Task.sleep(log[0] === "busy" ? 10 : 20), work })
    const threads = yield* scheduled(graph, { concurrency: 4, context: Schema.String })
    for (let n = 0; n < 41; n++) {
      const user = n < 40 ? "busy" : "quiet"
      yield* threads.start(`t${n}`, { log: [user] }, { context: user })
    }
    // The busy context gets three of the four places.
    yield* TestClock.adjust("15 seconds")
    assert.deepEqual([most, ended.length], [4, 41])
    assert.isBelow(ended.indexOf("quiet"), 8)
  })
)

for (const [when, recovery] of Object.entries({
  "before the thread is recovered": () => Effect.void,
  "while the thread is being recovered": (threads) => passing(1, Effect.asVoid(Effect.forkDetach(threads.recover()))),
  "after the thread is recovered": (threads) => passing("1 second", threads.recover())
}))
  it.effect(
    `refuses the repeat of an answer that was lost with its process and has expired, ${when}`,
    withStore(function* (store) {
      let hangs = false
      const ask = Task.timeout(Task.ask("Ship?", Schema.String), "1 day")
      const graph = chain({
        ask: logged(Effect.suspend(() => (hangs ? Effect.never : ask))),
        slow: () => Effect.sleep(500)
      })
      const { kill, threads: dying } = yield* mortal(graph, store)
      const request = { answers: answering(yield* dying.start("t", {}), "yes"), requestId: "click" }
      hangs = true
      yield* Effect.forkChild(dying.submit("t", request))
      yield* Effect.andThen(TestClock.adjust(1), kill)
      hangs = false
      yield* TestClock.adjust(DAY)

      const threads = yield* open(graph)
      yield* recovery(threads)
      assert.equal((yield* passing("1 second", Effect.flip(threads.submit("t", request))))._tag, "InvalidAnswerError")
      yield* passing("1 second", threads.recover())
      assert.deepEqual(yield* logOf(threads), ["expired"])
    })
  )
