/**
 * Runs a `trim` or `compact` hook, and keeps its result a history that the model can work from.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import { InvalidHistoryError } from "../AgentError.ts"
import * as Messages from "../Messages.ts"
import type { HistoryHook } from "../ModelNode.ts"
import { indexOf } from "./historyIndex.ts"
import { unpairedCallId } from "./rounds.ts"

const identityOf = (message: Prompt.Message): unknown => Messages.idOf(message) ?? message

/** Puts the user's latest message back if the hook left it out. */
const keepRequest = (before: Messages.History, kept: Messages.History): Messages.History => {
  const at = before.findLastIndex(({ role }) => role === "user")
  if (at < 0 || kept.some((message) => identityOf(message) === identityOf(before[at]))) return kept
  const positions = new Map(before.map((message, index) => [identityOf(message), index]))
  const positionOf = (message: Prompt.Message) => positions.get(identityOf(message))
  // A new user message in the request's place is the request rewritten, perhaps to hide something in it.
  const inItsPlace = kept.at(at - before.length)
  if (inItsPlace?.role === "user" && positionOf(inItsPlace) === undefined) return kept

  const later = kept.findIndex((message) => (positionOf(message) ?? -1) > at)
  const isEarlier = (message: Prompt.Message) =>
    message.role === "user" || message.role === "system" || positionOf(message) !== undefined
  let place = at === before.length - 1 ? kept.length : later >= 0 ? later : kept.findLastIndex(isEarlier) + 1
  // The request never goes between a call and its result.
  while (kept[place]?.role === "tool") place++
  return kept.toSpliced(place, 0, before[at])
}

/** Gives the very same history if the hook changed nothing. */
export const runHook = Effect.fnUntraced(function* (
  name: string,
  hook: HistoryHook<unknown, unknown>,
  messages: Messages.History
) {
  const returned = hook(indexOf(messages).byRound())
  const chosen = (Effect.isEffect(returned) ? yield* returned : returned).flat()
  const loose = unpairedCallId(chosen)
  if (loose !== undefined)
    return yield* new InvalidHistoryError({
      message: `The ${name} hook parted the tool call "${loose}" from its result`
    })
  if (chosen.length === 0) return yield* new InvalidHistoryError({ message: `The ${name} hook left no message` })
  const kept = keepRequest(messages, chosen)
  return kept.length === messages.length && kept.every((message, index) => message === messages[index])
    ? messages
    : kept
})

/** The write that turns one history into another. */
export const writeBetween = (
  before: Messages.History,
  after: Messages.History
): ReadonlyArray<Prompt.Message | Messages.Removal> => {
  if (after === before) return []
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  return [...before.slice(same).map((message) => Messages.remove(Messages.idOf(message)!)), ...after.slice(same)]
}
