/**
 * The operations on one collection's items in one namespace.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { StoreError } from "../../threads/Checkpointer.ts"
import type { Collection, Fields, Items, WriteOptions } from "../Memory.ts"
import { checkLimit, checkName, checkText, checkTtl, checkWhere, LONGEST_QUERY } from "./checks.ts"
import type { Embedder } from "./embedder.ts"
import { rank } from "./search.ts"
import type { Address, Embedding, Store } from "./store.ts"
import { decode, encode } from "./values.ts"

/** Each lost attempt is another writer's success, so this is reached only if the key never rests. */
const MOST_ATTEMPTS = 1000

export interface Backend {
  readonly store: Store
  readonly embedder: Embedder | undefined
  /** Runs this process's updates of one item in turn. Otherwise n of them at once would take n² attempts. */
  readonly inTurn: <A, E, R>(address: Address, update: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
}

export const makeItems = <A, F extends Fields>(
  { embedder, inTurn, store }: Backend,
  collection: Collection<A, F>,
  namespace: string
): Items<A, F> => {
  const place = { namespace, collection: collection.name }

  const addressOf = (key: string) => Effect.as(checkName("key", key), { ...place, key })

  const select = Effect.fnUntraced(function* (where?: unknown) {
    return { ...place, where: yield* checkWhere(where), now: yield* Clock.currentTimeMillis }
  })

  const readRow = Effect.fnUntraced(function* (key: string) {
    return (yield* store.read(yield* select(), [key])).at(0)
  })

  /** Makes the writes of one call. It embeds a text once, however often an update is tried. */
  const writer = Effect.fnUntraced(function* (address: Address, options: WriteOptions | undefined) {
    const ttl = yield* checkTtl(options?.ttl ?? collection.ttl)
    let last: { readonly text: string; readonly embedding: Embedding | undefined } | undefined
    return Effect.fnUntraced(function* (value: A, currentExpiry: number | null, expected?: string | null) {
      const encoded = yield* encode(collection, value)
      const { text } = encoded
      if (last?.text !== text)
        last = { text, embedding: embedder && text !== "" ? yield* embedder.embed(text) : undefined }
      const updated = yield* Clock.currentTimeMillis
      const expires = ttl === undefined ? currentExpiry : ttl === Infinity ? null : updated + ttl
      const version = crypto.randomUUID()
      return yield* store.write({ ...address, ...encoded, ...last, version, updated, expires }, expected)
    })
  })

  return {
    get: Effect.fn("Memory.get")(function* (key) {
      const row = yield* readRow(yield* checkName("key", key))
      return row ? Option.some(yield* decode(collection, row)) : Option.none()
    }),

    put: Effect.fn("Memory.put")(function* (key, value, options) {
      const write = yield* writer(yield* addressOf(key), options)
      yield* write(value, null)
    }),

    update: <E, R>(
      key: string,
      change: (current: Option.Option<A>) => A | Effect.Effect<A, E, R>,
      options?: WriteOptions
    ) => {
      const update = Effect.fnUntraced(function* (address: Address) {
        const write = yield* writer(address, options)
        for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
          const row = yield* readRow(key)
          const changed = change(row ? Option.some((yield* decode(collection, row)).value) : Option.none())
          const value = Effect.isEffect(changed) ? yield* changed as Effect.Effect<A, E, R> : (changed as A)
          if (yield* write(value, row?.expires ?? null, row?.version ?? null)) return value
        }
        const message = `The item ${JSON.stringify(key)} of "${collection.name}" was written by others during each of ${MOST_ATTEMPTS} attempts to update it`
        return yield* new StoreError({ reason: "unavailable", message })
      })
      return Effect.flatMap(addressOf(key), (address) => inTurn(address, update(address))).pipe(
        Effect.withSpan("Memory.update")
      )
    },

    delete: Effect.fn("Memory.delete")(function* (key) {
      return yield* store.delete(yield* addressOf(key), yield* Clock.currentTimeMillis)
    }),

    list: Effect.fn("Memory.list")(function* (options) {
      const limit = yield* checkLimit(options?.limit ?? 100)
      const after = options?.after === undefined ? "" : yield* checkName("after", options.after)
      const rows = yield* store.list(yield* select(options?.where), after, limit + 1)
      const items = yield* Effect.forEach(rows.slice(0, limit), (row) => decode(collection, row))
      return { items, next: rows.length > limit ? items[limit - 1].key : undefined }
    }),

    search: Effect.fn("Memory.search")(function* (given, options) {
      const query = yield* checkText("query", given, LONGEST_QUERY)
      const limit = yield* checkLimit(options?.limit ?? 10)
      const selection = yield* select(options?.where)
      const ranked = yield* rank(store, embedder, selection, { query, limit, by: options?.by })
      if (ranked.length === 0) return []
      const keys = ranked.map(({ key }) => key)
      // An item may have gone, or left the filter, since it was ranked.
      const rows = new Map((yield* store.read(selection, keys)).map((row) => [row.key, row]))
      return yield* Effect.forEach(
        ranked.filter(({ key }) => rows.has(key)),
        ({ key, score }) => Effect.map(decode(collection, rows.get(key)!), (item) => ({ ...item, score }))
      )
    })
  }
}
