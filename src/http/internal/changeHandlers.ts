/**
 * Joins the routes for changes and for pages of messages to their operations.
 */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type Commit, makeChanges } from "./changes.ts"
import { toSse } from "./endpoints.ts"
import { makeSanitizer } from "./errors.ts"
import type { Exposed } from "./exposure.ts"
import type { Events, Gate, Request } from "./gate.ts"

interface Parts<Query> {
  readonly params: { readonly id: string }
  readonly query: Query
  readonly headers: { readonly "last-event-id"?: number }
  readonly payload: Request
}

type Handler = (parts: never) => Effect.Effect<unknown, unknown, unknown>

type Cursor = { readonly after?: number }

export const makeChangeHandlers = (exposed: Exposed, gate: Gate): Readonly<Record<string, Handler>> => {
  const changes = makeChanges(exposed, gate.pages)
  const sanitize = makeSanitizer(exposed.errors)
  const sse = (events: Events, head: Commit | undefined, after: number | undefined, hasInput = false) =>
    changes(events, head, after, hasInput).pipe(
      Stream.catchCause((cause) => Stream.fromEffect(sanitize(cause))),
      Stream.map(toSse)
    )

  return {
    streamChanges: Effect.fnUntraced(function* ({ params, payload, query }: Parts<Cursor>) {
      const head = yield* Effect.catchTag(gate.lastCommit(params.id), "ThreadNotFoundError", () => Effect.undefined)
      return sse(yield* gate.stream(params.id, payload), head, query.after, "input" in payload)
    }),
    attachChanges: Effect.fnUntraced(function* ({ headers, params, query }: Parts<Cursor>) {
      const head = yield* gate.lastCommit(params.id)
      return sse(yield* gate.attach(params.id, head.checkpointId), head, headers["last-event-id"] ?? query.after)
    }),
    messages: ({ params, query }: Parts<{ readonly before?: string; readonly limit?: number }>) =>
      Effect.flatMap(gate.state(params.id), ({ state }) => gate.pages.messages(state, query))
  }
}
