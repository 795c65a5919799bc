import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Agent, Messages, State, Task } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { answering, chain, mortal, observed, open, outage, passing, says, scheduled, withStore } from "./fixtures.ts"

const Paid = Task.signal("paid", Schema.Int)
const slow = (text) => () => Effect.delay(says(text)(), 1000)
const twoSteps = chain({ a: slow("a"), b: slow("b") }, { steerBefore: ["b"] })
const logOf = (threads, id = "t") => Effect.map(threads.state(id), ({ state }) => state.log.join(" "))
const send = (threads, text, options?) => threads.send("t", { log: [text] }, options)

it.effect(
  "starts a message on an idle or new thread at once, and queues the next ones in order",
  withStore(function* () {
    const threads = yield* scheduled(twoSteps)
    for (const text of ["1", "2", "3"]) yield* send(threads, text, { requestId: text })
    yield* send(threads, "1", { requestId: "1" })
    const { blockedBy, items } = yield* threads.inbox("t")
    assert.deepEqual([blockedBy, items.map(({ input }) => input.log[0])], ["running", ["2", "3"]])
    yield* TestClock.adjust("6 seconds")
    assert.deepEqual(
      [yield* logOf(threads), yield* threads.inbox("t")],
      ["1 a b 2 a b 3 a b", { items: [], blockedBy: undefined }]
    )
  })
)

it.effect(
  "keeps a queued message behind an open question, without getting in the answer's way",
  withStore(function* (store) {
    let leases = 0
    const graph = chain({ ask: () => Effect.map(Task.ask("?", Schema.String), (answer) => ({ log: [answer] })) })
    const threads = yield* scheduled(graph, {
      store: { ...store, acquire: (...args) => (leases++, store.acquire(...args)) }
    })
    const paused = yield* threads.start("t", { log: ["1"] })
    yield* Effect.andThen(send(threads, "2"), TestClock.adjust("1 day"))
    assert.deepEqual([(yield* threads.inbox("t")).blockedBy, leases < 5], ["paused", true])
    yield* Effect.andThen(threads.answer("t", answering(paused, "yes")), TestClock.adjust(1))
    assert.equal(yield* logOf(threads), "1 yes 2")
  })
)

it.effect(
  "lets a caller wait out a wake that finds nothing to do, here or elsewhere",
  withStore(function* (store) {
    const graph = chain({ ask: () => Effect.asVoid(Task.ask("?", Schema.Int)) })
    const inbox = { ...store.inbox, items: (key) => Effect.delay(store.inbox.items(key), 50) }
    const [waking, other] = [yield* open(graph, { store: { ...store, inbox } }), yield* open(graph)]
    for (const [id, threads] of Object.entries({ here: waking, elsewhere: other })) {
      const paused = yield* other.start(id, {})
      yield* Effect.andThen(Effect.forkChild(waking.send(id, {})), TestClock.adjust(1))
      yield* Effect.andThen(Effect.forkChild(threads.answer(id, answering(paused, 1))), TestClock.adjust(200))
      assert.equal((yield* other.state(id)).status, "done")
    }
  })
)

/** A thread that waits for a signal, while a wake holds its lease for 50 ms before it finds nothing to do. */
const slowToWake = Effect.fnUntraced(function* (store) {
  const graph = chain({ get: () => Effect.map(Task.receive(Paid), (cents) => ({ log: [cents] })) })
  const inbox = { ...store.inbox, items: (key) => Effect.delay(store.inbox.items(key), 50) }
  const here = yield* open(graph, { store: { ...store, inbox } })
  yield* passing(200, here.start("t", {}))
  yield* Effect.andThen(Effect.forkChild(here.send("t", {})), TestClock.adjust(1))
  return { here, elsewhere: yield* open(graph) }
})

it.effect(
  "lets a wait that follows a signal see its turn, although a wake held the lease",
  withStore(function* (store) {
    const { here } = yield* slowToWake(store)
    const { output } = yield* passing(1000, Effect.andThen(here.signal("t", Paid, 5), here.wait("t")))
    assert.deepEqual(output.log, [5])
  })
)

