/**
 * The optional ability of a store that metadata, listing by it or by recency, and retention need. `Checkpointer` exports
 * these types.
 *
 * A thread is _blank_ while it has no status and no item in its inbox. Whoever makes a thread gives it its metadata, so
 * `acquire` and `inbox.add` with `create` replace a blank thread's by their own, or by none, in the same atomic step. The
 * exception is a blank thread that has metadata and a lease which has not run out: it is being made by another. An `add`
 * that replaces metadata ends a lease which has run out, so that its holder cannot write under the new metadata.
 */
import type * as Effect from "effect/Effect"

/**
 * Texts by key that describe a thread, such as its user and its title. There are at most 16 keys. A key is an ASCII letter
 * followed by up to 63 letters, digits, `_`, `.` or `-`. A value is up to 255 characters of well-formed text without NUL.
 */
export type Metadata = Readonly<Record<string, string>>

/** A place in the order by recency: the latest `updatedAt` comes first, and among equals the last id. */
export interface RecencyCursor {
  readonly updatedAt: number
  readonly id: string
}

/** Which of a graph's threads to find. */
export interface Search<Status> {
  readonly graph: string
  /** The values that a thread's metadata must have. The first is taken to be the rarest. */
  readonly where: Metadata
  /** Only this status. `"or none"` is any, and with a `where` also finds the threads that have no status yet. */
  readonly status?: Status | "or none" | undefined
  /** In the order of `list` from the id after `after`, or by recency from the place after `before`. */
  readonly order:
    | { readonly by: "id"; readonly after?: string | undefined }
    | { readonly by: "updated"; readonly before?: RecencyCursor | undefined }
  readonly limit: number
}

/** The operations on metadata. The type parameters are the store's own types. */
export interface CatalogOperations<Key, Head, Status, E> {
  /**
   * Sets these keys, and removes those that are `null`, atomically and without a lease. It changes nothing else, and gives
   * the whole metadata. A blank thread is `"missing"`, and so is one that lacks the values of `ifMetadata`. If there
   * would be over `limit` keys, nothing changes.
   */
  readonly setMetadata: (
    key: Key,
    changes: Readonly<Record<string, string | null>>,
    limit: number,
    ifMetadata?: Metadata
  ) => Effect.Effect<Metadata | "full" | "missing", E>
  /** One consistent read. Its cost must not grow with the threads that lack the first value of `where`. */
  readonly find: (search: Search<Status>) => Effect.Effect<ReadonlyArray<Head>, E>
}
