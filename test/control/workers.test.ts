import { expect, it } from "@effect/vitest"
import { Context, Effect, Fiber, Layer, Schema } from "effect"
import { Checkpoint, Loop, Send, START, State, StateGraph, Task, Workers } from "effect-stategraph"

const Model = Context.Service("Model")
const Region = Context.Service("Region")
const worker = (name, capacity) => ({ layer: Layer.succeed(Model, name), capacity })
const on = (workers, body) =>
  Effect.gen(body).pipe(
    Effect.provide(Workers.layer(workers)),
    Effect.provideService(Model, "caller"),
    Effect.provideService(Region, "home")
  )

const empty = StateGraph.make(State.make({ log: State.append(Schema.String) }))
const report = () => Effect.map(Model, (model) => ({ log: [model] }))
const single = (node) => empty.addNode("a", node).addEdge(START, "a").compile()
const pair = (name, first = report) =>
  empty.addNode("a", first).addNode("b", report).addEdge(START, "a").addEdge("a", "b").compile({ name })

/** Five parallel tasks of the node "a", and the most that were active at once. */
const crowd = () => {
  const seen = { active: 0, peak: 0 }
  const graph = empty
    .addNode("a", () =>
      Effect.gen(function* () {
        seen.peak = Math.max(seen.peak, ++seen.active)
        yield* Effect.replicateEffect(Effect.yieldNow, 3)
        seen.active--
        return yield* report()
      })
    )
    .addConditionalEdges(START, (state) => Array.from({ length: 5 }, () => Send.make("a", state)))
    .compile()
  return { graph, seen }
}

it.effect("puts a worker's services over the caller's, in placed nodes only", () =>
  on({ big: worker("big") }, function* () {
    const graph = pair("g", () => Effect.map(Effect.all([Model, Region]), (log) => ({ log })))
    expect((yield* Workers.place(graph, { a: "big", b: undefined }).invoke({})).log).toEqual(["big", "home", "caller"])
    expect((yield* graph.invoke({})).log).toEqual(["caller", "home", "caller"])
  })
)

it.effect("moves a node that is placed again, and keeps the others", () =>
  on({ big: worker("big"), small: worker("small") }, function* () {
    const graph = pair("g").pipe(Workers.place({ a: "big", b: "big" }), Workers.place({ b: "small" }))
    expect((yield* graph.invoke({})).log).toEqual(["big", "small"])
  })
)

it.effect("waits for capacity across runs, and never falls back", () =>
  on({ big: worker("big", 2), idle: worker("idle") }, function* () {
    const { graph, seen } = crowd()
    const run = Workers.place(graph, { a: "big" }).invoke({})
    const results = yield* Effect.all([run, run], { concurrency: 2 })
    expect(results.flatMap(({ log }) => log)).toEqual(Array(10).fill("big"))
    expect(seen.peak).toBe(2)
  })
)

it.effect("neither deadlocks nor exceeds capacity when placed nodes nest", () =>
  on({ big: worker("big", 1) }, function* () {
    const { graph, seen } = crowd()
    const inner = Workers.place(graph, { a: "big" })
    const outer = empty
      .addSubgraph("sub", inner)
      .addNode("call", () => inner.invoke({}))
      .addEdge(START, "sub")
      .addEdge(START, "call")
      .compile()
    const { log } = yield* Workers.place(outer, { sub: "big", call: "big" }).invoke({}, { concurrency: 3 })
    expect([log.length, seen.peak]).toEqual([10, 1])
  })
)

it.effect("frees capacity after a failure, a pause and an interruption", () =>
  on({ big: worker("big", 1) }, function* () {
    const run = (node) => Workers.place(single(node), { a: "big" }).run({})
    expect(yield* Effect.flip(run(() => Effect.fail("no")))).toBe("no")
    expect((yield* run(() => Task.ask("Well?", Schema.Null)))._tag).toBe("Paused")
    const holder = yield* Effect.forkChild(
      run(() => Effect.never),
      { startImmediately: true }
    )
    const waiter = yield* Effect.forkChild(run(report), { startImmediately: true })
    expect(waiter.pollUnsafe()).toBeUndefined()
    yield* Fiber.interrupt(holder)
    expect((yield* Fiber.join(waiter)).output.log).toEqual(["big"])
  })
)

it.effect("shares checkpoints with the graph that it copies", () =>
  on({ big: worker("big") }, function* () {
    const graph = pair("g", () =>
      Effect.flatMap(Model, (model) => (model === "big" ? Effect.fail({ _tag: "Down" }) : report()))
    )
    const { log } = yield* Workers.place(graph, { a: "big" })
      .invoke({})
      .pipe(Checkpoint.catchTag(graph, "Down", (_, checkpoint) => graph.invoke(checkpoint)))
    expect(log).toEqual(["caller", "caller"])
  })
)

it.effect.each([
  ["c", "big", "node"],
  [START, "big", "node"],
  ["b", "constructor", "worker"]
])("refuses %s on %s before any node starts", ([node, name, missing]) =>
  on({ big: worker("big") }, function* () {
    const graph = pair("g", () => Effect.die("started"))
    const error = yield* Effect.flip(Workers.place(graph, { [node]: name }).invoke({}))
    expect(error).toMatchObject({ _tag: "InvalidPlacementError", node, worker: name })
    expect(error.message).toContain(`no such ${missing}`)
  })
)

it.effect("places a Loop's graphs by name, and ignores those never chosen", () =>
  on({ big: worker("big") }, function* () {
    const graphs = [pair("first"), pair("constructor"), pair("last")]
    const loop = Loop.make({
      graph: (log) => graphs[log.length / 2],
      bind: (log) => ({ log }),
      update: (_, { log }) => log,
      done: (log) => log.length === 6
    })
    const workers = { first: { b: "big" }, last: { a: "big" }, never: { x: "y" } }
    expect(yield* loop.run([], { workers })).toEqual(["caller", "big", "caller", "caller", "big", "caller"])
    const stopped = yield* loop
      .run([], { workers: { last: { a: "gone" } } })
      .pipe(Loop.catchTag(loop, "InvalidPlacementError", (_, { state }) => Effect.succeed(state.length)))
    expect(stopped).toBe(4)
  })
)

it.effect("builds and releases each worker once, also when a later one is refused", () =>
  Effect.gen(function* () {
    const events = []
    const note = (event) => Effect.sync(() => (events.push(event), event))
    const held = (name) => ({
      layer: Layer.effect(
        Model,
        Effect.acquireRelease(note(`+${name}`), () => note(`-${name}`))
      )
    })
    yield* on({ x: held("x"), y: held("y") }, function* () {
      yield* Effect.replicateEffect(Workers.place(pair("g"), { a: "x", b: "x" }).invoke({}), 2)
      yield* note("ran")
    })
    expect(events.splice(0)).toEqual(["+x", "+y", "ran", "-y", "-x"])
    const error = yield* Effect.flip(Effect.provide(Effect.void, Workers.layer({ x: held("x"), y: worker("y", 0) })))
    expect(error).toMatchObject({ _tag: "InvalidLimitError", message: expect.stringContaining('worker "y"') })
    expect(events).toEqual(["+x", "-x"])
  })
)
