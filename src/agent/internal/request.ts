/**
 * Turns a history into a request that providers accept. The stored history stays as it is. Each change depends only on
 * the messages before it, so a history that grows gives a prompt that grows, and providers' caches hit.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Messages from "../Messages.ts"
import { needsNote, withNotes } from "./resultNotes.ts"
import { callsOf, isBlank } from "./rounds.ts"
import { dropStaleReasoning, isSigned } from "./signedReasoning.ts"

export interface ToolUse {
  readonly tools: Readonly<Record<string, Tool.Any>>
  readonly toolChoice: "auto" | "required" | "none"
}

export interface Request extends ToolUse {
  readonly messages: Messages.History
}

/** Bedrock refuses a history with tool calls unless the request declares a tool. */
const PLACEHOLDER: ToolUse = {
  tools: { no_tools: Tool.make("no_tools", { description: "You have no tools. Never call this one." }) },
  toolChoice: "none"
}

const OPENING = Messages.user("(Earlier messages are left out.)")

const needsRepair = (message: Prompt.Message): boolean =>
  message.role === "assistant" ? isBlank(message.content) || isSigned(message) : needsNote(message)

/** For a reply's first part, the length of the prompt that it answered, if nothing in that prompt needed repair. */
const soundUpTo = new WeakMap<object, number>()

/** Saves reading the whole history again after each round of tool calls. */
export const rememberSound = (reply: Prompt.AssistantMessage, given: Messages.History, sent: Request): void => {
  if (sent.messages === given && !needsRepair(reply)) soundUpTo.set(reply.content[0], given.length)
}

const isSound = (messages: Messages.History): boolean => {
  const reply = messages.at(-2)
  const known = reply?.role === "assistant" && soundUpTo.get(reply.content[0]) === messages.length - 2
  return !(known ? messages.slice(-2) : messages).some(needsRepair)
}

/** `shortened` says that a hook may have cut the history's start off. */
export const makeRequest = (given: Messages.History, wanted: ToolUse, shortened: boolean): Request => {
  const sound = isSound(given)
  // Claude refuses an empty message, even though it may end its turn with one.
  let messages = sound ? given : given.filter((message) => message.role !== "assistant" || !isBlank(message.content))

  // A history that the caller opened with a greeting is sent as it is, since most providers accept that.
  const first = messages.findIndex(({ role }) => role !== "system")
  if (messages[first]?.role === "assistant" && (shortened || callsOf(messages[first]).length > 0))
    messages = messages.toSpliced(first, 0, OPENING)

  const undeclared = Object.keys(wanted.tools).length === 0 && messages.some(({ role }) => role === "tool")
  const { toolChoice, tools } = undeclared ? PLACEHOLDER : wanted
  if (sound) return { tools, toolChoice, messages }
  return { tools, toolChoice, messages: dropStaleReasoning(tools, withNotes(messages, Object.keys(wanted.tools))) }
}
