/**
 * Joins each route to its operation, and lets out only what is exposed.
 */
import type { RunAgentInput } from "effect/ai/AgUiSchema"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Stream from "effect/Stream"
import type * as Thread from "../../threads/Thread.ts"
import { serveAgUi } from "./agUi.ts"
import type { Draft } from "./attachments.ts"
import { makeChangeHandlers } from "./changeHandlers.ts"
import { toSse } from "./endpoints.ts"
import { makeSanitizer } from "./errors.ts"
import { type Exposed, makeView } from "./exposure.ts"
import { makeOptInHandlers } from "./optInHandlers.ts"
import { makeUseChatHandlers } from "./useChat.ts"
import type { Events, Gate, Request } from "./gate.ts"

/** The parts of a decoded request, over all the routes. */
interface Parts {
  readonly params: { readonly id: string }
  readonly query: Thread.HistoryOptions & { readonly status?: Thread.Status; readonly after?: never }
  readonly headers: { readonly "last-event-id"?: number }
  readonly payload: Request & RunAgentInput & Draft & { readonly checkpointId: number; readonly messageId?: string }
}

type Handler = (parts: Parts) => Effect.Effect<unknown, unknown, unknown>

export const makeHandlers = (exposed: Exposed, gate: Gate): Readonly<Record<string, Handler>> => {
  const view = makeView(exposed)
  const sanitize = makeSanitizer(exposed.errors)
  const publicly = (events: Events) =>
    Stream.catchCause(Stream.flattenIterable(Stream.map(events, view.event)), (cause) =>
      Stream.fromEffect(sanitize(cause))
    )
  const sse = (events: Events) => Stream.map(publicly(events), toSse)
  const snapshot = (thread: Thread.Snapshot) => ({
    ...view.snapshot(thread),
    ...gate.shown(thread),
    waits: thread.waits
  })
  const run: Handler = ({ params, payload }) => Effect.map(gate.run(params.id, payload), view.outcome)

  const handlers: Record<string, Handler> = {
    list: ({ query }) => gate.list(query),
    state: ({ params }) => Effect.map(gate.state(params.id), snapshot),
    history: ({ params, query }) => Effect.map(gate.history(params.id, query), (steps) => steps.map(view.step)),
    start: run,
    answer: run,
    continue: run,
    stream: ({ params, payload }) => Effect.map(gate.stream(params.id, payload), sse),
    submit: ({ params, payload }) => Effect.map(gate.submit(params.id, payload), (after) => ({ after })),
    attach: ({ headers, params, query }) =>
      Effect.map(gate.attach(params.id, headers["last-event-id"] ?? query.after), sse),
    cancel: ({ params }) => Effect.map(gate.cancel(params.id), snapshot),
    fork: ({ params, payload }) => Effect.map(gate.fork(params.id, payload.checkpointId), snapshot),
    edit: ({ params, payload: { messageId, requestId, ...draft } }) =>
      gate.message(draft).pipe(
        Effect.flatMap((message) => gate.edit(params.id, { messageId: messageId!, message, requestId })),
        Effect.map(sse)
      ),
    regenerate: ({ params, payload: { messageId, requestId } }) =>
      Effect.map(gate.regenerate(params.id, { messageId, requestId }), sse),
    ...(makeChangeHandlers(exposed, gate) as {}),
    ...(makeOptInHandlers(exposed, gate) as {}),
    ...(makeUseChatHandlers({ exposed, gate, publicly }) as {}),
    agUi: ({ payload }) => serveAgUi(exposed, gate, publicly, payload)
  }
  return Record.map(
    handlers,
    (handle) => (parts: Parts) =>
      Effect.catchCause(
        Effect.suspend(() => handle(parts)),
        sanitize
      )
  )
}
