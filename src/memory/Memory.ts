/**
 * Long-term memory that threads can share. It stores Schema-typed items under a namespace and a key, and searches them
 * by words and by meaning.
 */
import type { AiError } from "effect/ai/AiError"
import type { EmbeddingModel } from "effect/ai/EmbeddingModel"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type { InvalidInputError } from "../graph/GraphError.ts"
import type { StoreError } from "../threads/Checkpointer.ts"
import { makeMemoryStore } from "./internal/memoryStore.ts"
import { makeService } from "./internal/service.ts"
import type { EmbeddingModelChangedError, ItemMismatchError } from "./MemoryError.ts"

export { EmbeddingModelChangedError, ItemMismatchError } from "./MemoryError.ts"

/** The values that `where` can filter an item by. */
export type Fields = Readonly<Record<string, string | number | boolean | undefined>>

/** The options of `define`. */
export interface CollectionOptions<A, F extends Fields> {
  /** The text that a search finds an item by. By default it is every string in the value's JSON. */
  readonly text?: ((value: A) => string) | undefined
  /** Derives the values that `where` can filter by. Like `text`, it runs when an item is written. */
  readonly fields?: ((value: A) => F) | undefined
  /** How long an item lasts after each write. For ever by default. */
  readonly ttl?: Duration.Input | undefined
}

/** A kind of item. Each namespace has its own items of that kind. */
export interface Collection<A, F extends Fields = Record<never, never>> extends CollectionOptions<A, F> {
  readonly name: string
  readonly schema: Schema.Codec<A, unknown>
}

/**
 * Defines a collection: a kind of item, with a name and a Schema. The name is stored with each item, so do not change
 * it later.
 *
 * **Example** (A collection that can be filtered)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Memory } from "effect-stategraph"
 *
 * const Books = Memory.define("books", Schema.Struct({ title: Schema.String, year: Schema.Int }), {
 *   fields: ({ year }) => ({ year })
 * })
 *
 * const program = Effect.gen(function* () {
 *   const books = yield* Memory.open(Books, "library")
 *   yield* books.put("emma", { title: "Emma", year: 1815 })
 *   yield* books.put("dune", { title: "Dune", year: 1965 })
 *   const { items } = yield* books.list({ where: { year: { gte: 1900 } } })
 *   console.log(items.map(({ key }) => key)) // => [ 'dune' ]
 * })
 * await Effect.runPromise(Effect.provide(program, Memory.layerMemory()))
 * ```
 */
export const define = <A, F extends Fields = Record<never, never>>(
  name: string,
  schema: Schema.Codec<A, unknown>,
  options?: CollectionOptions<NoInfer<A>, F>
): Collection<A, F> => ({ ...options, name, schema })

/** A stored value. Its times are milliseconds since 1970, by the writer's `Clock`. */
export interface Item<A> {
  readonly key: string
  readonly value: A
  readonly createdAt: number
  readonly updatedAt: number
  readonly expiresAt: number | undefined
}

/** An item that a search found. A higher score is a better match, among the results of one search. */
export interface Match<A> extends Item<A> {
  readonly score: number
}

/** Bounds on a number. */
export interface Range {
  readonly gt?: number
  readonly gte?: number
  readonly lt?: number
  readonly lte?: number
}

/** A filter. Each field that it names must equal a value, be one of a list of values, or lie in a range. */
export type Where<F extends Fields> = [keyof F] extends [never]
  ? Readonly<Record<string, never>>
  : {
      readonly [K in keyof F]?:
        | NonNullable<F[K]>
        | ReadonlyArray<NonNullable<F[K]>>
        | (NonNullable<F[K]> extends number ? Range : never)
    }

/** The options of `put` and `update`. */
export interface WriteOptions {
  /** How long the item lasts from now, in place of the collection's `ttl`. `Duration.infinity` is for ever. */
  readonly ttl?: Duration.Input | undefined
}

/** The options of `list`. */
export interface ListOptions<F extends Fields> {
  readonly where?: Where<F> | undefined
  /** The `next` of the page before. */
  readonly after?: string | undefined
  /** 100 by default, and at most 1,000. */
  readonly limit?: number | undefined
}

/** Some items, in the order of their keys. */
export interface Page<A> {
  readonly items: ReadonlyArray<Item<A>>
  /** Pass it as `after` for the next page. The last page has none. */
  readonly next: string | undefined
}

/** The options of `search`. */
export interface SearchOptions<F extends Fields> {
  readonly where?: Where<F> | undefined
  /** 10 by default, and at most 1,000. */
  readonly limit?: number | undefined
  /** `"both"` by default if the Layer has `embeddings`, and otherwise `"words"`. */
  readonly by?: "words" | "meaning" | "both" | undefined
}

