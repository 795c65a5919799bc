/**
 * Sends a model node's requests through its window: measures the prompt, cuts it when it must, and learns from the reply.
 */
import type * as AiError from "effect/ai/AiError"
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import { InvalidGraphError } from "../../../graph/GraphError.ts"
import { WindowExceededError } from "../../AgentError.ts"
import type { History, WithHistory } from "../../Messages.ts"
import { isContextOverflow } from "../../ProviderErrors.ts"
import type { Window } from "../../Window.ts"
import type { Annotations } from "../annotations.ts"
import { makeAsk } from "../attempts.ts"
import { makeModelChain } from "../modelChain.ts"
import type { ModelStepOptions } from "../modelStep.ts"
import { emit, type Reply } from "../reply.ts"
import { makeRequest, type ToolUse } from "../request.ts"
import { billedTokens } from "../usage.ts"
import { fit, squeeze } from "./fit.ts"
import { type Marks, readMarks } from "./marks.ts"
import { currentMeter } from "./meter.ts"
import { withPages } from "./reader.ts"
import { makeSender } from "./results.ts"
import { sourceOf } from "./source.ts"
import { type Cut, requestOf, type View, viewOf } from "./view.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

export type Send = (prompt: History, toolUse: ToolUse) => AnyEffect<Reply>

/** The share of the window at which a cut is made. The rest allows for the error of the estimate. */
const FULL = 0.9

/** Room for what `makeRequest` may add: an opening message and a placeholder tool. */
const REPAIR_TOKENS = 64

const LONGEST_SUMMARY = 4000

/** A report further than this factor from the estimate says something else, such as that the server cut the prompt. */
const MOST_CORRECTION = 4

const checked = (option: string, value: number, least: number): number => {
  if (Number.isSafeInteger(value) && value >= least) return value
  throw new InvalidGraphError({ problems: [`${option} must be an integer of at least ${least}, but is ${value}`] })
}

/** How many of the provider's tokens one estimated token is. */
const scaleOf = (usage: Marks["usage"]): number => (usage?.[0] ? Math.min(MOST_CORRECTION, usage[1] / usage[0]) : 1)

/** Summaries have the agent's timeout, retries, budget and middleware, and put nothing on its stream. */
const makeSummaryAsk = (options: ModelStepOptions, window: Window) => {
  const ask = makeAsk({ ...options, stream: false }, true)
  const links = options.middleware?.flatMap(({ model }) => model ?? []) ?? []
  const chain = makeModelChain(links, ask, "silent", true)
  const model = window.summary?.model
  const toolUse: ToolUse = { tools: {}, toolChoice: "auto" }
  return (state: WithHistory) => (messages: History) => {
    const reply: AnyEffect<Reply> =
      links.length === 0
        ? ask(makeRequest(messages, toolUse, true))
        : chain({ ...toolUse, messages, state, purpose: "summary" })
    return Effect.map(model ? Effect.provide(reply, model) : reply, ({ message }) => message)
  }
}

