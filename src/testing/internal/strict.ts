/**
 * The requests that hosted providers refuse. Each rule names who does; the page on models gives the sources.
 */
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import * as Hash from "effect/Hash"
import * as Predicate from "effect/Predicate"
import { callsOf, isBlank, isToolName, reasoningDetailsOf } from "../../agent/internal.ts"
import type { Reply } from "../TestModel.ts"

export type Request = Pick<LanguageModel.ProviderOptions, "prompt" | "toolChoice" | "tools">

/** Every hosted model refuses a call that is not directly followed by its result, and a result without a call. */
export const unpairedCall = (prompt: Prompt.Prompt): string | undefined => {
  const open: Array<string> = []
  for (const message of prompt.content) {
    if (message.role !== "tool" && open.length > 0) break
    if (message.role === "system") continue
    for (const part of message.content) {
      if (part.type === "tool-call" && !part.providerExecuted) open.push(part.id)
      if (part.type === "tool-result" && !part.providerExecuted) {
        const at = open.indexOf(part.id)
        if (at < 0) return `The tool result "${part.id}" does not follow its call`
        open.splice(at, 1)
      }
    }
  }
  return open.length > 0 ? `The tool call "${open[0]}" is not directly followed by its result` : undefined
}

const SIGNATURE = "stand-in:"

const gistOf = ({ content, role }: Prompt.Message): unknown => [
  role,
  typeof content === "string"
    ? content
    : content.map((part) =>
        "text" in part ? part.text : "params" in part ? [part.name, part.params] : "result" in part ? part.result : ""
      )
]

/** The signature of reasoning that follows the first `length` messages of a request. */
export const signatureOf = ({ prompt, tools }: Request, length = prompt.content.length): string =>
  SIGNATURE + Hash.string(JSON.stringify([tools.map(({ name }) => name), prompt.content.slice(0, length).map(gistOf)]))

const badOrder = (messages: ReadonlyArray<Prompt.Message>, wasPaused: boolean): string | undefined => {
  if (messages.find(({ role }) => role !== "system")?.role !== "user")
    return "The conversation does not open with a user message, which Gemini requires before a tool call"
  if (messages.at(-1)?.role === "assistant" && !wasPaused)
    return "The conversation ends with a reply of the model's, which Anthropic and Gemini refuse"
  const empty = messages.findIndex(
    (message) => (message.role === "user" || message.role === "assistant") && isBlank(message.content)
  )
  return empty < 0 ? undefined : `Message ${empty} is empty, which Anthropic refuses`
}

const badTools = ({ prompt, toolChoice, tools }: Request): string | undefined => {
  const calls = prompt.content.flatMap(callsOf)
  const misnamed = [...tools, ...calls].find(({ name }) => !isToolName(name))
  if (misnamed) return `The tool name "${misnamed.name}" is not 1 to 64 letters, digits, _ or -, which OpenAI refuses`
  const shapeless = calls.find(({ params }) => !Predicate.isObject(params))
  if (shapeless) return `The arguments of the tool call "${shapeless.id}" are not an object, which Anthropic refuses`
  const seen = new Set<string>()
  const repeated = calls.find(({ id }) => seen.size === seen.add(id).size)
  if (repeated) return `Two tool calls have the id "${repeated.id}", which Anthropic refuses`
  if (calls.length > 0 && tools.length === 0)
    return "The history has tool calls but the request declares no tool, which Bedrock refuses"
  const forced =
    typeof toolChoice === "string" ? toolChoice === "required" : "tool" in toolChoice || toolChoice.mode === "required"
  return forced ? "The request forces a tool call, which Anthropic and DeepSeek refuse" : undefined
}

const staleSignature = (request: Request): string | undefined => {
  const stale = request.prompt.content.findIndex(
    (message, index) =>
      message.role === "assistant" &&
      message.content
        .flatMap(({ options }) => reasoningDetailsOf(options))
        .some(({ signature }) => signature?.startsWith(SIGNATURE) && signature !== signatureOf(request, index))
  )
  return stale < 0
    ? undefined
    : `The reasoning of message ${stale} was signed for another prefix, which Anthropic refuses`
}

/** What a provider knows of the replies that it gave. */
export interface Given {
  /** The texts of replies that were paused. */
  readonly paused: Set<string>
  /** The ids of the calls that came with unsigned reasoning. */
  readonly reasoned: Set<string>
}

export const remember = (given: Given, reply: Exclude<Reply, string>): void => {
  if (reply.finishReason === "pause") given.paused.add(reply.text ?? "")
  for (const { id = "" } of reply.toolCalls ?? []) {
    if (reply.reasoning && !reply.signed) given.reasoned.add(id)
    else given.reasoned.delete(id)
  }
}

const lostReasoning = (messages: ReadonlyArray<Prompt.Message>, { reasoned }: Given): string | undefined => {
  const lost = messages.findIndex(
    (message) =>
      message.role === "assistant" &&
      callsOf(message).some(({ id }) => reasoned.has(id)) &&
      !message.content.some(({ type }) => type === "reasoning")
  )
  return lost < 0
    ? undefined
    : `Message ${lost} has lost the reasoning of its tool calls, which DeepSeek and Gemini refuse`
}

/** Why some provider would refuse this request. */
export const strictRefusal = (request: Request, given: Given): string | undefined => {
  const messages = request.prompt.content
  const last = messages.at(-1)
  const text =
    last?.role === "assistant" && last.content.map((part) => (part.type === "text" ? part.text : "")).join("")
  return (
    badOrder(messages, text !== false && given.paused.has(text)) ??
    badTools(request) ??
    staleSignature(request) ??
    lostReasoning(messages, given)
  )
}
