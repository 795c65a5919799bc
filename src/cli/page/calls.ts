/**
 * Ties the tools' results in a stored conversation to their calls.
 */
import type { Json, JsonObject } from "effect/Schema"
import { isObject } from "../form/field.ts"

export type Message = JsonObject & { readonly role: string }

const isMessage = (value: Json | undefined): value is Message =>
  isObject(value) &&
  typeof value.role === "string" &&
  (typeof value.content === "string" || Array.isArray(value.content))

export const isConversation = (value: Json | undefined): value is ReadonlyArray<Message> =>
  Array.isArray(value) && value.length > 0 && value.every(isMessage)

export const partsOf = ({ content }: JsonObject): ReadonlyArray<Json> => [content].flat()

/** Each call's result. Models repeat ids, so a result belongs to the first open call with its id in the reply before it. */
export const resultsOf = (messages: ReadonlyArray<JsonObject>): ReadonlyMap<JsonObject, JsonObject> => {
  const results = new Map<JsonObject, JsonObject>()
  let open: Array<JsonObject> = []
  for (const message of messages) {
    if (message.role === "assistant") open = []
    for (const part of partsOf(message).filter(isObject)) {
      if (part.type === "tool-call") open.push(part)
      const index = part.type === "tool-result" ? open.findIndex(({ id }) => id === part.id) : -1
      if (index >= 0) results.set(open.splice(index, 1)[0], part)
    }
  }
  return results
}
