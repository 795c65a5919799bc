/**
 * What an AG-UI run asks of its thread. The thread is the truth: of the client's conversation only new user messages count.
 */
import * as AgUi from "effect/ai/AgUi"
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Messages from "../../agent/Messages.ts"
import type { Breakpoint } from "../../graph/Checkpoint.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import { toAgUi } from "./agUiMessages.ts"
import { breakpointId, isApproval } from "./chatEvents.ts"
import type { Exposed } from "./exposure.ts"
import type { Standing } from "./standing.ts"

export type Intent =
  /** Show the thread, and run nothing. */
  | { readonly _tag: "Look" }
  | { readonly _tag: "Start"; readonly input: Values; readonly messages: Messages.History }
  | { readonly _tag: "Answer"; readonly answers: Values }
  /** Go on, if the thread stands at `position`. */
  | { readonly _tag: "Continue"; readonly position: string }

type Run = AgUiSchema.RunAgentInput

/** With the position in it, consent to one pause at a node is not consent to the next. */
export const breakpointIdsOf = (breakpoints: ReadonlyArray<Breakpoint>, position: string): ReadonlyArray<string> => [
  ...new Set(breakpoints.map((at) => `${breakpointId(at)}@${position}`))
]

const isBreakpointId = (id: string): boolean => /^(before|after):/.test(id)

/** The user messages at the conversation's end that the thread does not have. */
const newMessages = (run: Run, thread: Standing | undefined): Messages.History => {
  const known = new Set(thread?.messages.map(Messages.idOf))
  return run.messages
    .slice(run.messages.findLastIndex(({ id, role }) => role !== "user" || known.has(id)) + 1)
    .map((message) => Messages.withId(AgUi.toPrompt({ ...run, messages: [message] }).content[0], message.id))
}

/** A client sends back the whole state that it was shown, so only the input's last-value fields are taken from it. */
const inputOf = ({ definition, input }: Exposed, state: unknown): Effect.Effect<Values, InvalidInputError> => {
  const fields = Record.filter(input.fields, (_, key) => definition.channels.get(key)?.fold === undefined)
  const given = Predicate.isObject(state) ? Record.filter(state, (_, key) => Object.hasOwn(fields, key)) : {}
  return Effect.mapError(
    Schema.decodeUnknownEffect(Schema.toCodecJson(Schema.Struct(fields)))(given),
    ({ message }) => new InvalidInputError({ field: "state", message: `Invalid state: ${message}` })
  )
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
  // No thread has this position, so the run passes only as the repeat of the latest request.
  if (!thread || given.some((id) => !open.includes(id))) return Effect.succeed({ _tag: "Continue", position: "" })
  const id = open.find((one) => !given.includes(one))
  if (id === undefined) return Effect.succeed({ _tag: "Continue", position: thread.position })
  const message = `Going on lifts all the breakpoints, and "${id}" was not resolved. Nothing was done`
  return Effect.fail(new InvalidInputError({ field: "resume", message }))
}

const asksToContinue = ({ forwardedProps }: Run): boolean =>
  Predicate.hasProperty(forwardedProps, "continue") && forwardedProps.continue === true

export const intentOf = Effect.fnUntraced(function* (
  exposed: Exposed,
  run: Run,
  thread: Standing | undefined
): Effect.fn.Return<Intent, InvalidInputError> {
  const messages = exposed.takesMessages ? newMessages(run, thread) : []
  const takes = Schema.is(exposed.input.fields.messages ?? Schema.Never)
  const plain = (message: Messages.History[number]) => typeof toAgUi(message)[0].content === "string"
  if (!messages.every((message) => (plain(message) && takes(Messages.text(message))) || takes([message])))
    return yield* new InvalidInputError({ field: "messages", message: "The graph's input does not take this message" })
  const resume = run.resume ?? []
  const resolved = resume.flatMap(({ interruptId, status }) => (status === "resolved" ? interruptId : []))
  // Without a conversation, a run is the only way to start.
  const isFree = exposed.takesMessages ? !thread : !thread?.next.length

  if (messages.length > 0 || (resume.length === 0 && isFree && !asksToContinue(run))) {
    if (resolved.length > 0)
      return yield* new InvalidInputError({ message: "A run has either a new message or answers, not both" })
    return { _tag: "Start", input: yield* inputOf(exposed, run.state), messages }
  }
  const answers = answersOf(run, thread)
  if (!Record.isEmptyRecord(answers)) return { _tag: "Answer", answers }
  if (resolved.length > 0) return yield* pastBreakpoints(resolved, thread)
  const endedEarly = thread?.status === "failed" || thread?.status === "stopped"
  if (asksToContinue(run) && endedEarly && thread.outcome === undefined)
    return { _tag: "Continue", position: thread.position }
  return asksToContinue(run) && thread?.status === "done" ? { _tag: "Continue", position: "" } : { _tag: "Look" }
})
