/**
 * An AG-UI run as a turn. The thread is the truth: of the client's conversation only new user messages count.
 */
import * as AgUi from "effect/ai/AgUi"
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as AgUiServer from "effect/ai/AgUiServer"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import { makeEncoder } from "./agUiEvents.ts"
import { toAgUi } from "./agUiMessages.ts"
import { breakpointId, isApproval, toChatEvents } from "./chatEvents.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"
import type { Events, Gate, Request } from "./gate.ts"
import type * as Thread from "../../threads/Thread.ts"

const historyOf = (thread: Thread.Snapshot | undefined): Messages.History =>
  (thread?.state as Messages.WithHistory | undefined)?.messages ?? []

/** The user messages at the conversation's end that the thread does not have. */
const newMessages = (run: AgUiSchema.RunAgentInput, thread: Thread.Snapshot | undefined): Messages.History => {
  const known = new Set(historyOf(thread).map(Messages.idOf))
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

const requestOf = Effect.fnUntraced(function* (
  exposed: Exposed,
  run: AgUiSchema.RunAgentInput,
  thread: Thread.Snapshot | undefined
): Effect.fn.Return<Request | undefined, InvalidInputError> {
  const messages = exposed.takesMessages ? newMessages(run, thread) : []
  const takes = Schema.is(exposed.input.fields.messages ?? Schema.Never)
  const plain = (message: Messages.History[number]) => typeof toAgUi(message)[0].content === "string"
  if (!messages.every((message) => (plain(message) && takes(Messages.text(message))) || takes([message])))
    return yield* new InvalidInputError({ field: "messages", message: "The graph's input does not take this message" })
  const resume = run.resume ?? []
  const resolved = resume.filter(({ status }) => status === "resolved")
  const pending = thread !== undefined && thread.next.length > 0

  if (messages.length > 0 || (resume.length === 0 && (exposed.takesMessages ? !thread : !pending))) {
    if (resolved.length > 0)
      return yield* new InvalidInputError({ message: "A run has either a new message or answers, not both" })
    // A new message replaces work that failed or stopped, but not a question that nobody has cancelled.
    const abandon = pending && thread.questions.every(({ id }) => resume.some((entry) => entry.interruptId === id))
    return { input: { ...(yield* inputOf(exposed, run.state)), ...(messages.length > 0 && { messages }) }, abandon }
  }

  const breakpoints = new Set(thread?.breakpoints.map(breakpointId))
  const answers = resume.flatMap(({ interruptId: id, payload = null, status }) => {
    if (status === "resolved") return breakpoints.has(id) ? [] : [[id, payload] as const]
    const question = thread?.questions.find((one) => one.id === id)
    return question && isApproval(question.question) ? [[id, { decision: "reject" }] as const] : []
  })
  if (answers.length > 0) return { answers: Object.fromEntries(answers) }
  return resume.length > 0 && resolved.length === 0 ? undefined : {}
})

export const serveAgUi = Effect.fnUntraced(function* (
  exposed: Exposed,
  gate: Gate,
  publicly: (events: Events) => Stream.Stream<PublicEvent, unknown>,
  run: AgUiSchema.RunAgentInput
) {
  const thread = yield* Effect.catchTag(gate.state(run.threadId), "ThreadNotFoundError", () => Effect.undefined)
  const request = yield* requestOf(exposed, run, thread)
  // With everything cancelled and nothing in its place, the thread stays as it is.
  const opened = yield* request === undefined
    ? gate.attach(run.threadId, undefined)
    : gate.stream(run.threadId, { ...request, requestId: run.runId })
  const before = exposed.showsMessages ? historyOf(thread) : []
  const events = toChatEvents(exposed, publicly(opened), { before, idPrefix: run.runId }).pipe(
    Stream.map(makeEncoder(exposed, run, before)),
    Stream.flattenIterable
  )
  return yield* AgUiServer.handler(() => events)({ payload: run })
})
