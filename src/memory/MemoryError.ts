/**
 * The errors that are particular to memory. `Memory` exports them.
 */
import * as Schema from "effect/Schema"

/** A stored item does not fit its collection's Schema. `put` and `delete` still work on its key. */
export class ItemMismatchError extends Schema.TaggedError<ItemMismatchError>()("ItemMismatchError", {
  collection: Schema.String,
  key: Schema.String,
  message: Schema.String
}) {}

/** Another model embedded some of the items that were searched. Call `reindex`, or search by words. */
export class EmbeddingModelChangedError extends Schema.TaggedError<EmbeddingModelChangedError>()(
  "EmbeddingModelChangedError",
  { message: Schema.String }
) {}
