/**
 * Makes a turn's input and options of what a client sent, and of what only the server sets.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import { asMetadataValue } from "../../threads/internal.ts"
import type { Attachment } from "../Wire.ts"
import { pick, type Seen } from "./access.ts"
import { userMessage } from "./attachments.ts"
import type { Server } from "./server.ts"

/** The text of the user's messages in a write. */
export const typedIn = (update: Messages.Update): string =>
  typeof update === "string"
    ? update
    : update.flatMap((one) => ("remove" in one || one.role !== "user" ? [] : Messages.text(one))).join("\n\n")

export interface Given {
  readonly input?: unknown
  readonly attachments?: ReadonlyArray<Attachment> | undefined
}

const withAttachments = Effect.fnUntraced(function* ({ exposed, offered }: Server, { attachments = [], input }: Given) {
  if (attachments.length === 0) return input
  const { messages: text = "" } = input as Values
  if (!exposed.takesMessages || typeof text !== "string")
    return yield* new InvalidInputError({ field: "attachments", message: "Attachments go with the text of a message" })
  return { ...(input as Values), messages: [yield* userMessage(offered.attachments, { text, attachments })] }
})

/** The type is that of threads without a context, as which the gate knows them all. */
export const contextFor = ({ context }: Server, thread: string): Effect.Effect<{}, unknown> =>
  context ? Effect.map(context({ thread }), (value) => ({ context: value })) : Effect.succeed({})

export const newInput = Effect.fnUntraced(function* (server: Server, seen: Seen, given: Given) {
  const { id: thread } = seen
  const input = yield* withAttachments(server, given)
  const owner = server.owner && (yield* server.owner({ thread }))
  const text = server.exposed.takesMessages ? typedIn((input as Partial<Messages.WithHistory>).messages ?? "") : ""
  const more = server.metadata && seen.metadata === undefined ? yield* server.metadata({ thread, text }) : undefined
  // These are made from what a user typed, and no message should be refused for its title.
  const fitted = Record.map(more ?? {}, (value) => (typeof value === "string" ? asMetadataValue(value) : value))
  const metadata = (owner ?? more) && { ...fitted, ...owner }
  // A repeat must name the same values, so other keys, which may have been set since, are left out where that is safe.
  const ifMetadata = pick(seen.metadata ?? metadata, (key) =>
    owner ? Object.hasOwn(owner, key) : !server.offered.writableKeys.includes(key)
  )
  return { input, metadata, ifMetadata, ...server.limits, ...(yield* contextFor(server, thread)) }
})
