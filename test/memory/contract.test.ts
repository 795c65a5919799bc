import { describe, layer } from "@effect/vitest"
import { Layer } from "effect"
import { TestMemory } from "effect-stategraph/testing"
import { memories } from "./memories.ts"

for (const embeddings of [false, true]) {
  for (const { name, open, skip } of memories({ embeddings })) {
    describe.skipIf(skip)(`${name}, ${embeddings ? "with" : "without"} embeddings`, () => {
      layer(Layer.provide(open, TestMemory.layerEmbeddings()), { excludeTestServices: true })((it) => {
        for (const { check, name } of TestMemory.contract) it.effect(name, () => check)
      })
    })
  }
}
