/**
 * Claude signs its reasoning for the system prompt, tools and messages that came before it, which are its prefix, and
 * refuses it after any other. So such a reply is stored with a hash of its prefix, and is sent without its reasoning
 * when the prefix differs. Other providers' reasoning is never removed, because DeepSeek and Gemini require theirs.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Hash from "effect/Hash"
import * as Predicate from "effect/Predicate"
import { annotate, annotationsOf } from "./annotations.ts"

type History = ReadonlyArray<Prompt.Message>
type Tools = Readonly<Record<string, Tool.Any>>

interface Detail {
  readonly format?: string | null
  readonly signature?: string | null
}

interface ProviderData {
  readonly anthropic?: unknown
  readonly openrouter?: { readonly reasoningDetails?: unknown } | null
}

/** OpenRouter's record of a reply's reasoning, from the options or metadata of a message or part. */
export const reasoningDetailsOf = (data: object): ReadonlyArray<Detail> => {
  const details = (data as ProviderData).openrouter?.reasoningDetails
  return Array.isArray(details) ? details.filter(Predicate.isObject) : []
}

export const isClaudeDetail = ({ format, signature }: Detail): boolean =>
  typeof format === "string" && format !== "unknown" ? format.startsWith("anthropic") : Boolean(signature)

const hasClaudeDetail = ({ options }: { readonly options: object }): boolean =>
  "openrouter" in options && reasoningDetailsOf(options).some(isClaudeDetail)

export const isSigned = (message: Prompt.Message): message is Prompt.AssistantMessage =>
  message.role === "assistant" &&
  (hasClaudeDetail(message) ||
    message.content.some((part) => hasClaudeDetail(part) || (part.type === "reasoning" && "anthropic" in part.options)))

const memoize = <K extends object, V>(compute: (key: K) => V): ((key: K) => V) => {
  const known = new WeakMap<K, V>()
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key))
    return known.get(key)!
  }
}

const withoutDetails = <A extends { readonly options: object }>(value: A): A => {
  const { openrouter } = value.options as ProviderData
  if (!openrouter) return value
  return Object.assign({}, value, {
    options: { ...value.options, openrouter: { ...openrouter, reasoningDetails: null } }
  })
}

const withoutReasoning = memoize((reply: Prompt.AssistantMessage): Prompt.Message => {
  const content = reply.content.filter(({ type }) => type !== "reasoning").map(withoutDetails)
  return Object.assign({}, withoutDetails(reply), { content })
})

const bytes = new TextDecoder("latin1")

/** If a later version hashes differently, older reasoning is left out, which is always accepted. */
const hashOf = (value: unknown): number =>
  Hash.string(JSON.stringify(value, (_, item: unknown) => (item instanceof Uint8Array ? bytes.decode(item) : item)))

const SENT_FIELDS = ["type", "text", "id", "name", "params", "result", "modelOutput", "mediaType", "data"]

const messageHash = memoize((message: Prompt.Message) =>
  hashOf([
    message.role,
    isSigned(message),
    message.role === "system"
      ? message.content
      : message.content.map((part) => SENT_FIELDS.map((field): unknown => Reflect.get(part, field)))
  ])
)

const toolHash = memoize((tool: Tool.Any) =>
  hashOf([tool.name, Tool.getDescription(tool), Tool.isProviderDefined(tool) ? tool.args : Tool.getJsonSchema(tool)])
)

const extend = (hash: number, more: number): number => Math.imul(hash, 0x01000193) ^ more

const toolsHash = (tools: Tools): number => Object.values(tools).map(toolHash).reduce(extend, 1)

/** Notes on a signed reply what it was a reply to. */
export const withPrefix = (reply: Prompt.AssistantMessage, tools: Tools, sent: History): Prompt.AssistantMessage =>
  isSigned(reply) ? annotate(reply, { prefix: sent.map(messageHash).reduce(extend, toolsHash(tools)) }) : reply

/** Removes the signed reasoning of each reply whose prefix has changed, or is not known. */
export const dropStaleReasoning = (tools: Tools, messages: History): History => {
  if (!messages.some(isSigned)) return messages
  let prefix = toolsHash(tools)
  return messages.map((message) => {
    const sent = isSigned(message) && annotationsOf(message).prefix !== prefix ? withoutReasoning(message) : message
    prefix = extend(prefix, messageHash(sent))
    return sent
  })
}
