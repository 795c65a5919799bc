import { expectTypeOf, it } from "@effect/vitest"
import { Context, Effect, Layer } from "effect"
import { type GraphError, State, StateGraph, Workers } from "effect-stategraph"

class Model extends Context.Service<Model, string>()("Model") {}
class Key extends Context.Service<Key, string>()("Key") {}
declare const remote: Layer.Layer<Model, "offline", Key>

const graph = StateGraph.make(State.make({}))
  .addNode("a", () => Effect.asVoid(Model))
  .compile()

it("adds up the errors and needs of the workers' Layers", () => {
  const layer = Workers.layer({ remote: { layer: remote, capacity: 1 }, local: { layer: Layer.succeed(Model, "m") } })
  expectTypeOf(layer).toEqualTypeOf<Layer.Layer<Workers.Workers, "offline" | GraphError.InvalidLimitError, Key>>()
})

it("adds Workers and its error to a placed graph", () => {
  const direct = Workers.place(graph, { a: "remote" }).invoke({})
  expectTypeOf<Effect.Services<typeof direct>>().toEqualTypeOf<Model | Workers.Workers>()
  expectTypeOf<Workers.InvalidPlacementError>().toExtend<Effect.Error<typeof direct>>()
  expectTypeOf(graph.pipe(Workers.place({ a: "remote" })).invoke({})).toEqualTypeOf<typeof direct>()
})

it("refuses an unknown node", () => {
  // @ts-expect-error
  Workers.place(graph, { a: "remote", b: "remote" })
  // @ts-expect-error
  graph.pipe(Workers.place({ a: "remote", b: "remote" }))
})