for (const where of ["here", "elsewhere"]) {
  for (const operation of ["fork", "prune", "delete"]) {
    it.effect(
      `lets ${operation} wait out a wake ${where} that finds nothing to do`,
      withStore(function* (store) {
        const threads = (yield* slowToWake(store))[where]
        const [{ checkpointId }] = yield* threads.history("t")
        const argument = operation === "fork" ? checkpointId : { keep: 1 }
        assert.equal((yield* passing(1000, Effect.exit(threads[operation]("t", argument))))._tag, "Success")
      })
    )
  }
}

it.effect(
  "steers a message in before the named node, and queues one that comes too late or from another context",
  withStore(function* () {
    const threads = yield* scheduled(twoSteps, { context: Schema.String })
    yield* send(threads, "1", { context: "ann" })
    yield* send(threads, "bob", { context: "bob", whenBusy: "steer" })
    yield* send(threads, "now", { context: "ann", whenBusy: "steer" })
    yield* TestClock.adjust(1500)
    yield* send(threads, "late", { context: "ann", whenBusy: "steer" })
    yield* TestClock.adjust("10 seconds")
    assert.equal(yield* logOf(threads), "1 a now b bob a b late a b")
  })
)

it.effect(
  "steers an agent after a call's result, and never between the two",
  withStore(function* () {
    const tools = Toolkit.make(Tool.make("look", { success: Schema.String }))
    const threads = yield* open(Agent.make({ toolkit: tools })).pipe(
      Effect.provide([
        tools.toLayer({ look: () => Effect.delay(Effect.succeed("seen"), 1000) }),
        TestModel.layer([{ toolCalls: [{ name: "look" }] }, "In blue too."], { strict: true })
      ])
    )
    yield* Effect.andThen(threads.send("t", { messages: "Look." }), TestClock.adjust(500))
    yield* Effect.andThen(threads.send("t", { messages: "And in blue?" }, { whenBusy: "steer" }), TestClock.adjust(500))
    const { messages } = (yield* threads.wait("t")).output
    assert.deepEqual(
      [messages.map(({ role }) => role), Messages.text(messages[3])],
      [["user", "assistant", "tool", "user", "assistant"], "And in blue?"]
    )
  })
)

for (const where of ["here", "elsewhere"]) {
  it.effect(
    `interrupts a turn that runs ${where}, ahead of what is queued, and not again for a repeat`,
    withStore(function* () {
      const graph = chain({ a: () => Effect.delay(says("a")(), "1 minute") })
      const threads = yield* scheduled(graph)
      const sender = where === "here" ? threads : yield* open(graph)
      yield* Effect.andThen(send(threads, "1"), send(threads, "queued"))
      for (let n = 0; n < 2; n++) {
        yield* Effect.forkChild(send(sender, "stop", { whenBusy: "interrupt", requestId: "r" }))
        yield* TestClock.adjust("5 seconds")
      }
      yield* TestClock.adjust("3 minutes")
      assert.equal(yield* logOf(threads), "1 stop a queued a")
    })
  )
}

it.effect(
  "shows that a failed turn holds up what is queued, and goes on with it after `continue`",
  withStore(function* () {
    let broken = true
    const threads = yield* scheduled(chain({ a: () => Effect.delay(broken ? Effect.fail("no") : says("a")(), 10) }))
    yield* Effect.all([send(threads, "1"), send(threads, "2"), TestClock.adjust("1 hour")])
    const { blockedBy, items } = yield* threads.inbox("t")
    assert.deepEqual([blockedBy, items.length], ["failed", 1])
    broken = false
    yield* Effect.andThen(threads.submit("t"), TestClock.adjust(100))
    assert.equal(yield* logOf(threads), "1 a 2 a")
  })
)

const picky = (onBad) =>
  chain(
    { a: () => Effect.void },
    {},
    State.make({
      log: State.reduce(Schema.Array(Schema.String), {
        initial: [],
        combine: (log, more) => (more[0] === "bad" ? onBad() : [...log, ...more])
      })
    })
  )

it.effect(
  "fails the thread on a message that its reducer refuses, and keeps the message as its pending input",
  withStore(function* () {
    let onBad = Effect.fail("refused")
    const threads = yield* scheduled(picky(() => onBad))
    yield* Effect.andThen(send(threads, "bad"), TestClock.adjust(1))
    const { error, status } = yield* threads.state("t")
    assert.deepEqual([status, error.message, (yield* threads.inbox("t")).items], ["failed", "refused", []])
    onBad = Effect.succeed(["mended"])
    assert.deepEqual((yield* threads.continue("t")).output.log, ["mended"])
  })
)