/** `canRead` says that the model has the tool that reads what is left out of a result. */
export const makeWindow = (options: ModelStepOptions, window: Window, canRead: boolean) => {
  const tokens = checked("window.tokens", window.tokens, 1000)
  const resultTokens = checked("window.resultTokens", window.resultTokens ?? Math.floor(tokens / 4), 200)
  const summaryWindow = Math.min(tokens, checked("window.summary.tokens", window.summary?.tokens ?? tokens, 1000))
  const sender = makeSender(canRead)
  const summaryAsk = makeSummaryAsk(options, window)

  /** Opens the window for one run of the node. `chosen` is what `trim` left of `history`. */
  return Effect.fnUntraced(function* (
    node: { readonly state: WithHistory; readonly author: string | undefined; readonly send: Send },
    system: History,
    history: History,
    chosen: History
  ) {
    const meter = yield* currentMeter
    const source = sourceOf(history, chosen)
    const viewer = { history, source, meter, sender }
    const opening = source.opening.length === 0 ? system : [...system, ...source.opening]
    const { marks, summary } = readMarks(history, node.author)
    let { usage } = marks
    let stored = summary
    let cut: Cut = {
      summary,
      droppedBefore: marks.droppedBefore ?? 0,
      resultTokens: Math.min(resultTokens, marks.resultTokens ?? resultTokens)
    }

    /** `limit` and `fixed` are estimated tokens: those of the whole prompt, and those that are not the history's. */
    const cutTo = Effect.fnUntraced(function* (view: View, limit: number, fixed: number) {
      const promptTokens = Math.min(limit, (FULL * summaryWindow) / Math.max(1, scaleOf(usage)))
      const fitted = yield* fit(viewer, view, {
        tokens: limit - fixed,
        resultTokens,
        promptTokens,
        summaryTokens: Math.min(LONGEST_SUMMARY, promptTokens / 8),
        instructions: window.summary?.instructions,
        ask: summaryAsk(node.state)
      })
      cut = fitted.cut
      return yield* squeeze(viewer, fitted, limit - fixed)
    })

    /** `after` are the messages that follow the history and are not stored yet, such as a reminder. */
    const send: Send = Effect.fnUntraced(function* (after, toolUse) {
      const fixed =
        REPAIR_TOKENS + (yield* meter.tools(toolUse.tools)) + (yield* meter.messages([...opening, ...after]))
      const scale = scaleOf(usage)
      const [estimated, reported] = usage ?? [0, 0]
      const limit = (FULL * tokens) / Math.max(1, scale)
      const needed = (view: View) => fixed + (requestOf(view)?.size ?? 0)
      const sendView = (view: View) => node.send([...opening, ...view.messages, ...after], toolUse)

      let view: View = yield* viewOf(viewer, cut)
      // An estimate that was too high earns only the tokens that were seen to be spare, since new text may be denser.
      if (fixed + view.size > limit + Math.max(0, estimated - reported)) {
        // In a short prompt, the provider's own additions outweigh the text. That is no ground to refuse a request.
        // Nor is a prompt that passed the window through a file or a provider's tool: no later reply would correct it.
        const isTypical = estimated >= tokens / 8 && reported <= tokens
        const least = Math.ceil(needed(view) * (isTypical ? scale : Math.min(1, scale)))
        if (least > tokens) return yield* new WindowExceededError({ needed: least, limit: tokens })
        view = yield* cutTo(view, limit, fixed)
      }

      const shrinkAndRetry = Effect.fnUntraced(function* (error: unknown) {
        const refused = view.size
        const isLeast = () => fixed + view.size <= needed(view)
        const exceeded = (refusal: unknown) =>
          new WindowExceededError({
            needed: needed(view),
            limit: tokens,
            refusal: (refusal as AiError.AiError).reason.message
          })
        if (isLeast()) return yield* exceeded(error)
        view = yield* cutTo(view, (needed(view) + fixed + refused) / 2, fixed)
        if (view.size >= refused) return yield* Effect.fail(error)
        yield* emit({ _tag: "ReplyRestart" })
        return yield* Effect.mapError(sendView(view), (again) =>
          isContextOverflow(again) && isLeast() ? exceeded(again) : again
        )
      })
      const reply = yield* Effect.catchIf(sendView(view), isContextOverflow, shrinkAndRetry)

      const parts = reply.parts ?? []
      const finish = parts.find((part) => part.type === "finish")
      const input = (finish && billedTokens(finish.usage, parts)?.input) ?? 0
      const size = fixed + view.size
      if (input * MOST_CORRECTION >= size) usage = [size, input]
      // A page is a result too, and must not be shortened in its turn.
      const message: Prompt.AssistantMessage = yield* withPages(reply.message, source, meter, 0.8 * cut.resultTokens)
      return { ...reply, message }
    })

    /** What to note on a reply that will be stored. A summary is noted on one reply only. */
    const annotations = (): Annotations => {
      const isNew = cut.summary !== stored
      stored = cut.summary
      const window: Marks = {
        ...(cut.droppedBefore > 0 && { droppedBefore: cut.droppedBefore }),
        ...(cut.resultTokens < resultTokens && { resultTokens: cut.resultTokens }),
        ...(usage && { usage })
      }
      return isNew ? { window, summary: cut.summary } : { window }
    }

    return { send, annotations }
  })
}
