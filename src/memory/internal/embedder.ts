/**
 * Embeds texts, and knows which model did. An `EmbeddingModel` has no name, and a name can come to mean other weights, so
 * a model is recognised by what it makes of one fixed text.
 */
import * as AiError from "effect/ai/AiError"
import type { EmbeddingModel } from "effect/ai/EmbeddingModel"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import type { StoreError } from "../../threads/Checkpointer.ts"
import type { Embedding, Store } from "./store.ts"

/** Its embeddings are stored, so it never changes. */
const PROBE = "On 3 May, Ada moved to Lisbon with her two cats, and she now prefers green tea to coffee."

/** A cosine of 0.99. Providers do not give quite the same vector twice. */
const SAME_MODEL_DISTANCE = Math.sqrt(2 * (1 - 0.99))

/** The limit of pgvector. */
const MOST_DIMENSIONS = 16_000

type Embedded<A> = Effect.Effect<A, AiError.AiError | StoreError>

export interface Embedder {
  /** The model's number in the store. */
  readonly model: Embedded<number>
  readonly embed: (text: string) => Embedded<Embedding>
  readonly embedMany: (texts: ReadonlyArray<string>) => Embedded<ReadonlyArray<Embedding>>
}

/** Whether the provider refused what it was sent, such as a text that is too long. */
export const isRefusal = (error: AiError.AiError | StoreError): boolean =>
  error._tag === "AiError" && ["InvalidRequestError", "ContentPolicyError"].includes(error.reason._tag)

const badVector = (description: string): Effect.Effect<never, AiError.AiError> =>
  Effect.fail(
    AiError.make({ module: "Memory", method: "embed", reason: new AiError.InvalidOutputError({ description }) })
  )

const normalised = (vector: ReadonlyArray<number>): Float32Array => {
  const length = Math.hypot(...vector) || 1
  return Float32Array.from(vector, (part) => part / length)
}

const isSameModel = (stored: ReadonlyArray<number>, probe: Float32Array): boolean =>
  stored.length === probe.length && Math.hypot(...stored.map((part, at) => part - probe[at])) < SAME_MODEL_DISTANCE

export const makeEmbedder = Effect.fnUntraced(function* (store: Store, provider: EmbeddingModel) {
  const register = (vector: Float32Array): Embedded<Embedding> =>
    Effect.flatMap(store.probes, (probes) => {
      const known = probes.find((probe) => isSameModel(probe.vector, vector))
      if (known) return Effect.succeed({ model: known.model, vector })
      // Another process may take the number first, for this model or another.
      const model = Math.max(0, ...probes.map((probe) => probe.model)) + 1
      return Effect.andThen(store.addProbe({ model, vector }), () => register(vector))
    })

  // The model sends the texts of concurrent callers in one request, and one caller's bad text must not fail another.
  const embedBatched = (text: string) =>
    Effect.catchIf(provider.embed(text), isRefusal, () =>
      Effect.map(provider.embedMany([text]), ({ embeddings }) => embeddings[0])
    )

  // Not at start-up, so that a provider's outage leaves reading and searching by words alone. A failure is not kept.
  let identity: Embedding | undefined
  const lock = yield* Semaphore.make(1)
  const identify = Effect.gen(function* () {
    if (identity) return identity
    const { vector } = yield* embedBatched(PROBE)
    if (vector.length === 0 || vector.length > MOST_DIMENSIONS)
      return yield* badVector(`An embedding has ${vector.length} dimensions, and must have 1 to ${MOST_DIMENSIONS}`)
    return (identity = yield* register(normalised(vector)))
  }).pipe(lock.withPermit)

  const accept = ({ model, vector: probe }: Embedding, vector: ReadonlyArray<number>): Embedded<Embedding> =>
    vector.length === probe.length
      ? Effect.succeed({ model, vector: normalised(vector) })
      : Effect.suspend(() => {
          identity = undefined
          return badVector(`The embedding model changed from ${probe.length} dimensions to ${vector.length}`)
        })

  const embedMany: Embedder["embedMany"] = Effect.fnUntraced(function* (texts) {
    const probe = yield* identify
    const { embeddings } = yield* provider.embedMany(texts)
    return yield* Effect.forEach(embeddings, ({ vector }) => accept(probe, vector))
  })

  const embedder: Embedder = {
    model: Effect.map(identify, ({ model }) => model),
    embed: (text) =>
      Effect.flatMap(identify, (probe) => Effect.flatMap(embedBatched(text), ({ vector }) => accept(probe, vector))),
    embedMany
  }
  return embedder
})
