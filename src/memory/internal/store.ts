/**
 * The narrow store under `Memory`. It gets checked input, knows no Schema, and runs no code of the user's.
 */
import type * as Effect from "effect/Effect"
import type { StoreError } from "../../threads/Checkpointer.ts"

export type Scalar = string | number | boolean

export type Comparison = "gt" | "gte" | "lt" | "lte"

export type Condition =
  | { readonly field: string; readonly op: "in"; readonly values: ReadonlyArray<Scalar> }
  | { readonly field: string; readonly op: Comparison; readonly bound: number }

export interface Address {
  readonly namespace: string
  readonly collection: string
  readonly key: string
}

/** The items of one collection and namespace that meet every condition and have not expired by `now`. */
export interface Selection {
  readonly namespace: string
  readonly collection: string
  readonly where: ReadonlyArray<Condition>
  readonly now: number
}

export interface Row {
  readonly key: string
  /** Random for each write, so that an item that was deleted and made again is not taken for the old one. */
  readonly version: string
  readonly json: string
  readonly created: number
  readonly updated: number
  readonly expires: number | null
}

export interface Embedding {
  /** The model's number among the store's `probes`. */
  readonly model: number
  /** Its length is 1, or it is all zeros. */
  readonly vector: Float32Array
}

export interface Write extends Address, Omit<Row, "created"> {
  readonly text: string
  /** How often each term occurs. */
  readonly terms: ReadonlyMap<string, number>
  /** The sum of those counts. */
  readonly length: number
  readonly fields: Readonly<Record<string, Scalar>>
  readonly embedding: Embedding | undefined
}

/** All that BM25 needs to know of a selection. */
export interface Occurrences {
  readonly items: number
  readonly totalLength: number
  /** One for each pair of an item and a term that it has. */
  readonly postings: ReadonlyArray<readonly [key: string, length: number, term: string, count: number]>
}

export interface Scored {
  readonly key: string
  readonly score: number
}

export interface Unembedded extends Address {
  readonly version: string
  readonly text: string
}

type Stored<A> = Effect.Effect<A, StoreError>

/** Names are ordered by code point. Each write is atomic. */
export interface Store {
  readonly read: (selection: Selection, keys: ReadonlyArray<string>) => Stored<ReadonlyArray<Row>>
  readonly list: (selection: Selection, after: string, limit: number) => Stored<ReadonlyArray<Row>>
  /**
   * Writes if the item has the version `expected`, or for `null` if it is missing or expired, and says whether it did.
   * Without `expected` it always writes. An item that had not expired keeps its `created`.
   */
  readonly write: (write: Write, expected?: string | null) => Stored<boolean>
  /** Says whether it removed an item that had not expired. */
  readonly delete: (address: Address, now: number) => Stored<boolean>
  readonly deleteNamespace: (namespace: string, limit: number) => Stored<number>
  readonly deleteExpired: (now: number, limit: number) => Stored<number>
  readonly occurrences: (selection: Selection, terms: ReadonlyArray<string>) => Stored<Occurrences>
  /** The items with the largest dot products, best first, unless another model embedded any of the selection. */
  readonly nearest: (
    selection: Selection,
    query: Embedding,
    limit: number
  ) => Stored<ReadonlyArray<Scored> | "other-model">
  /** Unexpired items that have a text and no embedding by `model`, in the order of their addresses. */
  readonly unembedded: (options: {
    readonly model: number
    readonly namespace: string | undefined
    readonly after: Address
    readonly now: number
    readonly limit: number
  }) => Stored<ReadonlyArray<Unembedded>>
  /** Does nothing if the item was written meanwhile, and says whether it set the embedding. */
  readonly setEmbedding: (item: Unembedded, embedding: Embedding) => Stored<boolean>
  /** What each model that was ever used made of one fixed text. */
  readonly probes: Stored<ReadonlyArray<{ readonly model: number; readonly vector: ReadonlyArray<number> }>>
  /** Does nothing if the number is taken. */
  readonly addProbe: (probe: Embedding) => Stored<void>
}
