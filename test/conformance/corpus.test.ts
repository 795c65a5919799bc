import { assert, layer } from "@effect/vitest"
import { Effect } from "effect"
import { Checkpointer } from "effect-stategraph"
import { readCases } from "./cases.ts"
import { replay } from "./replayer.ts"

const cases = readCases(new URL("cases.jsonl", import.meta.url))

layer(Checkpointer.layerMemory, { excludeTestServices: true })("memory", (it) => {
  for (const { calls, expect, graph, id } of cases) {
    it.effect(id, () =>
      Effect.map(replay({ id, graph, calls }), (observed) => assert.deepStrictEqual(observed, expect))
    )
  }
})
