/**
 * Reads a thread's inbox.
 */
import * as Effect from "effect/Effect"
import type { InboxItem, Key, Service as Store, StoreError } from "../../Store.ts"
import type { ThreadMismatchError } from "../../ThreadError.ts"
import { type Item, parseItem } from "../log/items.ts"
import { reading } from "./log.ts"

export const parseItems = (
  thread: string,
  items: ReadonlyArray<InboxItem>
): Effect.Effect<ReadonlyArray<Item>, StoreError | ThreadMismatchError> =>
  reading(thread, () => items.map((item) => parseItem(thread, item)))

export const readItems = (
  { inbox }: Store,
  key: Key
): Effect.Effect<ReadonlyArray<Item>, StoreError | ThreadMismatchError> =>
  inbox === undefined ? Effect.succeed([]) : Effect.flatMap(inbox.items(key), (items) => parseItems(key.id, items))
