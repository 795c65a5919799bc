/**
 * The model node's work: the guards, the history that the model is sent, and its reply.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as Task from "../../graph/Task.ts"
import { IncompleteReplyError, TurnLimitError } from "../AgentError.ts"
import type { Dynamic, Middlewares } from "../Dynamic.ts"
import type { Kits } from "../Kits.ts"
import * as Messages from "../Messages.ts"
import type { Options } from "../ModelNode.ts"
import type { Window } from "../Window.ts"
import { makeAsk } from "./attempts.ts"
import { clientToolsIn, markClientCalls, withClientContext } from "./client.ts"
import { indexOf } from "./historyIndex.ts"
import type { Exits } from "./exits.ts"
import { authorOf, badCallsError, checkedLimit, repeatError, stopAt, repliesSinceRequest } from "./guards.ts"
import { runHook, writeBetween } from "./hooks.ts"
import { annotate } from "./annotations.ts"
import { makeModelChain } from "./modelChain.ts"
import { markUnoffered, onOffer } from "./offer.ts"
import { emit, type Reply } from "./reply.ts"
import { makeRequest, rememberSound, type ToolUse } from "./request.ts"
import { callsOf } from "./rounds.ts"
import { withPrefix } from "./signedReasoning.ts"
import { listOf, toolsOf } from "./toolkits.ts"
import { readerKit } from "./window/reader.ts"
import { makeWindow, type Send } from "./window/window.ts"
import { beginMessage, CurrentWriting, keepIfStopped, named, type Writing } from "./writing.ts"

/** Recordings know a prompt by its text, so this text must not change. */
const LIMIT_NOTICE = Messages.user(
  "You have used all your turns, and can call no more tools. Give your final answer now, from what you have."
)

/** How often a model that answers in prose is reminded of the answer tool. */
const MAX_REMINDERS = 2

export interface ModelStepOptions extends Options<Kits, unknown, unknown, unknown, unknown, Dynamic<{}, string>> {
  readonly activeTools?: Dynamic<{}, ReadonlyArray<string>> | undefined
  readonly middleware?: Middlewares<{}> | undefined
  readonly aside?: boolean | undefined
  readonly client?: boolean | undefined
  readonly forceAnswer?: boolean | undefined
  readonly window?: Window | undefined
}

const evaluate = <A>(option: Dynamic<{}, A>, state: Messages.WithHistory) => {
  const value: unknown = Predicate.isFunction(option) && !Effect.isEffect(option) ? option(state) : option
  return (Effect.isEffect(value) ? value : Effect.succeed(value)) as Effect.Effect<A, unknown, unknown>
}

const systemMessages = (content: string | undefined): Messages.History =>
  content ? [Prompt.makeMessage("system", { content })] : []

const maxRepliesOf = ({ maxTurns }: ModelStepOptions): number => checkedLimit("maxTurns", maxTurns ?? 25)

/** How often the node can run for one message: for each reply, for a closing one, and once more to fail. */
export const mostVisits = (options: ModelStepOptions): number =>
  maxRepliesOf(options) + (options.onTurnLimit === "answer" ? 2 : 1)

/**
 * The tools of `exits` are always on offer. With an answer tool, every reply must call a tool, and the one past the
 * limit that tool.
 */
