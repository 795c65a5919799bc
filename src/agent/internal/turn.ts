/**
 * One turn of the model: the guards, the history that it is sent, and its reply.
 */
import * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import type * as Schema from "effect/Schema"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import { IncompleteReplyError, InvalidHistoryError, TurnLimitError } from "../AgentError.ts"
import type { Kits } from "../Kits.ts"
import * as Messages from "../Messages.ts"
import type { HistoryHook, Options } from "../ModelNode.ts"
import { badCalls, bound, repeats, stopOnce, turnsTaken } from "./guards.ts"
import { toolsOf } from "./toolkits.ts"
import { mark } from "./marks.ts"
import { emit, makeReply } from "./reply.ts"
import { callsOf, group, mend, separated } from "./rounds.ts"

const DEFAULT_RETRY = Schedule.max([Schedule.jittered(Schedule.exponential("500 millis")), Schedule.recurs(2)])

const LAST_TURN =
  "You have used all your turns, and can call no more tools. Give your final answer now, from what you have."

const through = Effect.fnUntraced(function* (
  name: string,
  hook: HistoryHook<unknown, unknown>,
  messages: Messages.History
) {
  const returned = hook(group(messages))
  const kept = (Effect.isEffect(returned) ? yield* returned : returned).flat()
  const loose = separated(kept)
  if (loose !== undefined)
    return yield* new InvalidHistoryError({
      message: `The ${name} hook parted the tool call "${loose}" from its result`
    })
  if (kept.length === 0) return yield* new InvalidHistoryError({ message: `The ${name} hook left no message` })
  return kept.length === messages.length && kept.every((message, index) => message === messages[index])
    ? messages
    : kept
})

/** The write that turns one history into another. */
const rewrite = (
  before: Messages.History,
  after: Messages.History
): ReadonlyArray<Prompt.Message | Messages.Removal> => {
  if (after === before) return []
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  return [...before.slice(same).map((message) => Messages.remove(Messages.idOf(message)!)), ...after.slice(same)]
}

/** How often a model that answers in prose is reminded of the answer tool. */
const REMINDERS = 2

/** With `answerTool`, every reply must call a tool, and the last one that tool. */
export const makeTurn = (
  options: Options<Kits, unknown, unknown, unknown, unknown> & { readonly forceAnswer?: boolean | undefined },
  answerTool?: Tool.Any
) => {
  const maxTurns = bound("maxTurns", options.maxTurns ?? 25)
  const maxRepeats = bound("maxRepeats", options.maxRepeats ?? 3, 2)
  const maxBadCalls = bound("maxBadCalls", options.maxBadCalls ?? 3)
  const timeout = Option.getOrElse(Duration.fromInput(options.timeout ?? "5 minutes"), () => Duration.zero)
  if (!Duration.isPositive(timeout))
    throw new InvalidGraphError({ problems: ["The model's timeout is not a positive duration"] })
  const ask = makeReply({ stream: options.stream === true, timeout, retry: options.retry ?? DEFAULT_RETRY })
  const tools = toolsOf(options.toolkit)
  const system = options.system ? [Prompt.makeMessage("system", { content: options.system })] : []
  const usual = { tools, toolChoice: answerTool && options.forceAnswer ? "required" : "auto" } as const
  // Some providers refuse a history with tool calls unless the tools are declared, so they stay and are turned off.
  const closing = answerTool
    ? ({ tools: { [answerTool.name]: answerTool }, toolChoice: usual.toolChoice } as const)
    : ({ tools, toolChoice: "none" } as const)

  return Effect.fnUntraced(function* ({ messages }: Messages.WithHistory) {
    let taken = turnsTaken(messages)
    const stuck = badCalls(messages, maxBadCalls) ?? repeats(messages, maxRepeats)
    if (stuck) yield* stopOnce(stuck)
    const lastTurn = taken === maxTurns && options.onTurnLimit === "answer"
    if (taken >= maxTurns && !lastTurn) {
      yield* stopOnce(new TurnLimitError({ limit: maxTurns }))
      taken = 0
    }

    // Within a turn of the user's, the tool node has answered every call.
    let history = taken > 0 && messages.at(-1)?.role === "tool" ? messages : mend(messages)
    if (options.compact) history = yield* through("compact", options.compact, history)
    const sent = options.trim ? yield* through("trim", options.trim, history) : history
    const framed =
      system.length === 0 && !lastTurn ? sent : [...system, ...sent, ...(lastTurn ? [Messages.user(LAST_TURN)] : [])]

    let prompt = framed
    let reply = yield* ask({ prompt: Prompt.fromMessages(prompt), ...(lastTurn ? closing : usual) })
    for (let reminded = 0; answerTool && callsOf(reply).length === 0 && reminded < REMINDERS; reminded++) {
      prompt = [
        ...prompt,
        reply,
        Messages.user(`Give your answer by calling the ${answerTool.name} tool, not as text.`)
      ]
      yield* emit({ _tag: "ReplyRestart" })
      reply = yield* ask({ prompt: Prompt.fromMessages(prompt), ...(lastTurn ? closing : usual) })
    }
    const calls = callsOf(reply)
    if (answerTool && calls.length === 0)
      return yield* new IncompleteReplyError({ reason: "no-answer", text: Messages.text(reply) })
    if (lastTurn && calls.some(({ name }) => name !== answerTool?.name))
      return yield* new TurnLimitError({ limit: maxTurns })
    for (const { id, name, params } of calls) yield* emit({ _tag: "ToolCall", id, name, params: params as Schema.Json })
    return {
      messages: [...rewrite(messages, history), mark(reply, { turn: taken + 1, ...(lastTurn && { lastTurn }) })]
    }
  })
}
