import { Effect, Layer, Schema } from "effect"
import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"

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
export const open = (graph, { errors, migrations, store, ...options }: any = {}) => {
  const Threads = Thread.define("graph", graph, { errors, migrations })
  const layer = store
    ? Layer.provide(Thread.layer(Threads, options), Layer.succeed(Checkpointer.Checkpointer, store))
    : Thread.layer(Threads, options)
  return Effect.flatMap(Layer.build(layer), (context) => Effect.provideContext(Threads, context))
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
