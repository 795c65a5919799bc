/**
 * Between a collection's values and what a store holds.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { exactCodec, messageOf } from "../../graph/internal.ts"
import { StoreError } from "../../threads/Checkpointer.ts"
import type { Collection, Fields, Item } from "../Memory.ts"
import { ItemMismatchError } from "../MemoryError.ts"
import { checkFields, checkLength, checkText, invalid, LONGEST_TEXT } from "./checks.ts"
import type { Row } from "./store.ts"
import { termsOf } from "./terms.ts"

const stringsIn = (json: unknown): ReadonlyArray<string> => {
  if (typeof json === "string") return [json]
  return Predicate.isObjectOrArray(json) ? Object.values(json).flatMap(stringsIn) : []
}

export const encode = Effect.fnUntraced(function* <A, F extends Fields>(collection: Collection<A, F>, value: A) {
  const encoded = exactCodec(collection.schema).encode(value)
  if (Result.isFailure(encoded))
    return yield* invalid("value", `cannot be stored in "${collection.name}": ${messageOf(encoded.failure)}`)
  const json = yield* checkLength("value", JSON.stringify(encoded.success), LONGEST_TEXT)
  const given = collection.text ? collection.text(value) : stringsIn(encoded.success).join("\n")
  const text = yield* checkText("text", given, LONGEST_TEXT)
  const fields = yield* checkFields(collection.fields ? collection.fields(value) : {})
  const terms = termsOf(text)
  return { json, text, fields, terms, length: [...terms.values()].reduce((sum, count) => sum + count, 0) }
})

export const decode = <A, F extends Fields>(
  { name, schema }: Collection<A, F>,
  { created, expires, json, key, updated }: Row
): Effect.Effect<Item<A>, ItemMismatchError | StoreError> => {
  const item = `The item ${JSON.stringify(key)} of "${name}"`
  const parsed = Result.try((): unknown => JSON.parse(json))
  if (Result.isFailure(parsed))
    return Effect.fail(new StoreError({ reason: "damaged", message: `${item} is not JSON` }))
  return Result.match(exactCodec(schema).decode(parsed.success), {
    onSuccess: (value) =>
      Effect.succeed({
        key,
        value: value as A,
        createdAt: created,
        updatedAt: updated,
        expiresAt: expires ?? undefined
      }),
    onFailure: (issue) => {
      const message = `${item} does not fit its Schema: ${messageOf(issue)}`
      return Effect.fail(new ItemMismatchError({ collection: name, key, message }))
    }
  })
}
