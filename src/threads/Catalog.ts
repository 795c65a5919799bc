/**
 * The optional part of a store that keeps the threads' metadata. Listing threads by metadata or by recency needs it,
 * and so does retention. `Checkpointer` exports these types.
 *
 * A thread is _blank_ while it has no status and no item in its inbox. The caller that creates a thread decides its
 * metadata. So when `acquire` or `inbox.add` is called with `create` on a blank thread, the same atomic step replaces
 * the thread's metadata with that of the call, or clears it if the call has none.
 *
 * There is one exception. A blank thread that has metadata and an unexpired lease is being created by another caller,
 * and keeps its metadata. An `add` that replaces metadata also ends an expired lease, so that the lease's holder cannot
 * write under the new metadata.
 */
import type * as Effect from "effect/Effect"

/**
 * String values by key that describe a thread, such as its user and its title. There are at most 16 keys. A key is an
 * ASCII letter followed by up to 63 letters, digits, `_`, `.` or `-`. A value is up to 255 characters of well-formed
 * text without NUL.
 */
export type Metadata = Readonly<Record<string, string>>

/**
 * A position in a list of threads that is ordered by recency. The latest `updatedAt` comes first, and ties are in
 * descending order of id.
 */
export interface RecencyCursor {
  readonly updatedAt: number
  readonly id: string
}

/** Which of a graph's threads to find. */
export interface Search<Status> {
  readonly graph: string
  /**
   * The values that a thread's metadata must have. The store may assume that the first one matches the fewest threads.
   */
  readonly where: Metadata
  /**
   * Finds only the threads with this status. `"or none"` accepts every status, and together with a `where` it also
   * finds the threads that have no status yet.
   */
  readonly status?: Status | "or none" | undefined
  /** Either the order of `list`, starting after the id `after`, or newest first, starting after the cursor `before`. */
  readonly order:
    | { readonly by: "id"; readonly after?: string | undefined }
    | { readonly by: "updated"; readonly before?: RecencyCursor | undefined }
  readonly limit: number
}

/** The operations on metadata. The type parameters are the store's own types. */
export interface CatalogOperations<Key, Head, Status, E> {
  /**
   * Sets these keys and removes those that are `null`, atomically and without a lease. It changes nothing else, and
   * returns all the metadata. It returns `"missing"` for a blank thread, or one that lacks the values of `ifMetadata`.
   * If there would be more than `limit` keys, it changes nothing and returns `"full"`.
   */
  readonly setMetadata: (
    key: Key,
    changes: Readonly<Record<string, string | null>>,
    limit: number,
    ifMetadata?: Metadata
  ) => Effect.Effect<Metadata | "full" | "missing", E>
  /**
   * Finds threads in one consistent read. Threads that lack the first value of `where` must add nothing to its cost.
   */
  readonly find: (search: Search<Status>) => Effect.Effect<ReadonlyArray<Head>, E>
}
