/**
 * Picks out the failures of a model that are nobody's bug, and that its user can act on. A failure that was stored, or
 * sent by another process, keeps only its tag and its message, so they are told by those.
 */
import { IncompleteReplyError } from "../AgentError.ts"
import { soundsTooLong } from "./clientWorkarounds/errors.ts"

export type Obstacle = "content-filter" | "rate-limit" | "context-overflow" | "reply-too-long"

const isFinish = (reason: IncompleteReplyError["reason"], message: string): boolean =>
  message === new IncompleteReplyError({ reason, text: "" }).message

export const obstacleOf = (tag: unknown, message: string): Obstacle | undefined => {
  if (tag === "IncompleteReplyError") {
    if (isFinish("content-filter", message)) return "content-filter"
    return isFinish("length", message) ? "reply-too-long" : undefined
  }
  if (tag !== "AiError") return undefined
  if (soundsTooLong(message)) return "context-overflow"
  // An AiError's message is its module and method, and then the message of its reason.
  const reason = message.slice(message.indexOf(": ") + 2)
  if (reason.startsWith("Content policy violation")) return "content-filter"
  return reason.startsWith("Rate limit exceeded") || reason.startsWith("Quota exhausted") ? "rate-limit" : undefined
}