export const makeModelStep = (options: ModelStepOptions, exits?: Pick<Exits, "answerTool" | "kit">) => {
  const { activeTools, system } = options
  const answerTool = exits?.answerTool
  const maxReplies = maxRepliesOf(options)
  const maxRepeats = checkedLimit("maxRepeats", options.maxRepeats ?? 3, 2)
  const maxBadCalls = checkedLimit("maxBadCalls", options.maxBadCalls ?? 3)
  const ask = makeAsk(options)
  // A model without tools may have no tool node after it, so it does not get the window's tool either.
  const canRead = options.window !== undefined && Object.keys(toolsOf(options.toolkit)).length > 0
  const builtIn = { tools: toolsOf([...listOf(exits?.kit), ...(canRead ? [readerKit] : [])]) }
  const allTools = toolsOf([...listOf(options.toolkit), builtIn])
  const openWindow = options.window && makeWindow(options, options.window, canRead)
  const fixedSystem = typeof system === "string" || !system ? systemMessages(system) : undefined
  const shortened = options.trim !== undefined || options.compact !== undefined || openWindow !== undefined
  const forced = answerTool !== undefined && options.forceAnswer === true
  const links = options.middleware?.flatMap(({ model }) => model ?? []) ?? []
  const chain =
    links.length === 0 ? undefined : makeModelChain(links, ask, options.stream ? "streamed" : "whole", shortened)
  const usualTools = (tools: ToolUse["tools"]): ToolUse => ({ tools, toolChoice: forced ? "required" : "auto" })
  // The tools stay declared past the limit, because they are part of the prompt that the provider has cached.
  const closingTools = (tools: ToolUse["tools"]): ToolUse =>
    forced
      ? { tools: { [answerTool.name]: answerTool }, toolChoice: "required" }
      : { tools, toolChoice: answerTool ? "auto" : "none" }
  const isClosing = (replies: number) => replies === maxReplies && options.onTurnLimit === "answer"
  const isOverLimit = (replies: number) => replies >= maxReplies && !isClosing(replies)
  const limitError = () => new TurnLimitError({ limit: maxReplies })

  const replyTo = (
    state: Messages.WithHistory,
    prompt: Messages.History,
    toolUse: ToolUse
  ): Effect.Effect<Reply, unknown, unknown> => {
    if (chain) {
      return Effect.map(chain({ ...toolUse, messages: prompt, state }), ({ message, parts, paused, tools }) => ({
        message: tools === allTools ? message : markUnoffered(message, tools),
        paused,
        parts
      }))
    }
    const request = makeRequest(prompt, toolUse, shortened)
    return Effect.map(ask(request), ({ message: received, parts, paused }) => {
      const signed = withPrefix(received, request.tools, request.messages)
      const message = activeTools ? markUnoffered(signed, toolUse.tools) : signed
      if (!shortened) rememberSound(message, prompt, request)
      return { message, paused, parts }
    })
  }

  /** Asks for one reply to store. Neither the limit's notice nor a reminder is stored. */
  const nextReply = Effect.fnUntraced(function* (
    send: Send,
    history: Messages.History,
    tools: ToolUse["tools"],
    closing: boolean
  ) {
    const toolUse = closing ? closingTools(tools) : usualTools(tools)
    let prompt = closing ? [...history, LIMIT_NOTICE] : history
    for (let reminders = 0; ; reminders++) {
      const { message, paused } = yield* send(prompt, toolUse)
      const calls = callsOf(message)
      if (closing && (paused || calls.some(({ name }) => name !== answerTool?.name))) {
        // Without forcing, the model could not tell that the answer tool is the only one left.
        if (!answerTool || forced || reminders === MAX_REMINDERS) return yield* limitError()
      } else if (paused || !answerTool || calls.length > 0) {
        return { message, paused }
      }
      if (reminders === MAX_REMINDERS)
        return yield* new IncompleteReplyError({ reason: "no-answer", text: Messages.text(message) })
      const reminder = Messages.user(`Give your answer by calling the ${answerTool.name} tool, not as text.`)
      prompt = [...prompt, ...(calls.length === 0 ? [message] : []), reminder]
      yield* emit({ _tag: "ReplyRestart" })
    }
  })

  return Effect.fnUntraced(function* (state: Messages.WithHistory) {
    const { messages } = state
    const by = authorOf(yield* Task.Task)
    const stuck = badCallsError(messages, maxBadCalls, by) ?? repeatError(messages, maxRepeats, by)
    if (stuck) yield* stopAt(stuck)
    let replies = repliesSinceRequest(messages, by)
    let limitRenewed = isOverLimit(replies)
    if (limitRenewed) {
      yield* stopAt(limitError())
      replies = 0
    }

    // Once the model has replied to the user's message, the tool node has answered every call.
    let history = replies > 0 && messages.at(-1)?.role === "tool" ? messages : indexOf(messages).withMissingResults()
    if (options.compact) history = yield* runHook("compact", options.compact, history)
    const trimmed = options.trim ? yield* runHook("trim", options.trim, history) : history
    const chosen = options.client ? withClientContext(trimmed) : trimmed
    const opening = fixedSystem ?? systemMessages(yield* evaluate(system!, state))
    const send: Send = (prompt, toolUse) => replyTo(state, prompt, toolUse)
    const window = openWindow && (yield* openWindow({ state, author: by, send }, opening, history, chosen))
    // With a window the prompt starts empty, because the window puts its choice of the history in front on each send.
    // A middleware gets the frozen messages, since the copies are used again and it must not change them.
    let prompt: Messages.History = window
      ? []
      : chosen === messages && !chain
        ? indexOf(messages).thawedAfter(opening)
        : opening.length === 0
          ? chosen
          : opening.concat(chosen)
    const own = activeTools ? onOffer(allTools, yield* evaluate(activeTools, state), builtIn) : allTools
    const clientTools = options.client ? clientToolsIn(messages, allTools) : undefined
    const tools = clientTools ? { ...own, ...clientTools } : own

    const write = [...writeBetween(messages, history)]
    const begun: Array<Writing> = []
    if (options.stream) yield* keepIfStopped(begun)
    while (true) {
      const closing = isClosing(replies)
      const writing = yield* beginMessage("assistant", messages, write.length, options.aside)
      begun.push(writing)
      const asking = nextReply(window?.send ?? send, prompt, tools, closing)
      const { message, paused } = yield* Effect.provideService(asking, CurrentWriting, writing)
      write.push(
        annotate(named(clientTools ? markClientCalls(message, clientTools) : message, writing), {
          turn: ++replies,
          ...(by && { by }),
          ...(closing && { lastTurn: true }),
          ...window?.annotations()
        })
      )
      for (const { id, name, params } of callsOf(message))
        yield* emit({ _tag: "ToolCall", id, name, params: params as Schema.Json, ...writing.label })
      if (!paused) return { messages: write }

      prompt = [...prompt, message]
      if (isOverLimit(replies)) {
        // `stopAt` would let a continued run past every time, and a model may pause for ever.
        yield* limitRenewed ? limitError() : stopAt(limitError())
        limitRenewed = true
        replies = 0
      }
    }
  })
}
