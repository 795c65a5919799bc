import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Layer, Logger, Option, Schema } from "effect"
import { Memory } from "effect-stategraph"
import { TestMemory } from "effect-stategraph/testing"
import { AiError, EmbeddingModel } from "effect/ai"
import { TestClock } from "effect/testing"
import { databases, memories } from "./memories.ts"

const Notes = Memory.define("notes", Schema.String, { fields: (text) => ({ length: text.length }) })
const keysOf = (items) => items.map(({ key }) => key)
const errorOf = (reason) => AiError.make({ module: "test", method: "embed", reason })

/** The stand-in, with `around` between it and its caller. */
const embeddings = (around, options) =>
  Layer.effect(
    EmbeddingModel.EmbeddingModel,
    EmbeddingModel.EmbeddingModel.use((model) =>
      EmbeddingModel.make({
        embedMany: ({ inputs }) =>
          model.embedMany(inputs).pipe(
            Effect.flatMap(({ embeddings }) =>
              around(
                inputs,
                embeddings.map(({ vector }) => vector)
              )
            ),
            Effect.map((results) => ({ results, usage: { inputTokens: undefined } }))
          )
      })
    )
  ).pipe(Layer.provide(TestMemory.layerEmbeddings(options)))

const plain = TestMemory.layerEmbeddings({ synonyms: [["cat", "kitten"]] })
const refusing = embeddings((inputs, vectors) =>
  inputs.includes("too long") ? Effect.fail(errorOf(new AiError.InvalidRequestError({}))) : Effect.succeed(vectors)
)

const start = Effect.fnUntraced(function* (layer, model = plain) {
  const memory = Context.get(yield* Layer.build(Layer.provide(layer, model)), Memory.Memory)
  return { memory, notes: yield* memory.open(Notes, "ada"), others: yield* memory.open(Notes, "bob") }
})

for (const { name, open, skip } of memories({ embeddings: true })) {
  describe.skipIf(skip)(name, () => {
    it.effect("ranks by cosine, and fuses that with the words' ranking", () =>
      Effect.gen(function* () {
        const { notes, others } = yield* start(open)
        for (const [key, text] of Object.entries({ a: "kitten", b: "cat food", c: "tea", d: " " }))
          yield* notes.put(key, text)
        yield* notes.put("expired", "cat", { ttl: 1 })
        yield* others.put("other", "cat")
        yield* TestClock.adjust(1)
        const scores = (options) =>
          Effect.map(notes.search("cat", options), (found) =>
            found.map(({ key, score }) => `${key} ${score.toFixed(4)}`)
          )
        assert.deepEqual(yield* scores({ by: "meaning" }), ["a 1.0000", "b 0.7071", "c 0.0000"])
        assert.deepEqual(yield* scores({ by: "meaning", where: { length: { gt: 6 } }, limit: 1 }), ["b 0.7071"])
        // 1/61 + 1/62, 1/61 and 1/63.
        assert.deepEqual(yield* scores(), ["b 0.0325", "a 0.0164", "c 0.0159"])
        assert.deepEqual(yield* notes.search(" "), [])
      })
    )

    it.effect("goes on after the model changes its size while running", () =>
      Effect.gen(function* () {
        let more = []
        const model = embeddings((_, vectors) => Effect.succeed(vectors.map((vector) => [...vector, ...more])))
        const { memory, notes, others } = yield* start(open, model)
        for (const items of [notes, others]) yield* items.put("a", "cat")
        more = [0]
        assert.include((yield* Effect.flip(notes.put("b", "tea"))).message, "from 256 dimensions to 257")
        yield* notes.put("b", "tea")
        assert.equal((yield* Effect.flip(notes.search("tea", { limit: 1 })))._tag, "EmbeddingModelChangedError")
        assert.equal(yield* memory.reindex({ namespace: "ada" }), 1)
        assert.deepEqual(keysOf(yield* notes.search("cat")), ["a", "b"])
        assert.equal((yield* Effect.flip(others.search("cat")))._tag, "EmbeddingModelChangedError")
      })
    )
  })
}

