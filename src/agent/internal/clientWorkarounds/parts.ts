/**
 * Reads a reply from its parts, where the arguments of a streamed call may not be JSON. Without `layerStrictStreams`:
 *
 * - The OpenRouter client replaces such arguments with `{}`, so that the tool would run with its defaults.
 * - The compat client fails the whole reply, and so does the OpenRouter client if the finish reason is not `tool_calls`.
 */
import * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import * as Response from "effect/ai/Response"
import * as Tool from "effect/ai/Tool"
import * as Option from "effect/Option"
import { ANNOTATIONS_KEY } from "../annotations.ts"
import { isClaudeDetail, reasoningDetailsOf } from "../signedReasoning.ts"

type Parts = ReadonlyArray<Response.AnyPart>

/** The clients' own parser, which also refuses keys such as `__proto__`. */
export const parseArguments: (text: string) => Option.Option<unknown> = Option.liftThrowable(Tool.unsafeSecureJsonParse)

export const isArgumentsError = (error: unknown): boolean =>
  AiError.isAiError(error) && error.reason._tag === "ToolParameterValidationError"

interface StartedCall {
  readonly id: string
  readonly name: string
  text: string
}

const callPart = ({ id, name, text }: StartedCall, params: Option.Option<unknown>, metadata?: object) =>
  Response.makePart("tool-call", {
    id,
    name,
    providerExecuted: false,
    params: Option.getOrElse(params, () => ({})),
    metadata: { ...metadata, ...(Option.isNone(params) && { [ANNOTATIONS_KEY]: { unparsable: text } }) }
  }) as Response.AnyPart

/** Compares each call with the text that was streamed for it. `unfinished` holds the calls that were only started. */
const checkCalls = (parts: Parts): { readonly checked: Parts; readonly unfinished: ReadonlyArray<StartedCall> } => {
  const unfinished: Array<StartedCall> = []
  const checked = parts.map((part) => {
    if (part.type === "tool-params-start" && !part.providerExecuted) {
      unfinished.push({ id: part.id, name: part.name, text: "" })
    } else if (part.type === "tool-params-delta") {
      const call = unfinished.findLast(({ id }) => id === part.id)
      if (call) call.text += part.delta
    } else if (part.type === "tool-call") {
      // Models repeat call ids, so a call that has ended leaves the list.
      const at = unfinished.findIndex(({ id }) => id === part.id)
      const call = at < 0 ? undefined : unfinished.splice(at, 1)[0]
      if (call && call.text.trim() !== "" && Option.isNone(parseArguments(call.text)))
        return callPart(call, Option.none(), part.metadata)
    }
    return part
  })
  return { checked, unfinished }
}

const assistantContent = (parts: Parts): Prompt.AssistantMessage["content"] =>
  Prompt.fromResponseParts(parts).content.find((message) => message.role === "assistant")?.content ?? []

/** The content of a reply. A call whose arguments are not JSON is annotated as `unparsable`. */
export const contentOf = (parts: Parts): Prompt.AssistantMessage["content"] =>
  assistantContent(checkCalls(parts).checked)

/** Effect drops reasoning that has no end, but DeepSeek and Gemini refuse a history without it. */
const reasoningEnds = (parts: Parts): Parts =>
  parts.flatMap((start) => {
    if (start.type !== "reasoning-start") return []
    const details = parts.flatMap((part) =>
      part.type === "reasoning-delta" && part.id === start.id ? reasoningDetailsOf(part.metadata) : []
    )
    // Claude's signature may not have arrived, and Claude accepts a reply without its reasoning.
    if (details.some(isClaudeDetail)) return []
    const metadata: {} = details.length > 0 ? { openrouter: { reasoningDetails: details } } : {}
    return [Response.makePart("reasoning-end", { id: start.id, metadata })]
  })

/** The content of a stream that failed because of one call's arguments, and nothing for any other failure. */
export const contentBefore = (error: unknown, parts: Parts): Prompt.AssistantMessage["content"] => {
  if (!isArgumentsError(error) || !parts.some(({ type }) => type === "tool-params-start")) return []
  const { checked, unfinished } = checkCalls(parts)
  // The last call may have been cut off before its arguments began. An earlier one without any has none.
  const calls = unfinished.map((call) =>
    callPart(call, parseArguments(call === unfinished.at(-1) ? call.text : call.text || "{}"))
  )
  return assistantContent([...checked, ...reasoningEnds(parts), ...calls])
}
