import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { serve } from "./server.ts"

it.live("a field that does not fit the output Schema yet is left out of what a client sees", () =>
  Effect.gen(function* () {
    const state = State.make({ total: State.last(Schema.NullOr(Schema.Int), { initial: null }) })
    const graph = StateGraph.make(state, { output: Schema.Struct({ total: Schema.Int }) })
      .addNode("count", () => Effect.map(Task.ask("How many?", Schema.Int), (total) => ({ total })))
      .addEdge(START, "count")
      .compile()
    const { send } = yield* serve(Thread.define("totals", graph))
    for (const { json, status } of [yield* send("/threads/t/start", { input: {} }), yield* send("/threads/t")])
      assert.deepEqual([status, json.state], [200, {}])
  })
)
