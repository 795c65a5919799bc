/**
 * What an AG-UI client may write: user messages, and last-value fields of the input.
 */
import * as AgUi from "effect/ai/AgUi"
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import type { Exposed } from "./exposure.ts"
import type { Gate } from "./gate.ts"

export type UserMessage = Extract<AgUiSchema.Message, { readonly role: "user" }>

/** A client sends back the whole state that it was shown, so only the input's last-value fields are taken from it. */
export const inputOf = ({ definition, input }: Exposed, state: unknown): Effect.Effect<Values, InvalidInputError> => {
  const fields = Record.filter(input.fields, (_, key) => definition.channels.get(key)?.fold === undefined)
  const given = Predicate.isObject(state) ? Record.filter(state, (_, key) => Object.hasOwn(fields, key)) : {}
  return Effect.mapError(
    Schema.decodeUnknownEffect(Schema.toCodecJson(Schema.Struct(fields)))(given),
    ({ message }) => new InvalidInputError({ field: "state", message: `Invalid state: ${message}` })
  )
}

export const textOf = ({ content }: UserMessage): string =>
  typeof content === "string" ? content : content.map((part) => (part.type === "text" ? part.text : "")).join("")

export const filesOf = ({ content }: UserMessage) =>
  typeof content === "string" ? [] : content.flatMap((part) => (part.type === "text" ? [] : part.source))

const refuse = (message: string) => new InvalidInputError({ field: "messages", message })

export const userMessageOf = Effect.fnUntraced(function* (
  { fitsMessages }: Exposed,
  gate: Gate,
  run: AgUiSchema.RunAgentInput,
  sent: UserMessage
): Effect.fn.Return<Prompt.UserMessage, InvalidInputError> {
  const whole = Messages.withId(AgUi.toPrompt({ ...run, messages: [sent] }).content[0] as Prompt.UserMessage, sent.id)
  if (fitsMessages([whole])) return whole
  const attachments = filesOf(sent).map(({ mimeType = "", value }) => ({ mediaType: mimeType, data: value }))
  const draft = { id: sent.id, text: textOf(sent), attachments }
  const checked = yield* Effect.mapError(gate.message(draft), ({ message }) => refuse(message))
  return attachments.length === 0 ? whole : checked
})
