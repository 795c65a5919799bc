import { expectTypeOf, it } from "@effect/vitest"
import { Context, type Layer, Schema } from "effect"
import { type Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import type { MessageStorage, Sharding } from "effect/cluster"

class Shop extends Context.Service<Shop, { readonly stock: number }>()("Shop") {}

const Orders = Thread.define(
  "orders",
  StateGraph.make(State.make({ n: Schema.Int }))
    .addNode("count", () => Shop.useSync(({ stock }) => ({ n: stock })))
    .addEdge(START, "count")
    .compile()
)

it("a runner needs the nodes' services, and a client does not", () => {
  const runner = ClusterThreads.layer(Orders)
  const client = ClusterThreads.layerClient(Orders)
  type Both = Checkpointer.Checkpointer | Sharding.Sharding
  expectTypeOf<Layer.Services<typeof runner>>().toEqualTypeOf<Both | MessageStorage.MessageStorage | Shop>()
  expectTypeOf<Layer.Services<typeof client>>().toEqualTypeOf<Both>()
  expectTypeOf<Layer.Success<typeof runner | typeof client>>().toEqualTypeOf<Thread.Threads<"orders">>()
  // @ts-expect-error There is no such option.
  ClusterThreads.layer(Orders, { lease: "1 second", drian: "1 second" })
})
