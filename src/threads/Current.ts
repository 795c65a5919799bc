import * as Context from "effect/Context"

/** The id of the thread that is running, and the context that came with the input which started its work. */
export interface CurrentThread<out C = unknown> {
  readonly id: string
  readonly context: C
}

/**
 * The service that tells a node or a tool which thread it runs in. Its `context` is untyped. To get a typed one, turn
 * it into a service with the `provide` option of `Thread.layer`.
 *
 * **Example** (Reading the thread's id in a node)
 *
 * ```ts
 * import { Effect, Layer, Schema } from "effect"
 * import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ url: Schema.optionalKey(Schema.String) }))
 *   .addNode("link", () => Thread.Current.useSync(({ id }) => ({ url: `/orders/${id}` })))
 *   .addEdge(START, "link")
 *   .compile()
 * const Orders = Thread.define("orders", graph)
 *
 * const { checkpoint } = await Orders.use((orders) => orders.start("7", {})).pipe(
 *   Effect.provide(Layer.provide(Thread.layer(Orders), Checkpointer.layerMemory)),
 *   Effect.runPromise
 * )
 * console.log(checkpoint.state) // => { url: '/orders/7' }
 * ```
 */
export class Current extends Context.Service<Current, CurrentThread>()("effect-stategraph/Thread/Current") {}
