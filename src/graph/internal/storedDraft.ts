/**
 * Reads the draft that `draft.ts` has put in a task's journal.
 */
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Channels, Values } from "./channel.ts"
import { freeze } from "./freeze.ts"
import type { TaskState } from "./frame.ts"
import { DRAFT } from "./ids.ts"
import { exactCodec } from "./value/exact.ts"

/** The draft of a task that has no result. What no longer fits the state, as after a migration, is left out. */
export const draftOf = (channels: Channels, { journal, updates }: TaskState): ReadonlyArray<Values> | undefined => {
  const stored = journal?.get(DRAFT) as ReadonlyArray<Record<string, Schema.Json>> | undefined
  if (updates !== undefined) return undefined
  const decode = (json: Schema.Json, field: string): Result.Result<unknown, unknown> =>
    channels.get(field)?.fold ? exactCodec(channels.get(field)!.update).decode(json) : Result.failVoid
  return stored?.map((update) => freeze(Record.filterMap(update, decode)))
}
