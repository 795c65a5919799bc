/**
 * Embeds the items that the current model has not. Their texts are stored, so it needs no collection's code.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { WriteError } from "../Memory.ts"
import { checkName, invalid } from "./checks.ts"
import { isRefusal } from "./embedder.ts"
import type { Backend } from "./items.ts"
import { NEEDS_EMBEDDINGS } from "./search.ts"
import type { Address, Unembedded } from "./store.ts"

const BATCH = 32

export const reindex = Effect.fnUntraced(function* (
  { embedder, store }: Backend,
  options: { readonly namespace?: string }
) {
  if (embedder === undefined) return yield* invalid("reindex", NEEDS_EMBEDDINGS)
  const namespace = "namespace" in options ? yield* checkName("namespace", options.namespace) : undefined
  const model = yield* embedder.model
  let total = 0
  let firstRefusal: WriteError | undefined

  const embedAll = Effect.fnUntraced(function* (items: ReadonlyArray<Unembedded>) {
    const embeddings = yield* embedder.embedMany(items.map(({ text }) => text))
    for (const [index, item] of items.entries()) if (yield* store.setEmbedding(item, embeddings[index])) total++
  })

  // A text that the model will never take would otherwise keep every call from the items after it.
  const embedAlone = (item: Unembedded) =>
    Effect.catchIf(embedAll([item]), isRefusal, (error) => {
      firstRefusal ??= error
      const address = { namespace: item.namespace, collection: item.collection, key: item.key }
      return Effect.annotateLogs(Effect.logWarning("The embedding model refused an item of Memory", error), address)
    })

  let after: Address = { namespace: namespace ?? "", collection: "", key: "" }
  while (true) {
    const items = yield* store.unembedded({
      model,
      namespace,
      after,
      now: yield* Clock.currentTimeMillis,
      limit: BATCH
    })
    if (items.length === 0) return firstRefusal ? yield* Effect.fail(firstRefusal) : total
    yield* Effect.catchIf(embedAll(items), isRefusal, () => Effect.forEach(items, embedAlone))
    after = items[items.length - 1]
  }
})