/** How reading items can fail. */
export type ReadError = InvalidInputError | ItemMismatchError | StoreError

/** How writing an item can fail. An `AiError` is the embedding model's. Nothing is stored after it. */
export type WriteError = InvalidInputError | StoreError | AiError

/** How a search can fail. */
export type SearchError = ReadError | EmbeddingModelChangedError | AiError

/**
 * The operations on one collection's items in one namespace. They cannot reach any other items. An expired item counts
 * as missing.
 */
export interface Items<A, F extends Fields = Record<never, never>> {
  readonly get: (key: string) => Effect.Effect<Option.Option<Item<A>>, ReadError>
  /** Stores a value, in place of any that the key has. */
  readonly put: (key: string, value: A, options?: WriteOptions) => Effect.Effect<void, WriteError>
  /**
   * Applies `change` to the current value, stores the result and returns it. If anyone writes the key meanwhile,
   * `change` runs again on the newer value. The item keeps its expiry, unless this call or the collection has a `ttl`.
   */
  readonly update: <E = never, R = never>(
    key: string,
    change: (current: Option.Option<A>) => A | Effect.Effect<A, E, R>,
    options?: WriteOptions
  ) => Effect.Effect<A, E | ReadError | WriteError, R>
  /** Deletes an item, and returns whether it existed. */
  readonly delete: (key: string) => Effect.Effect<boolean, InvalidInputError | StoreError>
  readonly list: (options?: ListOptions<F>) => Effect.Effect<Page<A>, ReadError>
  /** Searches the items, and returns the best matches first. The query is plain text, and has no operators. */
  readonly search: (query: string, options?: SearchOptions<F>) => Effect.Effect<ReadonlyArray<Match<A>>, SearchError>
}

/** The operations of `Memory`. */
export interface Service {
  /**
   * Returns the operations on a collection's items in one namespace, such as a user's id. It does not read the store.
   */
  readonly open: <A, F extends Fields>(
    collection: Collection<A, F>,
    namespace: string
  ) => Effect.Effect<Items<A, F>, InvalidInputError>
  /** Deletes a namespace's items in every collection, a batch at a time, and counts them. */
  readonly deleteNamespace: (namespace: string) => Effect.Effect<number, InvalidInputError | StoreError>
  /** Removes the expired items now, a batch at a time, and counts them. The Layer also does so by itself. */
  readonly deleteExpired: Effect.Effect<number, StoreError>
  /**
   * Embeds the items that the current model has not embedded, in one namespace or in all, and counts them. Memory stays
   * in use meanwhile, and a second call goes on where an interrupted one stopped.
   */
  readonly reindex: (options?: { readonly namespace?: string }) => Effect.Effect<number, WriteError>
}

/** The service of long-term memory. `layerMemory` and the Layers of `SqlMemory` provide it. */
export class Memory extends Context.Service<Memory, Service>()("effect-stategraph/Memory") {}

/**
 * Returns the operations on a collection's items in one namespace, such as a user's id.
 *
 * **Example** (Storing a note, and searching for it)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Memory } from "effect-stategraph"
 *
 * const Notes = Memory.define("notes", Schema.String)
 *
 * const program = Effect.gen(function* () {
 *   const notes = yield* Memory.open(Notes, "user-1")
 *   yield* notes.put("pet", "Has two cats")
 *   const [best] = yield* notes.search("Any cat?")
 *   console.log(best.value) // => Has two cats
 * })
 * await Effect.runPromise(Effect.provide(program, Memory.layerMemory()))
 * ```
 */
export const open = <A, F extends Fields>(
  collection: Collection<A, F>,
  namespace: string
): Effect.Effect<Items<A, F>, InvalidInputError, Memory> => Memory.use((memory) => memory.open(collection, namespace))

/** The options of every Layer of `Memory`. */
export interface LayerOptions<Embeddings extends boolean = boolean> {
  /** Whether items are also found by meaning. The Layer then needs an `EmbeddingModel`. */
  readonly embeddings?: Embeddings | undefined
}

/** What a Layer needs for its `embeddings`. */
export type LayerServices<Embeddings extends boolean> = Embeddings extends true ? EmbeddingModel : never

/** Keeps the items in this process, for tests. It ranks them as the databases do. */
export const layerMemory = <Embeddings extends boolean = false>(
  options?: LayerOptions<Embeddings>
): Layer.Layer<Memory, never, LayerServices<NoInfer<Embeddings>>> =>
  Layer.effect(
    Memory,
    Effect.suspend(() => makeService(makeMemoryStore(), options))
  )
