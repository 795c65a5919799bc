/**
 * The model node's work: the guards, the history that the model is sent, and its reply.
 */
import * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { IncompleteReplyError, TurnLimitError } from "../AgentError.ts"
import type { Kits } from "../Kits.ts"
import * as Messages from "../Messages.ts"
import type { Options } from "../ModelNode.ts"
import { makeAsk } from "./attempts.ts"
import { badCallsError, checkedLimit, repeatError, stopOnce, repliesSinceRequest } from "./guards.ts"
import { runHook, writeBetween } from "./hooks.ts"
import { annotate } from "./annotations.ts"
import { emit } from "./reply.ts"
import { makeRequest, rememberSound, type ToolUse } from "./request.ts"
import { callsOf, withMissingResults } from "./rounds.ts"
import { withPrefix } from "./signedReasoning.ts"
import { toolsOf } from "./toolkits.ts"

/** Recordings know a prompt by its text, so this text must not change. */
const LIMIT_NOTICE = Messages.user(
  "You have used all your turns, and can call no more tools. Give your final answer now, from what you have."
)

/** How often a model that answers in prose is reminded of the answer tool. */
const MAX_REMINDERS = 2

/** With `answerTool`, every reply must call a tool, and the one past the limit that tool. */
export const makeModelStep = (
  options: Options<Kits, unknown, unknown, unknown, unknown> & { readonly forceAnswer?: boolean | undefined },
  answerTool?: Tool.Any
) => {
  const maxReplies = checkedLimit("maxTurns", options.maxTurns ?? 25)
  const maxRepeats = checkedLimit("maxRepeats", options.maxRepeats ?? 3, 2)
  const maxBadCalls = checkedLimit("maxBadCalls", options.maxBadCalls ?? 3)
  const ask = makeAsk(options)
  const tools = toolsOf(options.toolkit)
  const system = options.system ? [Prompt.makeMessage("system", { content: options.system })] : []
  const shortened = options.trim !== undefined || options.compact !== undefined
  const forced = answerTool !== undefined && options.forceAnswer === true
  const usualTools: ToolUse = { tools, toolChoice: forced ? "required" : "auto" }
  // The tools stay declared past the limit, because they are part of the prompt that the provider has cached.
  const closingTools: ToolUse = forced
    ? { tools: { [answerTool.name]: answerTool }, toolChoice: "required" }
    : { tools, toolChoice: answerTool ? "auto" : "none" }
  const isClosing = (replies: number) => replies === maxReplies && options.onTurnLimit === "answer"
  const isOverLimit = (replies: number) => replies >= maxReplies && !isClosing(replies)
  const limitError = () => new TurnLimitError({ limit: maxReplies })

  /** Asks for one reply to store. Neither the limit's notice nor a reminder is stored. */
  const nextReply = Effect.fnUntraced(function* (history: Messages.History, closing: boolean) {
    let prompt = closing ? [...history, LIMIT_NOTICE] : history
    for (let reminders = 0; ; reminders++) {
      const request = makeRequest(prompt, closing ? closingTools : usualTools, shortened)
      const { message: received, paused } = yield* ask(request)
      const message = withPrefix(received, request.tools, request.messages)
      const calls = callsOf(message)
      if (closing && (paused || calls.some(({ name }) => name !== answerTool?.name))) {
        // Without forcing, the model could not tell that the answer tool is the only one left.
        if (!answerTool || forced || reminders === MAX_REMINDERS) return yield* limitError()
      } else if (paused || !answerTool || calls.length > 0) {
        if (!shortened) rememberSound(message, prompt, request)
        return { message, paused }
      }
      if (reminders === MAX_REMINDERS)
        return yield* new IncompleteReplyError({ reason: "no-answer", text: Messages.text(message) })
      const reminder = Messages.user(`Give your answer by calling the ${answerTool.name} tool, not as text.`)
      prompt = [...prompt, ...(calls.length === 0 ? [message] : []), reminder]
      yield* emit({ _tag: "ReplyRestart" })
    }
  })

  return Effect.fnUntraced(function* ({ messages }: Messages.WithHistory) {
    const stuck = badCallsError(messages, maxBadCalls) ?? repeatError(messages, maxRepeats)
    if (stuck) yield* stopOnce(stuck)
    let replies = repliesSinceRequest(messages)
    let limitRenewed = isOverLimit(replies)
    if (limitRenewed) {
      yield* stopOnce(limitError())
      replies = 0
    }

    // Once the model has replied to the user's message, the tool node has answered every call.
    let history = replies > 0 && messages.at(-1)?.role === "tool" ? messages : withMissingResults(messages)
    if (options.compact) history = yield* runHook("compact", options.compact, history)
    const chosen = options.trim ? yield* runHook("trim", options.trim, history) : history
    let prompt = system.length === 0 ? chosen : [...system, ...chosen]

    const write = [...writeBetween(messages, history)]
    while (true) {
      const closing = isClosing(replies)
      const { message, paused } = yield* nextReply(prompt, closing)
      write.push(annotate(message, { turn: ++replies, ...(closing && { lastTurn: true }) }))
      for (const { id, name, params } of callsOf(message))
        yield* emit({ _tag: "ToolCall", id, name, params: params as Schema.Json })
      if (!paused) return { messages: write }

      prompt = [...prompt, message]
      if (isOverLimit(replies)) {
        // `stopOnce` would let a continued run past every time, and a model may pause for ever.
        yield* limitRenewed ? limitError() : stopOnce(limitError())
        limitRenewed = true
        replies = 0
      }
    }
  })
}
