/**
 * What an AG-UI run asks of its thread. The protocol has one request for everything, so that is read off the difference
 * between the client's conversation and the stored one, which is the truth.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { withFromClient } from "../../agent/internal.ts"
import * as Messages from "../../agent/Messages.ts"
import type { Breakpoint } from "../../graph/Checkpoint.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import { clientResultsOf, fromClientOf } from "./agUiClient.ts"
import { filesOf, inputOf, textOf, type UserMessage, userMessageOf } from "./agUiInput.ts"
import { breakpointId, isApproval } from "./chatEvents.ts"
import type { Exposed } from "./exposure.ts"
import type { Gate } from "./gate.ts"
import type { Standing } from "./standing.ts"

export type Intent =
  /** Show the thread, and run nothing. */
  | { readonly _tag: "Look" }
  | { readonly _tag: "Start"; readonly input: Values; readonly messages: Messages.History }
  | { readonly _tag: "Edit" | "Regenerate"; readonly message: Prompt.UserMessage }
  | { readonly _tag: "Answer"; readonly answers: Values }
  | { readonly _tag: "Continue" }
  /** Go on from a place at which the thread does not stand. */
  | { readonly _tag: "Stale" }

type Run = AgUiSchema.RunAgentInput

/** With the position in it, consent to one pause at a node is not consent to the next. */
export const breakpointIdsOf = (breakpoints: ReadonlyArray<Breakpoint>, position: string): ReadonlyArray<string> => [
  ...new Set(breakpoints.map((at) => `${breakpointId(at)}@${position}`))
]

const isBreakpointId = (id: string): boolean => /^(before|after):/.test(id)

type Stored = ReadonlyMap<string | undefined, Prompt.Message>

/** The user messages at the conversation's end that the thread does not have. */
const newMessages = ({ messages }: Run, stored: Stored) =>
  messages.slice(messages.findLastIndex(({ id, role }) => role !== "user" || stored.has(id)) + 1) as Array<UserMessage>

const differs = (sent: UserMessage, stored: Prompt.Message | undefined): boolean =>
  stored?.role === "user" &&
  (textOf(sent) !== Messages.text(stored) ||
    filesOf(sent).length !== stored.content.filter(({ type }) => type === "file").length)

/** A reply that was written again has its old id. */
const isCurrent = (text: string, stored: Prompt.Message | undefined): boolean =>
  stored !== undefined && Messages.text(stored) === text

/** A tab that has missed another's edit differs too, but it still holds the replies that the edit removed. */
const editedMessage = ({ messages }: Run, stored: Stored): UserMessage | undefined => {
  const at = messages.findIndex((one) => one.role === "user" && differs(one, stored.get(one.id)))
  const isBehind = messages
    .slice(at + 1)
    .some((one) => one.role === "assistant" && !isCurrent(one.content ?? "", stored.get(one.id)))
  return at < 0 || isBehind ? undefined : (messages[at] as UserMessage)
}

const cancelsAll = ({ resume = [] }: Run, { breakpoints, position, questions }: Standing): boolean =>
  resume.length > 0 &&
  [...questions.map(({ id }) => id), ...breakpointIdsOf(breakpoints, position)].every((id) =>
    resume.some(({ interruptId }) => interruptId === id)
  )

/** The user message whose replies the client has dropped. While a turn runs or waits, it may only have missed them. */
const regeneratedMessage = (run: Run, thread: Standing, stored: Stored): Prompt.UserMessage | undefined => {
  const last = stored.get(run.messages.findLast(({ role }) => role !== "reasoning")?.id)
  if (last?.role !== "user" || last === thread.messages.at(-1) || thread.status === "running") return undefined
  return thread.outcome?._tag !== "Paused" || cancelsAll(run, thread) ? last : undefined
}

const answersOf = ({ resume = [] }: Run, thread: Standing | undefined): Values =>
  Object.fromEntries(
    resume.flatMap(({ interruptId: id, payload = null, status }) => {
      if (status === "resolved") return isBreakpointId(id) ? [] : [[id, payload] as const]
      const question = thread?.questions.find((one) => one.id === id)
      return question && isApproval(question.question) ? [[id, { decision: "reject" }] as const] : []
    })
  )

/** Going on lifts every breakpoint, so each one needs consent. */
const pastBreakpoints = (
  given: ReadonlyArray<string>,
  thread: Standing | undefined
): Effect.Effect<Intent, InvalidInputError> => {
  const open = thread ? breakpointIdsOf(thread.breakpoints, thread.position) : []
  if (given.some((id) => !open.includes(id))) return Effect.succeed({ _tag: "Stale" })
  const id = open.find((one) => !given.includes(one))
  if (id === undefined) return Effect.succeed({ _tag: "Continue" })
  const message = `Going on lifts all the breakpoints, and "${id}" was not resolved. Nothing was done`
  return Effect.fail(new InvalidInputError({ field: "resume", message }))
}

const asksToContinue = ({ forwardedProps }: Run): boolean =>
  Predicate.hasProperty(forwardedProps, "continue") && forwardedProps.continue === true

export const intentOf = Effect.fnUntraced(function* (
  exposed: Exposed,
  gate: Gate,
  run: Run,
  thread: Standing | undefined
): Effect.fn.Return<Intent, InvalidInputError> {
  const { showsMessages, takesMessages } = exposed
  const stored: Stored = new Map(thread?.messages.map((one) => [Messages.idOf(one), one]))
  const resume = run.resume ?? []
  const resolved = resume.flatMap(({ interruptId, status }) => (status === "resolved" ? interruptId : []))
  const take = Effect.fnUntraced(function* (sent: UserMessage, isLast: boolean) {
    const message = yield* userMessageOf(exposed, gate, run, sent)
    const fromClient = isLast ? yield* fromClientOf(gate.agUi, run) : undefined
    return fromClient ? withFromClient(message, fromClient) : message
  })

  const added = takesMessages ? newMessages(run, stored) : []
  // Without a conversation, a run is the only way to start.
  const isFree = takesMessages ? !thread : !thread?.next.length
  if (added.length > 0 || (resume.length === 0 && isFree && !asksToContinue(run))) {
    if (resolved.length > 0)
      return yield* new InvalidInputError({ message: "A run has either a new message or answers, not both" })
    const messages = yield* Effect.forEach(added, (sent) => take(sent, sent === added.at(-1)))
    return { _tag: "Start", input: yield* inputOf(exposed, run.state), messages }
  }

  if (thread && showsMessages && takesMessages && resolved.length === 0 && !asksToContinue(run)) {
    const edited = editedMessage(run, stored)
    if (edited) return { _tag: "Edit", message: yield* take(edited, true) }
    const message = gate.agUi.regenerate ? regeneratedMessage(run, thread, stored) : undefined
    if (message) return { _tag: "Regenerate", message }
  }

  const answers = { ...clientResultsOf(run, thread), ...answersOf(run, thread) }
  if (!Record.isEmptyRecord(answers)) return { _tag: "Answer", answers }
  if (resolved.length > 0) return yield* pastBreakpoints(resolved, thread)
  if (!asksToContinue(run) || thread === undefined) return { _tag: "Look" }
  if (thread.status === "done") return { _tag: "Stale" }
  return thread.status === "running" || thread.outcome ? { _tag: "Look" } : { _tag: "Continue" }
})
