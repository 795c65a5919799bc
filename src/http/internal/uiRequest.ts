/**
 * What a request of `useChat` asks for. It holds the client's whole conversation, of which only one new or edited user
 * message, or the decisions on approvals, is taken.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Draft } from "./attachments.ts"
import type { ChatRequest } from "./uiEndpoints.ts"
import { isUser, REPLY_SUFFIX } from "./uiMessages.ts"

export type Intent =
  | { readonly _tag: "Say" | "Edit"; readonly draft: Draft & { readonly id: string } }
  | { readonly _tag: "Regenerate"; readonly messageId: string }
  | { readonly _tag: "Answer"; readonly answers: Readonly<Record<string, Schema.Json>> }

type ClientMessage = ChatRequest["messages"][number]

const LONGEST_ID = 200

const refuse = (message: string) => new InvalidInputError({ field: "messages", message })

const decodeUserParts = Schema.decodeUnknownEffect(
  Schema.Array(
    Schema.Union([
      Schema.Struct({ type: Schema.Literal("text"), text: Schema.String }),
      Schema.Struct({
        type: Schema.Literal("file"),
        mediaType: Schema.String,
        url: Schema.String,
        filename: Schema.optional(Schema.String)
      })
    ])
  )
)

const isDecided = Schema.is(
  Schema.Struct({
    approval: Schema.Struct({ id: Schema.String, approved: Schema.Boolean, reason: Schema.optional(Schema.String) })
  })
)

const isAutomatic = Schema.is(Schema.Struct({ approval: Schema.Struct({ isAutomatic: Schema.Literal(true) }) }))

const draftOf = Effect.fnUntraced(function* ({ id, parts: given }: ClientMessage) {
  if (id === "" || id.length > LONGEST_ID || id.endsWith(REPLY_SUFFIX))
    return yield* refuse(`A message's id has 1 to ${LONGEST_ID} characters, and does not end with "${REPLY_SUFFIX}"`)
  const parts = yield* Effect.mapError(decodeUserParts(given), () => refuse("A message holds only text and files"))
  const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n")
  const attachments = parts.flatMap((part) =>
    part.type === "file" ? { data: part.url, mediaType: part.mediaType, fileName: part.filename } : []
  )
  if (text.trim() === "" && attachments.length === 0) return yield* refuse("The message is empty")
  return { id, text, attachments }
})

const decisionsIn = Effect.fnUntraced(function* (reply: ClientMessage | undefined) {
  const decisions: Array<readonly [string, Schema.Json]> = []
  for (const part of reply?.role === "assistant" ? reply.parts : []) {
    if (!Predicate.hasProperty(part, "state") || part.state !== "approval-responded") continue
    // The server sent this for a call that needs no approval.
    if (isAutomatic(part)) continue
    if (!isDecided(part)) return yield* refuse("A decision has an id, `approved` as a boolean, and any reason as text")
    const { approved, id, reason } = part.approval
    decisions.push([id, approved ? { decision: "approve" } : { decision: "reject", ...(reason && { reason }) }])
  }
  return Object.fromEntries(decisions)
})

export const intentOf = Effect.fnUntraced(function* (
  { answers: given, messageId, messages, trigger }: ChatRequest,
  history: Messages.History
): Effect.fn.Return<Intent, InvalidInputError> {
  const regenerates = trigger === "regenerate-message"
  // An approval may be in an earlier reply than the last, which `messageId` then names.
  const named = regenerates ? undefined : messages.findLast(({ id }) => id === messageId)
  const subject = named ?? messages.at(-1)
  if (given !== undefined || subject?.role !== "user") {
    const answers = { ...(yield* decisionsIn(subject)), ...given }
    if (!regenerates && Object.keys(answers).length > 0) return { _tag: "Answer", answers }
    return yield* refuse("The request has neither a user's message at its end nor an answer")
  }

  const stored = history.findLast((message) => Messages.idOf(message) === subject.id)
  if (stored !== undefined) {
    if (!isUser(stored) || (!regenerates && named === undefined))
      return yield* refuse("The conversation already has a message with this id")
    return regenerates
      ? { _tag: "Regenerate", messageId: subject.id }
      : { _tag: "Edit", draft: yield* draftOf(subject) }
  }
  // Trying again after a refusal looks like regenerating or editing. It is new only if it follows all that is stored.
  const latest = history.findLast(isUser)
  if ((regenerates || named) && latest && !messages.some(({ id }) => id === Messages.idOf(latest)))
    return yield* refuse("The conversation no longer has this message. Load it again")
  return { _tag: "Say", draft: yield* draftOf(subject) }
})
