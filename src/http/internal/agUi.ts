/**
 * Carries out an AG-UI run, and streams what comes of it.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as AgUiServer from "effect/ai/AgUiServer"
import * as Effect from "effect/Effect"
import { Forbidden } from "effect/http-api/HttpApiError"
import * as Record from "effect/Record"
import * as Stream from "effect/Stream"
import * as Messages from "../../agent/Messages.ts"
import { InvalidAnswerError, InvalidInputError } from "../../graph/GraphError.ts"
import { IfAt } from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"
import { clientResultsOf, isClientCall } from "./agUiClient.ts"
import { makeEncoder } from "./agUiEvents.ts"
import { type Intent, intentOf } from "./agUiRun.ts"
import { toChatEvents } from "./chatEvents.ts"
import { isBusy } from "./errors.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"
import type { Events, Gate } from "./gate.ts"
import { type Standing, standingOf } from "./standing.ts"

type Run = AgUiSchema.RunAgentInput

/** A client may have missed the newest checkpoint, which a failed or running turn would not send again. */
const committed = ({ checkpointId, next, spent, state, step, updatedAt: at }: Standing): Events =>
  Stream.succeed({
    _tag: "Committed",
    checkpointId,
    parentId: undefined,
    source: "step",
    at,
    took: 0,
    ran: [],
    step,
    state,
    next,
    spent
  })

/** A new message replaces work that failed or stopped, but not an interrupt that nobody has cancelled. */
const mayAbandon = ({ resume = [] }: Run, thread: Standing | undefined): boolean =>
  thread !== undefined &&
  thread.next.length > 0 &&
  thread.questions.every(
    ({ id, question }) => isClientCall(question) || resume.some(({ interruptId }) => interruptId === id)
  )

const open = (gate: Gate, run: Run, thread: Standing | undefined, intent: Intent) => {
  const { runId: requestId, threadId } = run
  switch (intent._tag) {
    case "Look":
      if (thread?.outcome) return Effect.succeed<Events>(Stream.succeed(thread.outcome))
      return Effect.map(gate.attach(threadId, thread?.checkpointId), (events) =>
        thread ? Stream.concat(committed(thread), events) : events
      )
    case "Answer":
      return Effect.mapError(gate.stream(threadId, { answers: intent.answers, requestId }), (error) =>
        // The route declares no error for answers.
        error instanceof InvalidAnswerError ? new InvalidInputError({ field: "resume", message: error.message }) : error
      )
    case "Continue":
      return gate.stream(threadId, { requestId, [IfAt]: thread?.ifAt })
    case "Stale": {
      const detail = "does not stand where this run would go on from. Nothing was done"
      return Effect.fail(new ThreadConflictError({ thread: threadId, reason: "already-applied", detail }))
    }
    case "Start": {
      const { input, messages } = intent
      const abandon = mayAbandon(run, thread)
      return gate.stream(threadId, { input: messages.length > 0 ? { ...input, messages } : input, abandon, requestId })
    }
    case "Edit":
    case "Regenerate": {
      const { message } = intent
      const messageId = Messages.idOf(message)!
      return intent._tag === "Edit"
        ? gate.edit(threadId, { messageId, message, requestId })
        : gate.regenerate(threadId, { messageId, requestId })
    }
  }
}

const conversationFor = (stored: Messages.History, intent: Intent): Messages.History => {
  if (intent._tag === "Start") return [...stored, ...intent.messages]
  if (intent._tag !== "Edit" && intent._tag !== "Regenerate") return stored
  const at = stored.findIndex((one) => Messages.idOf(one) === Messages.idOf(intent.message))
  return [...stored.slice(0, at), intent.message]
}

export const serveAgUi = Effect.fnUntraced(function* (
  exposed: Exposed,
  gate: Gate,
  publicly: (events: Events) => Stream.Stream<PublicEvent, unknown>,
  run: Run
) {
  const { definition, showsMessages, takesMessages } = exposed
  const { runId, threadId } = run
  const standing = Effect.map(gate.state(threadId), (snapshot) =>
    standingOf(definition, showsMessages || takesMessages, snapshot)
  )
  let thread = yield* Effect.catchTag(standing, "ThreadNotFoundError", () => Effect.undefined)
  let intent = yield* intentOf(exposed, gate, run, thread)
  // A run that is sent again may look like one of these, since the thread has moved on.
  const mayRepeat = intent._tag === "Stale" || intent._tag === "Edit" || intent._tag === "Regenerate"
  if (mayRepeat && (yield* gate.isLatest(threadId, runId))) intent = { _tag: "Look" }

  // The client has run these calls, so their results go in before the message does.
  const results = intent._tag === "Start" ? clientResultsOf(run, thread) : {}
  if (!Record.isEmptyRecord(results)) {
    yield* Effect.ignore(Stream.runDrain(yield* gate.stream(threadId, { answers: results })))
    thread = yield* standing
  }

  // The protocol's stop only disconnects, so the turn is cancelled by the message that follows it.
  const stops = intent._tag === "Edit" || (intent._tag === "Start" && intent.messages.length > 0)
  const stopFirst = Effect.fnUntraced(function* (busy: unknown) {
    yield* Effect.mapError(gate.cancel(threadId), (error) => (error instanceof Forbidden ? busy : error))
    thread = yield* standing
    return yield* open(gate, run, thread, intent)
  })
  const opened = yield* Effect.catchIf(open(gate, run, thread, intent), (error) => stops && isBusy(error), stopFirst)

  // A pause is shown as it is stored, so that the run which meets it and a later look at it say the same.
  let position = thread?.position ?? ""
  const context = yield* Effect.context<Effect.Services<typeof standing>>()
  const asStored = Stream.mapEffect(opened, (event) =>
    event._tag !== "Paused" || event === thread?.outcome
      ? Effect.succeed(event)
      : Effect.map(Effect.provideContext(standing, context), (now) => {
          position = now.outcome?._tag === "Paused" ? now.position : ""
          return now.outcome?._tag === "Paused" ? now.outcome : event
        })
  )
  const before = showsMessages ? conversationFor(thread?.messages ?? [], intent) : []
  const { encode, opening } = makeEncoder(exposed, run, { ...gate.agUi, before, position: () => position })
  const events = toChatEvents(exposed, publicly(asStored), { before, idPrefix: runId }).pipe(
    Stream.map((event) => [...encode(event)]),
    Stream.flattenIterable,
    Stream.prepend(opening())
  )
  return yield* AgUiServer.handler(() => events)({ payload: run })
})
