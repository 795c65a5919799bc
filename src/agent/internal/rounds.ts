/**
 * A history as rounds: a reply's tool calls and their results belong together.
 */
import * as Prompt from "effect/ai/Prompt"

type History = ReadonlyArray<Prompt.Message>

/** The calls of a message that are ours to run. */
export const callsOf = (message: Prompt.Message | undefined): ReadonlyArray<Prompt.ToolCallPart> =>
  message?.role === "assistant"
    ? message.content.filter((part): part is Prompt.ToolCallPart => part.type === "tool-call" && !part.providerExecuted)
    : []

/** Whether a reply holds nothing but reasoning and white space. */
export const isBlank = (content: Prompt.AssistantMessage["content"]): boolean =>
  content.every((part) => (part.type === "text" ? !/\S/.test(part.text) : part.type === "reasoning"))

export const resultsOf = (message: Prompt.Message | undefined): ReadonlyArray<Prompt.ToolResultPart> =>
  message?.role === "tool" ? message.content.filter((part) => part.type === "tool-result") : []

export const resultFor = (
  { id, name }: Prompt.ToolCallPart,
  outcome: Pick<Prompt.ToolResultPart, "isFailure" | "result" | "modelOutput">
): Prompt.ToolResultPart => {
  const { isFailure, modelOutput, result } = outcome
  return Prompt.makePart("tool-result", {
    id,
    name,
    providerExecuted: false,
    isFailure,
    result,
    ...(modelOutput && { modelOutput })
  })
}

/** Each message on its own, except that results stay with the reply that called for them. */
export const groupByRound = (messages: History): ReadonlyArray<History> => {
  const groups: Array<Array<Prompt.Message>> = []
  for (const message of messages) {
    if (message.role === "tool" && groups.length > 0) groups.at(-1)!.push(message)
    else groups.push([message])
  }
  return groups
}

const unanswered = ([first, ...rest]: History): ReadonlyArray<Prompt.ToolCallPart> => {
  const open = [...callsOf(first)]
  for (const { id } of rest.flatMap(resultsOf)) {
    const at = open.findIndex((call) => call.id === id)
    if (at >= 0) open.splice(at, 1)
  }
  return open
}

/** The id of a call without its result, or of a result without its call. Hosted models refuse both. */
export const unpairedCallId = (messages: History): string | undefined => {
  for (const round of groupByRound(messages)) {
    const calls = callsOf(round[0])
    const loose =
      unanswered(round)[0] ?? round.flatMap(resultsOf).find(({ id }) => !calls.some((call) => call.id === id))
    if (loose !== undefined) return loose.id
  }
  return undefined
}

export const UNKNOWN_OUTCOME =
  "The outcome of this call is unknown: the run ended before a result was recorded. It may have taken effect"

/** Gives each call that has no result one that says so. It gives the same history if there is none. */
export const withMissingResults = (messages: History): History => {
  const completed = groupByRound(messages).flatMap((round) => {
    const content = unanswered(round).map((call) => resultFor(call, { isFailure: true, result: UNKNOWN_OUTCOME }))
    return content.length === 0 ? round : [...round, Prompt.makeMessage("tool", { content })]
  })
  return completed.length === messages.length ? messages : completed
}
