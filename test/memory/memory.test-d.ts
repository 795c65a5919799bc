import { Effect, type Layer, Schema } from "effect"
import { Memory } from "effect-stategraph"
import { SqlMemory } from "effect-stategraph/sql"
import type { EmbeddingModel } from "effect/ai"
import { expectTypeOf, it } from "vitest"

const Fact = Schema.Struct({ text: Schema.String, kind: Schema.Literals(["diet", "travel"]), weight: Schema.Finite })
const Facts = Memory.define("facts", Fact, { fields: ({ kind, weight }) => ({ kind, weight }) })

it("needs an EmbeddingModel only with `embeddings`", () => {
  const words = SqlMemory.layerSqlite("file", { synchronous: "NORMAL" })
  const both = SqlMemory.layerPostgres("url", { embeddings: true })
  const either = Memory.layerMemory({ embeddings: Math.random() > 0.5 })
  expectTypeOf<Layer.Services<typeof words>>().toBeNever()
  expectTypeOf<Layer.Services<typeof both>>().toEqualTypeOf<EmbeddingModel.EmbeddingModel>()
  expectTypeOf<Layer.Services<typeof either>>().toEqualTypeOf<EmbeddingModel.EmbeddingModel>()
})

it("checks values and filters against the collection", () => {
  Effect.gen(function* () {
    const facts = yield* Memory.open(Facts, "ada")
    yield* facts.list({ where: { kind: ["diet", "travel"], weight: { gte: 1 } } })
    // @ts-expect-error
    yield* facts.put("k", { text: "", kind: "sport", weight: 1 })
    // @ts-expect-error
    yield* facts.list({ where: { text: "" } })
    // @ts-expect-error
    yield* facts.search("", { where: { kind: { gt: 1 } } })
    const updated = facts.update("k", () => Effect.fail("refused" as const))
    expectTypeOf<Extract<Effect.Error<typeof updated>, string>>().toEqualTypeOf<"refused">()
    expectTypeOf(yield* facts.update("k", () => ({ text: "", kind: "diet", weight: 1 }))).toEqualTypeOf<
      typeof Fact.Type
    >()
  })
})
