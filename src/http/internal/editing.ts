/**
 * Editing and regenerating, as new input at the checkpoint where a user message came in. The input replaces that message,
 * and the run starts from the top, so it meets every breakpoint and approval anew.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import { findArrival, type Host } from "../../threads/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import { historyIn } from "./conversation.ts"
import type { Exposed } from "./exposure.ts"

export interface Edit {
  /** With `message`, the user message to replace. Without, any message of the exchange, and by default the last. */
  readonly messageId?: string | undefined
  /** It keeps the old one's id, unless it has its own. */
  readonly message?: Prompt.UserMessage | undefined
  /** Other fields of the input. */
  readonly input?: Values | undefined
}

const refuse = (message: string) => new InvalidInputError({ field: "messageId", message })

/** A message seldom moves, so it is looked for first where it last was. Its id is the same when it is stored. */
const holding = (id: string) => {
  let at = -1
  return (state: unknown): boolean => {
    const messages = historyIn(state)
    if (messages[at] !== undefined && Messages.idOf(messages[at]) === id) return true
    at = messages.findLastIndex((one) => one.options !== undefined && Messages.idOf(one) === id)
    return at >= 0
  }
}

/** Gives the checkpoint to go back to, and the input to give there. */
export const planEdit = Effect.fnUntraced(function* (
  { definition, showsMessages, takesMessages }: Exposed,
  host: Host,
  thread: Thread.Snapshot,
  edit: Edit
): Effect.fn.Return<{ readonly from: number; readonly input: Values }, unknown> {
  if (!showsMessages || !takesMessages) return yield* refuse("These threads have no conversation that clients write to")
  const messages = historyIn(thread.state)
  const named =
    edit.messageId === undefined
      ? messages.length - 1
      : messages.findLastIndex((one) => Messages.idOf(one) === edit.messageId)
  if (named < 0) return yield* refuse("The conversation has no such message")
  const old = messages.findLast((one, at) => at <= named && one.role === "user")
  if (edit.message && old !== messages[named]) return yield* refuse("Only a user's message can be edited")
  if (old === undefined) return yield* refuse("No user's message comes before that one")

  const oldId = Messages.idOf(old)!
  const arrival = yield* findArrival(host, thread.id, holding(oldId))
  if (arrival === undefined) return yield* refuse("The message belongs to a step that has not finished")
  const { checkpointId, source, state } = arrival.step
  const then = historyIn(state)
  const later = then.slice(then.findLastIndex((one) => Messages.idOf(one) === oldId) + 1)
  // Such a state may hold what the message led to, which an edit has to undo.
  if (source === "migration" || (arrival.isOldest && source !== "input"))
    return yield* refuse("The thread's history no longer goes back to that message")
  if (later.some(({ role }) => role !== "user"))
    return yield* refuse("The thread has no checkpoint between that message and its reply")

  const newId = (edit.message && Messages.idOf(edit.message)) ?? oldId
  if (newId !== oldId && then.some((one) => Messages.idOf(one) === newId))
    return yield* refuse("An earlier message has the id of the new one")
  const dropped = [...(newId === oldId ? [] : [old]), ...later].map((one) => Messages.remove(Messages.idOf(one)!))
  // The input's Schema may require these, or give them defaults. What it added to reducer fields is in the state already.
  const kept = Record.filter(
    state as Values,
    (value, key) =>
      value !== undefined && key in definition.input.fields && definition.channels.get(key)?.fold === undefined
  )
  const message = Messages.withId(edit.message ?? old, newId)
  return { from: checkpointId, input: { ...kept, ...edit.input, messages: [...dropped, message] } }
})
