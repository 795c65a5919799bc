import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Logger, Option, Schedule, Schema, Stream } from "effect"
import { Checkpoint, Command, START, State, StateGraph, Task } from "effect-stategraph"
import { TestClock } from "effect/testing"
import { answering, chain, Log, observed, says } from "../threads/fixtures.ts"

const ask = () => Effect.map(Task.ask("?", Schema.Json), (answer) => ({ log: [answer] }))
const calling =
  (graph, key = "child") =>
  () =>
    Task.call(key, graph, {})
const endless = (options?) =>
  StateGraph.make(Log).addNode("spin", says(0)).addEdge(START, "spin").addEdge("spin", "spin").compile(options)

it.effect("gives a child's output, and shares no field with it", () =>
  Effect.gen(function* () {
    const child = StateGraph.make(State.make({ ...Log.fields, secret: Schema.String }), {
      output: Schema.Struct({ secret: Schema.String })
    })
      .addNode("a", ({ log, secret }) => Effect.succeed({ secret: `${secret}${log.length}`, log: ["inner"] }))
      .addEdge(START, "a")
      .compile()
    const graph = chain({
      a: () => Effect.map(Task.call("k", child, { secret: "s" }), (output) => ({ log: [output] }))
    })
    assert.deepEqual((yield* graph.invoke({ log: ["outer"] })).log, ["outer", { secret: "s0" }])
  })
)

it.effect("surfaces a question three levels down with its path, and goes on without repeating a step", () =>
  Effect.gen(function* () {
    const ran = []
    const note = (name) => () => Effect.sync(() => void ran.push(name))
    const graph = chain({
      top: calling(chain({ one: note("one"), mid: chain({ low: calling(chain({ two: note("two"), ask }), "a/b") }) }))
    })
    const events = yield* Stream.runCollect(graph.stream({}))
    const paused = events.at(-1)
    const path = ["top", "child", "mid", "low", "a/b"]
    assert.deepInclude(paused.questions[0], { node: "ask", path })
    assert.deepEqual(events.findLast(({ _tag }) => _tag === "NodeStart").path, path)
    for (const answer of ["x", "y"])
      assert.deepEqual((yield* graph.invoke(paused.checkpoint, { answers: answering(paused, answer) })).log, [answer])
    assert.deepEqual(ran, ["one", "two"])
  })
)

it.effect(
  "runs several children in Task.all, where one's pause stops no other and an answer restarts only its own",
  () =>
    Effect.gen(function* () {
      const starts = []
      const child = (name) => chain({ ask: () => (starts.push(name), name === "c" ? says("c")() : ask()) })
      const children = Object.fromEntries(["a", "b", "c"].map((name) => [name, calling(child(name))()]))
      const graph = chain({
        all: () => Effect.map(Task.all(children), (all) => ({ log: Object.values(all).flatMap(({ log }) => log) }))
      })
      let outcome = yield* graph.run({})
      assert.lengthOf(outcome.questions, 2)
      for (const n of [1, 2]) outcome = yield* graph.run(outcome.checkpoint, { answers: answering(outcome, n) })
      assert.deepEqual(
        [outcome.output.log, starts],
        [
          [1, 2, "c"],
          ["a", "b", "c", "a", "b"]
        ]
      )
    })
)

it.effect("holds at a child's breakpoint, and lifts it on going on", () =>
  Effect.gen(function* () {
    const graph = chain({ a: calling(chain({ pay: says("paid") }, { pauseBefore: ["pay"] })) })
    const { breakpoints, checkpoint } = yield* graph.run({})
    assert.deepEqual(breakpoints, [{ when: "before", node: "pay", path: ["a", "child"] }])
    assert.deepEqual((yield* graph.invoke(checkpoint)).log, ["paid"])
  })
)

it.effect("lets the node catch a child's failure, and then shows none of that child's questions", () =>
  Effect.gen(function* () {
    const child = StateGraph.make(Log)
      .addNode("ask", ask)
      .addNode("fail", () => Effect.andThen(Effect.yieldNow, Effect.fail("no")))
      .addEdge(START, "ask")
      .addEdge(START, "fail")
      .compile()
    const paused = yield* chain({ a: () => Effect.catch(calling(child)(), ask) }).run({})
    assert.deepEqual(
      paused.questions.map(({ path }) => path),
      [[]]
    )
  })
)

it.effect("retries from the child's failed step, and leaves both checkpoints on the Cause", () =>
  Effect.gen(function* () {
    const ran = []
    const child = chain({ a: () => (ran.push("a"), says("a")()), b: () => (ran.push("b"), Effect.fail("no")) })
    const graph = StateGraph.make(Log)
      .addNode("n", calling(child), { retry: Schedule.recurs(1) })
      .addEdge(START, "n")
      .compile()
    assert.deepEqual([yield* Effect.flip(graph.invoke({})), ran], ["no", ["a", "b", "b"]])
    const once = chain({ n: calling(child) })
    const { cause } = yield* Effect.exit(once.invoke({}))
    const next = (of) => Option.getOrThrow(Checkpoint.fromCause(cause, of)).next
    assert.deepEqual([next(once), next(child)], [["n"], ["b"]])
  })
)

