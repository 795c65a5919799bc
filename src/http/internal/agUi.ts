/**
 * Carries out an AG-UI run, and streams what comes of it.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as AgUiServer from "effect/ai/AgUiServer"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { InvalidAnswerError, InvalidInputError } from "../../graph/GraphError.ts"
import { IfAt } from "../../threads/internal.ts"
import { makeEncoder } from "./agUiEvents.ts"
import { type Intent, intentOf } from "./agUiRun.ts"
import { toChatEvents } from "./chatEvents.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"
import type { Events, Gate } from "./gate.ts"
import { type Standing, standingOf } from "./standing.ts"

const open = (
  gate: Gate,
  { resume = [], runId: requestId, threadId }: AgUiSchema.RunAgentInput,
  thread: Standing | undefined,
  intent: Intent
) => {
  switch (intent._tag) {
    case "Look":
      return thread?.outcome
        ? Effect.succeed<Events>(Stream.succeed(thread.outcome))
        : gate.attach(threadId, thread?.checkpointId)
    case "Answer":
      return Effect.mapError(gate.stream(threadId, { answers: intent.answers, requestId }), (error) =>
        // The route declares no error for answers.
        error instanceof InvalidAnswerError ? new InvalidInputError({ field: "resume", message: error.message }) : error
      )
    case "Continue": {
      const request = { requestId, [IfAt]: intent.position }
      return gate.stream(threadId, request)
    }
    case "Start": {
      const { input, messages } = intent
      // A new message replaces work that failed or stopped, but not a question that nobody has cancelled.
      const abandon =
        thread !== undefined &&
        thread.next.length > 0 &&
        thread.questions.every(({ id }) => resume.some(({ interruptId }) => interruptId === id))
      return gate.stream(threadId, { input: messages.length > 0 ? { ...input, messages } : input, abandon, requestId })
    }
  }
}

export const serveAgUi = Effect.fnUntraced(function* (
  exposed: Exposed,
  gate: Gate,
  publicly: (events: Events) => Stream.Stream<PublicEvent, unknown>,
  run: AgUiSchema.RunAgentInput
) {
  const { definition, showsMessages, takesMessages } = exposed
  const read = Effect.map(gate.state(run.threadId), (snapshot) =>
    standingOf(definition, showsMessages || takesMessages, snapshot)
  )
  const thread = yield* Effect.catchTag(read, "ThreadNotFoundError", () => Effect.undefined)
  const opened = yield* open(gate, run, thread, yield* intentOf(exposed, run, thread))

  // A pause is shown as it is stored, so that the run which meets it and a later look at it say the same.
  let position = thread?.position ?? ""
  const context = yield* Effect.context<Effect.Services<typeof read>>()
  const asStored = Stream.mapEffect(opened, (event) =>
    event._tag !== "Paused" || event === thread?.outcome
      ? Effect.succeed(event)
      : Effect.map(Effect.provideContext(read, context), (now) => {
          position = now.outcome?._tag === "Paused" ? now.position : ""
          return now.outcome?._tag === "Paused" ? now.outcome : event
        })
  )
  const before = showsMessages ? (thread?.messages ?? []) : []
  const events = toChatEvents(exposed, publicly(asStored), { before, idPrefix: run.runId }).pipe(
    Stream.map(makeEncoder(exposed, run, before, () => position)),
    Stream.flattenIterable
  )
  return yield* AgUiServer.handler(() => events)({ payload: run })
})
