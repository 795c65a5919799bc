import { assert, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Memory } from "effect-stategraph"
import { SqlMemory } from "effect-stategraph/sql"
import { EmbeddingModel } from "effect/ai"
import { freshPgvector, freshPostgres, hasPgvector, hasPostgres, psql } from "../support/stores.ts"

// One-letter terms and small numbers take the most room in an index for the length of their text.
const letters = Array.from("abcdefghijklmnopqrstuvwxyz0123456789")
const words = [...letters, ...letters.flatMap((first) => letters.map((second) => first + second))]
const fields = () => Object.fromEntries(letters.slice(0, 16).map((name) => [name, 1]))
const Notes = Memory.define("notes", Schema.String, { fields })

it.effect.skipIf(!hasPostgres)("PostgreSQL ranks items alike whether or not they fit in an entry of its index", () =>
  Effect.gen(function* () {
    const sizes = [1, 100, 130, 140, 145, 150, 160, 200, 300, 400, words.length]
    const ranked = Effect.gen(function* () {
      const notes = yield* Memory.open(Notes, "ada")
      for (const size of sizes) yield* notes.put(`${size}`, words.slice(0, size).join(" "))
      yield* notes.put("1", words.join(" "))
      yield* notes.put("400", "a")
      return (yield* notes.search("a ab", { where: { b: 1 }, limit: 20 })).map(({ key, score }) => [key, score])
    })
    const url = freshPostgres()
    const found = yield* Effect.provide(ranked, SqlMemory.layerPostgres(url))
    assert.lengthOf(found, sizes.length)
    assert.deepEqual(found, yield* Effect.provide(ranked, Memory.layerMemory()))
    assert.equal(psql(url, "select count(distinct brief) from stategraph_memory"), "2")
  })
)

it.effect.skipIf(!hasPgvector)(
  "PostgreSQL ranks embeddings alike whether or not they fit in an entry of its index",
  () =>
    Effect.gen(function* () {
      const vectorOf = (text) => Array.from({ length: 512 }, (_, at) => Math.sin(at * text.length))
      const Model = Layer.effect(
        EmbeddingModel.EmbeddingModel,
        EmbeddingModel.make({ embedMany: ({ inputs }) => Effect.succeed({ results: inputs.map(vectorOf), usage: {} }) })
      )
      const sizes = [1, 100, 114, 115, 116, 117, 118, 255]
      const ranked = Effect.gen(function* () {
        const notes = yield* Memory.open(Notes, "ada")
        for (const size of sizes) yield* notes.put(words.join("").slice(0, size), "x".repeat(size), { ttl: "1 day" })
        yield* notes.put("no text", "")
        return (yield* notes.search("x".repeat(100), { by: "meaning", where: { b: 1 } })).map(({ key }) => key)
      })
      const url = freshPgvector()
      const rankedOn = (layer) => Effect.provide(ranked, Layer.provide(layer, Model))
      const found = yield* rankedOn(SqlMemory.layerPostgres(url, { embeddings: true }))
      assert.lengthOf(found, sizes.length)
      assert.deepEqual(found, yield* rankedOn(Memory.layerMemory({ embeddings: true })))
      assert.equal(psql(url, "select max(length(key)) from stategraph_memory where small_embedding"), "116")
    })
)
