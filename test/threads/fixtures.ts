import { Effect, Exit, Fiber, Layer, Logger, Metric, Schema, Scope } from "effect"
import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
import { TestClock } from "effect/testing"

export const Log = State.make({ log: State.append(Schema.Json) })
export const says = (text) => () => Effect.succeed({ log: [text] })

/** The nodes one after another. */
export const chain = (nodes, options?, state = Log) =>
  Object.entries(nodes)
    .reduce(
      (builder, [name, node], index, all) =>
        (typeof node === "function" ? builder.addNode(name, node) : builder.addSubgraph(name, node)).addEdge(
          all[index - 1]?.[0] ?? START,
          name
        ),
      StateGraph.make(state).widen()
    )
    .compile(options)

/** A graph's threads on a Layer of their own, as a newly started process would have them. */
export const open = (graph, { context, errors, migrations, store, ...options }: any = {}) => {
  const Threads = Thread.define("graph", graph, { context, errors, migrations })
  const layer = store
    ? Layer.provide(Thread.layer(Threads, options), Layer.succeed(Checkpointer.Checkpointer, store))
    : Thread.layer(Threads, options)
  return Effect.flatMap(Layer.build(layer), (built) => Effect.provideContext(Threads, built))
}

/** A test body that gets an empty store. */
export const withStore =
  (body, layer = Checkpointer.layerMemory) =>
  () =>
    Effect.provide(
      Checkpointer.Checkpointer.use((store) => Effect.gen(() => body(store))),
      layer,
      { local: true }
    )

export const entries = (store, id = "t") => store.read({ graph: "graph", id }, { from: 0 })
export const bytes = (store, id) =>
  Effect.map(entries(store, id), (log) => log.reduce((sum, { data }) => sum + data.length, 0))
export const outage = new Checkpointer.StoreError({ reason: "unavailable", message: "down" })
export const answering = ({ questions }, answer) => ({ [questions[0].id]: answer })

/** Lets `time` pass on the test clock while the effect runs. */
export const passing = (time, effect) =>
  Effect.flatMap(Effect.forkChild(effect), (fiber) => Effect.andThen(TestClock.adjust(time), Fiber.join(fiber)))

/** A process that can be killed: from then on, nothing that it does reaches the store, and its lease is not released. */
export const mortal = Effect.fnUntraced(function* (graph, store, options = {}) {
  let dead = false
  const cutOff =
    (operation) =>
    (...args) =>
      Effect.suspend(() => (dead ? Effect.fail(outage) : operation(...args)))
  const scope = yield* Scope.make()
  const own = { ...store, renew: cutOff(store.renew), write: cutOff(store.write), delete: cutOff(store.delete) }
  const threads = yield* Scope.provide(open(graph, { ...options, store: own }), scope)
  return { threads, kill: Effect.suspend(() => ((dead = true), Scope.close(scope, Exit.void))) }
})

/** Runs the effect with its own metrics, and gives its log messages and a way to read its counters. */
export const observed = Effect.fnUntraced(function* (effect) {
  const logs = []
  const registry = new Map()
  const withRegistry = Effect.provideService(Metric.MetricRegistry, registry)
  yield* effect.pipe(
    withRegistry,
    Effect.provide(Logger.layer([Logger.make(({ message }) => logs.push(String(message)))]))
  )
  const metrics = yield* withRegistry(Metric.snapshot)
  return { logs, count: (name) => metrics.find(({ id }) => id === name)?.state.count ?? 0 }
})

/** As `open`, with a scheduler. */
export const scheduled = (graph, { concurrency, context, errors, migrations, store, ...options }: any = {}) => {
  const Threads = Thread.define("graph", graph, { context, errors, migrations })
  const layer = Layer.provideMerge(Thread.layerScheduler(Threads, { concurrency }), Thread.layer(Threads, options))
  const own = store ? Layer.provide(layer, Layer.succeed(Checkpointer.Checkpointer, store)) : layer
  return Effect.flatMap(Layer.build(own), (built) => Effect.provideContext(Threads, built))
}
