import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { StateGraph } from "effect-stategraph"
import { Log, parallel, single } from "./fixtures.ts"

it.effect("a subgraph hands its parent only the fields of its output Schema", () =>
  Effect.gen(function* () {
    const builder = StateGraph.make(Log, { output: Schema.Struct({ n: Schema.Int }) })
    const inner = parallel({ a: () => Effect.succeed({ log: ["private"], n: 2 }) }, builder).compile()
    expect(yield* single(inner).invoke({})).toEqual({ log: [], n: 2 })
  })
)