for (const { at, fresh, name, skip } of databases({ embeddings: true })) {
  describe.skipIf(skip)(name, () => {
    it.effect("tells another model of the same size from the same model's noise", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        const changed = (change) =>
          start(
            at(place),
            embeddings((_, vectors) => Effect.succeed(vectors.map(change)))
          )
        const first = yield* changed((vector) => vector)
        yield* Effect.forEach(Array.from({ length: 40 }), (_, n) => first.others.put(`${n}`, `note ${n}`))
        yield* first.notes.put("a", "cat")

        const noisy = yield* changed((vector) => vector.map((part) => part + 0.001))
        assert.deepEqual(keysOf(yield* noisy.notes.search("cat")), ["a"])

        const { memory, notes } = yield* changed((vector) => vector.toReversed())
        assert.include((yield* Effect.flip(notes.search("cat"))).message, "reindex")
        assert.deepEqual(keysOf(yield* notes.search("cat", { by: "words" })), ["a"])
        assert.deepEqual([yield* memory.reindex(), yield* memory.reindex()], [41, 0])
        assert.closeTo((yield* notes.search("cat", { by: "meaning" }))[0].score, 1, 1e-6)
        assert.equal((yield* Effect.flip(first.notes.search("cat")))._tag, "EmbeddingModelChangedError")
      })
    )

    it.effect("embeds what was written without a model, past a refused text and a newer write", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        const words = yield* start(at(place, {}))
        const { memory, notes } = yield* start(at(place), refusing)
        yield* notes.put("b", "old")
        for (const [key, text] of Object.entries({ a: "too long", b: "cat" })) yield* words.notes.put(key, text)
        assert.deepEqual(yield* notes.search("old", { by: "meaning" }), [])
        assert.deepEqual(keysOf(yield* notes.search("cat")), ["b"])

        const logged = []
        const logger = Logger.layer([
          Logger.map(Logger.formatStructured, ({ annotations }) => logged.push(annotations))
        ])
        const error = yield* Effect.flip(Effect.provide(memory.reindex(), logger))
        assert.equal(error.reason._tag, "InvalidRequestError")
        assert.deepEqual(logged, [{ namespace: "ada", collection: "notes", key: "a" }])
        assert.deepEqual(keysOf(yield* notes.search("cat", { by: "meaning" })), ["b"])

        // This write comes from another connection during the embedding call, so no lock is held then.
        const overtaken = embeddings((inputs, vectors) =>
          Effect.as(inputs.includes("too long") ? words.notes.put("a", "newer") : Effect.void, vectors)
        )
        const late = yield* start(at(place), overtaken)
        assert.equal(yield* late.memory.reindex(), 0)
        assert.equal(
          yield* late.notes.update("a", (text) => (Option.contains(text, "newer") ? "too long" : "lost")),
          "too long"
        )
      })
    )
  })
}

it.effect("does not fail a write for another's text in the same request", () =>
  Effect.gen(function* () {
    const { notes, others } = yield* start(Memory.layerMemory({ embeddings: true }), refusing)
    yield* notes.put("first", "tea")
    const writes = [notes.put("a", "too long"), others.put("a", "cat")]
    assert.deepEqual(yield* Effect.all(writes.map(Effect.isSuccess), { concurrency: 2 }), [false, true])
    assert.deepEqual(yield* notes.get("a"), Option.none())
  })
)

it.effect("starts and searches by words while the provider is down, and recovers", () =>
  Effect.gen(function* () {
    let isDown = true
    const outage = errorOf(new AiError.InternalProviderError({ description: "down" }))
    const model = embeddings((_, vectors) => (isDown ? Effect.fail(outage) : Effect.succeed(vectors)))
    const { notes } = yield* start(Memory.layerMemory({ embeddings: true }), model)
    assert.equal(yield* Effect.flip(notes.put("a", "cat")), outage)
    assert.deepEqual(yield* notes.search("cat", { by: "words" }), [])
    isDown = false
    yield* notes.put("a", "cat")
    assert.deepEqual(keysOf(yield* notes.search("cat")), ["a"])
  })
)

it.effect("says that meaning needs `embeddings`", () =>
  Effect.gen(function* () {
    const { memory, notes } = yield* start(Memory.layerMemory())
    for (const work of [notes.search("cat", { by: "meaning" }), memory.reindex()])
      assert.include((yield* Effect.flip(work)).message, "`embeddings: true`")
  })
)