it.effect("ends the run at an inherited limit, past any handler, and gives the node the child's own lower limit", () =>
  Effect.gen(function* () {
    const guarded = (child) => chain({ a: () => Effect.catch(calling(child)(), ({ limit }) => says(limit)()) })
    for (const child of [endless(), endless({ recursionLimit: 50 }), chain({ deep: calling(endless()) })]) {
      const error = yield* Effect.flip(guarded(child).invoke({}, { recursionLimit: 5 }))
      assert.deepInclude(error, { _tag: "GraphRecursionError", limit: 5, next: ["a"], cycle: ["spin"] })
    }
    const limited = chain({ sub: endless() }, { recursionLimit: 3 })
    assert.deepEqual((yield* guarded(limited).invoke({}, { recursionLimit: 5 })).log, [3])
  })
)

it.effect("bounds the depth of a graph that calls itself", () =>
  Effect.gen(function* () {
    const graph = chain({ again: () => Task.call("self", graph, {}) })
    const error = yield* Effect.flip(graph.invoke({}))
    assert.deepEqual([error._tag, error.limit, error.path.length], ["CallDepthError", 32, 66])
  })
)

for (const concurrency of [1, 2]) {
  it.effect(`counts children's nodes, and not their waiting callers, against a concurrency of ${concurrency}`, () =>
    Effect.gen(function* () {
      let [running, most] = [0, 0]
      const work = () =>
        Effect.map(
          Effect.delay(
            Effect.sync(() => running--),
            10
          ),
          () => undefined
        )
      const child = chain({ work: () => ((most = Math.max(most, ++running)), work()) })
      const three = () => Effect.asVoid(Task.all({ a: calling(child)(), b: calling(child)(), c: calling(child)() }))
      const fiber = yield* Effect.forkChild(chain({ first: three, second: three }).invoke({}, { concurrency }))
      yield* Effect.andThen(TestClock.adjust(100), Fiber.join(fiber))
      assert.equal(most, concurrency)
    })
  )
}

it.effect("aborts inside a child, and goes on from there", () =>
  Effect.gen(function* () {
    const abort = new AbortController()
    const graph = chain({ a: calling(chain({ one: () => (abort.abort(), says(1)()), two: says(2) })) })
    const error = yield* Effect.flip(graph.invoke({}, { signal: abort.signal }))
    assert.deepEqual([error._tag, (yield* graph.invoke(error.checkpoint)).log], ["RunAbortedError", [1, 2]])
  })
)

it.effect("refuses bad input, a key that is running or that another graph has, and Command.parent", () =>
  Effect.gen(function* () {
    const slow = chain({ a: () => Effect.yieldNow })
    const other = chain({ a: () => Effect.void }, {}, State.make({}))
    const cases = {
      "not an input field": Task.call("k", slow, { nope: 1 }),
      "is running already": Effect.all([calling(slow)(), calling(slow)()], { concurrency: 2 }),
      "stopped in another graph": Effect.all([calling(slow)(), calling(other)()]),
      "not running as a subgraph": calling(chain({ a: () => Effect.succeed(Command.parent({})) }))()
    }
    for (const [message, work] of Object.entries(cases))
      assert.include((yield* Effect.flip(chain({ a: () => Effect.asVoid(work) }).invoke({}))).message, message)
  })
)

it.effect("warns of a key that a loop uses again, and not of one that replays in a later attempt", () =>
  Effect.gen(function* () {
    const charge = (n) => Task.once("charge", Schema.Int, () => Effect.succeed(n))
    const loop = () =>
      Effect.map(
        Effect.all([
          charge(1),
          charge(2),
          calling(chain({ a: says(1) }), "job")(),
          calling(chain({ a: says(1) }), "job")()
        ]),
        ([a, b]) => ({ log: [a, b] })
      )
    const { logs } = yield* observed(Effect.map(chain({ loop }).invoke({}), ({ log }) => assert.deepEqual(log, [1, 1])))
    assert.deepEqual(
      logs.map((line) => /key ".*" of [\w.]+/.exec(line)[0]),
      ['key "charge" of Task.once', 'key "job" of Task.call']
    )

    const graph = chain({ a: () => Effect.andThen(charge(1), ask) })
    const replayed = yield* observed(
      Effect.flatMap(graph.run({}), (paused) => graph.invoke(paused.checkpoint, { answers: answering(paused, 0) }))
    )
    assert.deepEqual(replayed.logs, [])
  })
)

it.effect("gives a task as a plain value, whose log line holds nothing of the state", () =>
  Effect.gen(function* () {
    const lines = []
    let task
    const node = () => Effect.flatMap(Task.Task, (given) => Effect.logInfo("at", (task = given)))
    const loggers = [Logger.formatJson, Logger.formatSimple].map(Logger.map((line) => lines.push(line)))
    yield* Effect.provide(chain({ node }).invoke({ log: ["SECRET"] }, { recursionLimit: 9 }), Logger.layer(loggers))
    assert.deepStrictEqual(task, {
      id: "1:node",
      runId: task.runId,
      node: "node",
      path: [],
      step: 1,
      limit: 9,
      remaining: 8,
      attempt: 1
    })
    assert.deepEqual(
      lines.map((line) => [line.includes("1:node"), line.includes("SECRET")]),
      [
        [true, false],
        [true, false]
      ]
    )
    assert.equal(yield* Effect.provideService(Effect.as(Task.emit("hello"), "ran"), Task.Task, { ...task }), "ran")
  })
)
