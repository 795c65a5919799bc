/**
 * What one run of the model node sends of its history, and the cuts that make it smaller. Only the messages after the
 * summary are ever read, so the work does not grow with the history.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import type { History } from "../../Messages.ts"
import { ANSWER } from "../exits.ts"
import { indexOf } from "../historyIndex.ts"
import { callsOf, resultsOf } from "../rounds.ts"
import type { Summary } from "./marks.ts"
import type { Meter } from "./meter.ts"
import type { makeSender, Sent } from "./results.ts"
import type { Source } from "./source.ts"
import { summaryMessage, type SummaryJob, summarise } from "./summary.ts"

/** How much of a history is left out. */
export interface Cut {
  readonly summary: Summary | undefined
  readonly droppedBefore: number
  readonly resultTokens: number
}

export interface View {
  readonly cut: Cut
  /** The summary, the requests that it covers but that stay, and `rest`. */
  readonly messages: History
  readonly size: number
  readonly kept: ReadonlyArray<Sent>
  /** The messages after the summary. */
  readonly rest: ReadonlyArray<Sent>
}

export interface Viewer {
  readonly history: History
  readonly source: Source
  readonly meter: Meter
  readonly sender: ReturnType<typeof makeSender>
}

export const sizeOf = (messages: ReadonlyArray<Sent>): number => messages.reduce((sum, { size }) => sum + size, 0)

/**
 * The index of the reply whose results the model has not seen yet, even if a steering message came after them. Without
 * one, it is that of the last message.
 */
const lastRoundOf = (messages: History): number => {
  const reply = messages.findLastIndex(({ role }) => role === "assistant")
  return messages[reply + 1]?.role === "tool" ? reply : messages.length - 1
}

export const hasUnseenResults = ({ messages }: View): boolean => messages[lastRoundOf(messages) + 1] !== undefined

const summaryMessages = new WeakMap<Summary, Prompt.Message>()

export const viewOf = Effect.fnUntraced(function* ({ meter, sender, source }: Viewer, cut: Cut) {
  const { summary } = cut
  const { messages: all } = source
  const first = Math.max(source.opening.length, summary ? source.indexFrom(summary.covers) : 0)
  const messages: Array<Prompt.Message> = []
  const kept: Array<Sent> = []
  const rest: Array<Sent> = []
  let size = 0
  if (summary?.text) {
    if (!summaryMessages.has(summary)) summaryMessages.set(summary, summaryMessage(summary.text))
    messages.push(summaryMessages.get(summary)!)
    size += yield* meter.message(messages[0])
  }
  for (const position of summary?.kept ?? []) {
    const request = source.at(position)
    if (request?.role !== "user") continue
    kept.push(sender.known(request, position, 0, meter) ?? (yield* sender.make(request, undefined, position, 0, meter)))
    messages.push(request)
  }
  // The model has not seen the last round's results yet, wherever a removal has moved the mark.
  const lastRound = lastRoundOf(all)
  for (let index = first; index < all.length; index++) {
    const stored = all[index]
    // A hook may have moved a round across the cut, and a result is never sent without its call.
    if (summary && rest.length === 0 && stored.role === "tool") continue
    const position = source.positionOf(index)
    const isWhole = stored.role === "tool" && (position >= cut.droppedBefore || index > lastRound)
    const tokens = isWhole ? cut.resultTokens : 0
    const sent =
      sender.known(stored, position, tokens, meter) ??
      (yield* sender.make(stored, all[index - 1], position, tokens, meter))
    rest.push(sent)
    messages.push(sent.message)
  }
  return { cut, messages, size: size + sizeOf(kept) + sizeOf(rest), kept, rest } satisfies View
})

const isRequest = ({ message }: Sent): boolean => message.role === "user"

/** The user's latest message. */
export const requestOf = ({ kept, rest }: View): Sent | undefined => rest.findLast(isRequest) ?? kept.at(-1)

/** The index in `rest` of the first of the latest rounds that fit in `tokens`, beside the request. The last always does. */
export const latestRounds = (view: View, tokens: number): number => {
  const { rest } = view
  const request = requestOf(view)
  const lastRound = lastRoundOf(rest.map(({ message }) => message))
  let start = rest.length
  for (let index = rest.length - 1, size = 0; index >= 0; index--) {
    if (rest[index] !== request) size += rest[index].size
    if (size > tokens && start <= lastRound) break
    if (rest[index].message.role !== "tool") start = index
  }
  return start
}

const isAnswer = ({ message }: Sent): boolean =>
  message.role === "assistant"
    ? callsOf(message).length === 0
    : resultsOf(message).some(({ isFailure, name }) => name === ANSWER && !isFailure)

/** The latest request, and as many other unanswered ones as fit in `tokens`: a steering message adds to the first. */
const openRequests = (view: View, tokens: number): ReadonlyArray<Sent> => {
  const request = requestOf(view)
  const all = [...view.kept, ...view.rest]
  const answered = all.findLastIndex(isAnswer)
  let size = 0
  return all.filter((sent, index) => {
    if (sent === request) return true
    if (index < answered || !isRequest(sent) || size + sent.size > tokens) return false
    size += sent.size
    return true
  })
}

/** Folds the first `count` messages of `rest` into the summary. */
export const summarised = Effect.fnUntraced(function* (
  viewer: Viewer,
  view: View,
  count: number,
  job: Omit<SummaryJob, "earlier" | "key" | "messages" | "meter">
) {
  const { history, meter, source } = viewer
  const { cut, rest } = view
  const covers = Math.max(0, rest[count]?.position ?? history.length)
  const digest = indexOf(history).digestOf(covers)
  const text = yield* summarise({
    ...job,
    meter,
    // The history of a failed run can be edited before it goes on.
    key: `${cut.summary?.covers ?? 0} ${covers} ${digest}`,
    earlier: cut.summary?.text,
    messages: rest.slice(0, count).map(({ position }) => source.at(position)!)
  })
  const kept = openRequests(view, job.summaryTokens)
    .map(({ position }) => position)
    .filter((position) => position < covers)
  return yield* viewOf(viewer, { ...cut, summary: { text, covers, digest, kept } })
})
