import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Checkpoint, StateGraph } from "effect-stategraph"
import { graph } from "./wiring/graph.ts"
import { Archive } from "./wiring/state.ts"

it.effect("runs a graph that is wired over several files", () =>
  Effect.gen(function* () {
    expect(StateGraph.analyze(graph).nodes).toHaveLength(20)
    const { checkpoint, output } = yield* Effect.provideService(graph.run({ topic: "tea" }), Archive, { online: true })
    expect(output.log.join()).toBe(
      "plan,ask,tea,gather,page 1,page 2,rank,notes,outline,draft,cite,revise,layout,french,proof,index,print,mail"
    )
    const lookalikes = [checkpoint.toJSON(), output, undefined]
    expect([checkpoint, ...lookalikes].map(Checkpoint.isCheckpoint)).toEqual([true, false, false, false])
  })
)
