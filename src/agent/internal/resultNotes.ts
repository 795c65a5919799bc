/**
 * Tells the model what a result alone does not say. Only the `modelOutput` that is sent changes, so the stored history
 * stays as it is, a hook's changes to a result hold, and recordings still know the prompt.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Messages from "../Messages.ts"
import { annotationsOf } from "./annotations.ts"
import { callsOf, resultsOf } from "./rounds.ts"

export const HANDOFF_PREFIX = "transfer_to_"

export const HANDED_OVER = "Handed over to "

/** A longer request is not worth paying for twice. */
const LONGEST_REPEATED = 500

const isHandoff = ({ name, result }: Prompt.ToolResultPart): boolean =>
  name.startsWith(HANDOFF_PREFIX) && typeof result === "string" && result.startsWith(HANDED_OVER)

export const needsNote = (message: Prompt.Message): boolean =>
  message.role === "tool" && resultsOf(message).some((part) => annotationsOf(part).edited || isHandoff(part))

/** A small model takes any result as its cue to answer, unless it names both the tools and the request. */
const handoffNote = (tools: ReadonlyArray<string>, request: string): string => {
  const own = tools.filter((name) => !name.startsWith(HANDOFF_PREFIX))
  const how = own.length === 0 ? "It is your turn" : `Call one of your tools (${own.join(", ")}) if you need it`
  const what = request !== "" && request.length <= LONGEST_REPEATED ? `: ${request}` : " the user."
  return `Not answered yet. ${how} to answer${what}`
}

const outputOf = ({ modelOutput, result }: Prompt.ToolResultPart): ReadonlyArray<Prompt.ToolModelOutputPart> =>
  modelOutput ?? [Prompt.textPart({ text: typeof result === "string" ? result : JSON.stringify(result) })]

/** `tools` names the tools of the agent that reads the history. */
export const withNotes = (messages: Messages.History, tools: ReadonlyArray<string>): Messages.History => {
  let request: Prompt.Message | undefined
  return messages.map((message, at) => {
    if (message.role === "user") request = message
    if (message.role !== "tool" || !needsNote(message)) return message
    const calls = callsOf(messages[at - 1])
    const content = message.content.map((part, index) => {
      if (part.type !== "tool-result") return part
      const noted = (text: string, ...more: ReadonlyArray<Prompt.ToolModelOutputPart>) =>
        Object.assign({}, part, { modelOutput: [Prompt.textPart({ text }), ...more] })
      // The agent that handed over is told only that it did.
      if (isHandoff(part) && !tools.includes(part.name))
        return noted(handoffNote(tools, request ? Messages.text(request) : ""))
      // By position first, because models repeat call ids.
      const call = calls[index]?.id === part.id ? calls[index] : calls.find(({ id }) => id === part.id)
      if (!call || !annotationsOf(part).edited) return part
      const edit = `A reviewer changed this call's arguments to ${JSON.stringify(call.params)}. Its result:`
      return noted(edit, ...outputOf(part))
    })
    return Object.assign({}, message, { content })
  })
}
