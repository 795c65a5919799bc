/**
 * The contract of `Memory`, and a stand-in for an embedding model.
 */
import * as EmbeddingModel from "effect/ai/EmbeddingModel"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { hashOf, termsOf } from "../memory/internal.ts"
import type { Memory, SearchError } from "../memory/Memory.ts"
import type { ContractError } from "./Contract.ts"
import { itemRules } from "./internal/memory/itemRules.ts"
import { searchRules } from "./internal/memory/searchRules.ts"

export { ContractError } from "./Contract.ts"

/** One rule. It has namespaces and a `Clock` of its own, so all rules can share one store that is kept for tests. */
export interface Rule {
  readonly name: string
  readonly check: Effect.Effect<void, ContractError | SearchError, Memory>
}

/**
 * The rules that every `Memory` must follow, with or without `embeddings`. Run each as a test, under any test runner.
 *
 * **Example** (Checking a Layer of Memory)
 *
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Memory } from "effect-stategraph"
 * import { TestMemory } from "effect-stategraph/testing"
 *
 * const memory = Layer.provide(Memory.layerMemory({ embeddings: true }), TestMemory.layerEmbeddings())
 *
 * for (const { check } of TestMemory.contract) await Effect.runPromise(Effect.provide(check, memory))
 * ```
 */
export const contract: ReadonlyArray<Rule> = [...itemRules, ...searchRules]

/** The options of `layerEmbeddings`. */
export interface EmbeddingsOptions {
  /** Groups of words that mean the same, such as `[["cat", "kitten"]]`. */
  readonly synonyms?: ReadonlyArray<ReadonlyArray<string>> | undefined
  /** 256 by default. With another number, it counts as another model. */
  readonly dimensions?: number | undefined
}

/**
 * A stand-in for an `EmbeddingModel`. It knows no meanings: two texts are similar if they share words, or words that
 * `synonyms` groups together.
 *
 * **Example** (Testing a search by meaning)
 *
 * ```ts
 * import { Effect, Layer, Schema } from "effect"
 * import { Memory } from "effect-stategraph"
 * import { TestMemory } from "effect-stategraph/testing"
 *
 * const Embeddings = TestMemory.layerEmbeddings({ synonyms: [["cat", "kitten"]] })
 *
 * const program = Effect.gen(function* () {
 *   const notes = yield* Memory.open(Memory.define("notes", Schema.String), "user-1")
 *   yield* notes.put("drink", "Likes tea")
 *   yield* notes.put("pet", "Has a cat")
 *   const [best] = yield* notes.search("kitten", { by: "meaning" })
 *   console.log(best.key) // => pet
 * })
 *
 * const Live = Layer.provide(Memory.layerMemory({ embeddings: true }), Embeddings)
 * await Effect.runPromise(Effect.provide(program, Live))
 * ```
 */
export const layerEmbeddings = (options?: EmbeddingsOptions): Layer.Layer<EmbeddingModel.EmbeddingModel> => {
  const { dimensions = 256, synonyms = [] } = options ?? {}
  const groups = synonyms.map((words) => [...termsOf(words.join(" ")).keys()])
  const embed = (text: string) => {
    const vector = Array<number>(dimensions).fill(0)
    for (const [term, count] of termsOf(text))
      vector[hashOf(groups.find((group) => group.includes(term))?.[0] ?? term) % dimensions] += count
    return vector
  }
  return Layer.effect(
    EmbeddingModel.EmbeddingModel,
    EmbeddingModel.make({
      embedMany: ({ inputs }) => Effect.succeed({ results: inputs.map(embed), usage: { inputTokens: undefined } })
    })
  )
}
