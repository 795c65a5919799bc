/**
 * The node that asks the `LanguageModel` for the next message.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Prompt from "effect/ai/Prompt"
import * as Response from "effect/ai/Response"
import type * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Messages from "./Messages.ts"

/** The model's reply was cut off or empty. It is not stored, and none of its calls run. */
export class IncompleteReplyError extends Schema.TaggedError<IncompleteReplyError>()("IncompleteReplyError", {
  /** The provider's finish reason, or `"empty"` for a finished reply with nothing in it. */
  reason: Schema.Union([Response.FinishReason, Schema.Literal("empty")]),
  /** The text that did arrive. */
  text: Schema.String
}) {
  override get message(): string {
    return this.reason === "empty"
      ? "The model's reply is empty"
      : `The model's reply is incomplete: its finish reason is "${this.reason}"`
  }
}

/** The options of `make`. */
export interface Options<Tools extends Record<string, Tool.Any>> {
  /** The tools that the model may call. */
  readonly toolkit?: Toolkit.Toolkit<Tools> | undefined
  /** Sent before the history on every call, and not stored in it. */
  readonly system?: string | undefined
}

/** What the node fails with. */
export type Error = AiError.AiError | IncompleteReplyError

/** What the node needs. The tools' handlers are not among it. */
export type Services<Tools extends Record<string, Tool.Any>> =
  | LanguageModel.LanguageModel
  | Tool.ParametersEncodingServices<Tools[keyof Tools]>

/** `generateText` runs a call that the history marks as approved even with resolution disabled, if it has a handler. */
const refuse = (): Effect.Effect<never, AiError.AiError> =>
  Effect.fail(
    AiError.make({
      module: "ModelNode",
      method: "make",
      reason: new AiError.InvalidUserInputError({ description: "The history approves a tool call that has no result" })
    })
  )

/** Makes a node that sends the state's `messages` to the model and appends the reply. It runs no tool. */
export const make = <Tools extends Record<string, Tool.Any> = {}>(
  options: Options<Tools> = {}
): ((state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, Error, Services<Tools>>) => {
  const toolkit = { tools: options.toolkit?.tools ?? {}, handle: refuse } as Toolkit.WithHandler<{}>
  const system = options.system ? Prompt.makeMessage("system", { content: options.system }) : undefined
  return ({ messages }) =>
    Effect.flatMap(
      LanguageModel.generateText({
        prompt: Prompt.fromMessages(system ? [system, ...messages] : messages),
        toolkit,
        disableToolCallResolution: true,
        // A call with a wrong name or arguments is kept, so that the tool node can tell the model.
        toolCallValidation: "deferred"
      }),
      (reply) => {
        const reason = reply.finishReason
        if (reason !== "stop" && reason !== "tool-calls") {
          return Effect.fail(new IncompleteReplyError({ reason, text: reply.text }))
        }
        const added = Prompt.fromResponseParts(reply.content).content
        return added.length === 0
          ? Effect.fail(new IncompleteReplyError({ reason: "empty", text: "" }))
          : Effect.succeed({ messages: added })
      }
    )
}