it.effect(
  "fails the thread on a message whose reducer keeps killing the process",
  withStore(function* (store) {
    const graph = picky(() => Effect.never)
    const threads = yield* open(graph)
    yield* threads.start("t", {})
    for (let life = 0; life < 7; life++) {
      const { kill, threads: dying } = yield* mortal(graph, store, { maxTakeovers: 2 })
      yield* Effect.forkChild(life < 3 ? send(dying, "bad", { requestId: "r" }) : dying.recover())
      yield* Effect.all([TestClock.adjust(10), kill, TestClock.adjust("10 seconds")])
    }
    assert.equal((yield* threads.list())[0].status, "failed")
  })
)

it.effect(
  "applies each message exactly once after a death at any write",
  withStore(function* (store) {
    for (let fatal = 1; fatal <= 6; fatal++) {
      let writes = 0
      const write = (...args) => (++writes >= fatal ? Effect.fail(outage) : store.write(...args))
      const { kill, threads: dying } = yield* mortal(twoSteps, { ...store, write })
      const id = `t${fatal}`
      yield* Effect.all([
        dying.send(id, { log: ["1"] }),
        dying.send(id, { log: ["2"] }, { whenBusy: "steer" }),
        TestClock.adjust(2500),
        kill
      ])
      yield* Effect.scoped(Effect.andThen(scheduled(twoSteps), TestClock.adjust("20 seconds")))
      assert.equal(yield* logOf(yield* open(twoSteps), id), "1 a 2 b")
    }
  })
)

it.effect(
  "withdraws a message that waits, and not one that has been used",
  withStore(function* () {
    const threads = yield* scheduled(twoSteps)
    const ids = yield* Effect.forEach(["1", "2", "3"], (text) => send(threads, text))
    assert.deepEqual(yield* Effect.forEach([ids[0], ids[1], ids[1], NaN], (id) => threads.withdraw("t", id)), [
      false,
      true,
      false,
      false
    ])
    yield* TestClock.adjust("6 seconds")
    assert.equal(yield* logOf(threads), "1 a b 3 a b")
  })
)

it.effect(
  "keeps a new thread's message when a start on the same id is refused",
  withStore(function* (store) {
    const sender = yield* open(twoSteps, { store: { ...store, acquire: () => Effect.fail(outage) } })
    yield* send(sender, "1")
    yield* Effect.flip((yield* open(twoSteps)).start("t", { nope: 1 }))
    const threads = yield* scheduled(twoSteps)
    yield* TestClock.adjust("2 seconds")
    assert.equal(yield* logOf(threads), "1 a b")
  })
)

it.effect(
  "puts off a message that no longer fits the graph and says why, until a migration covers it",
  withStore(function* (store) {
    const release = (field) => chain({ a: () => Effect.void }, {}, State.make({ [field]: State.append(Schema.String) }))
    yield* (yield* open(release("old"), { store: { ...store, acquire: () => Effect.fail(outage) } })).send("t", {
      old: ["1"]
    })
    const { logs } = yield* observed(
      Effect.scoped(Effect.andThen(scheduled(release("log")), TestClock.adjust("90 seconds")))
    )
    assert.deepEqual(logs, Array(2).fill('Thread "t" could not be woken, and is tried again in a minute'))
    const threads = yield* scheduled(release("log"), { migrations: [{ fields: { old: "log" } }] })
    yield* TestClock.adjust("1 minute")
    assert.equal(yield* logOf(threads), "1")
  })
)

it.effect(
  "refuses bad input, a bad limit and an unknown whenBusy before it stores anything",
  withStore(function* () {
    const threads = yield* open(twoSteps)
    const refusals = [
      threads.send("t", { nope: 1 }),
      send(threads, "1", { recursionLimit: 0 }),
      send(threads, "1", { whenBusy: "later" }),
      threads.inbox("t")
    ]
    assert.deepEqual(
      (yield* Effect.forEach(refusals, Effect.flip)).map(({ _tag }) => _tag),
      ["InvalidInputError", "InvalidLimitError", "InvalidInputError", "ThreadNotFoundError"]
    )
  })
)
