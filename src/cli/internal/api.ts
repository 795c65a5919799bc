/**
 * What the page asks its server. A released route keeps working, even once the page no longer uses it.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import { schemaBodyJson, schemaSearchParams } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Schema from "effect/Schema"
import { jsonSchemaFor } from "../../graph/internal.ts"
import { checkBody, MAX_BODY_BYTES, MAX_BODY_DEPTH } from "../../http/internal.ts"
import { originOf, overview } from "../../sql/internal.ts"
import { checkMetadata, STATUSES } from "../../threads/internal.ts"
import { act, ActionRequest } from "./act.ts"
import { ConfirmationError, failureOf } from "./errors.ts"
import { draw } from "./layout.ts"
import type { Operator } from "./operator.ts"
import { rowsBetween } from "./rows.ts"
import { sketch } from "./sketch.ts"
import type { Followed, Graph, SignalView } from "./views.ts"
import type * as Thread from "../../threads/Thread.ts"
import { waiting } from "./waiting.ts"
import * as browse from "./browse.ts"
import * as moment from "./moment.ts"

const json = (value: unknown, status = 200) =>
  HttpServerResponse.text(JSON.stringify(value), { status, contentType: "application/json" })

const { optional, String: Text } = Schema
const Count = Schema.FiniteFromString.check(Schema.isInt(), Schema.isBetween({ minimum: 0, maximum: 2 ** 31 - 2 }))
const key = { graph: Text, id: Text }

const STATUS: Readonly<Record<string, number>> = {
  ThreadNotFoundError: 404,
  ThreadConflictError: 409,
  BodyTooLargeError: 413,
  StoreError: 500
}

/** The reader is the person who started the command, so a failure is told in full. */
const respond = <R>(result: Effect.Effect<unknown, unknown, R>) =>
  Effect.matchCause(result, {
    onSuccess: (value) => json(value ?? null),
    onFailure: (cause) => {
      const failure = failureOf(Cause.squash(cause))
      const status = Cause.hasDies(cause) ? 500 : (STATUS[failure.error] ?? 400)
      return json(failure, status)
    }
  })

const get = <A, R>(
  name: string,
  query: Schema.Codec<A, Readonly<Record<string, string | undefined>>>,
  handle: (query: A) => Effect.Effect<unknown, unknown, R>
) => HttpRouter.route("GET", `/api/${name}`, respond(Effect.flatMap(schemaSearchParams(query), handle)))

const post = <A>(name: string, body: Schema.Codec<A, unknown>, handle: (body: A) => Effect.Effect<unknown, unknown>) =>
  HttpRouter.route(
    "POST",
    `/api/${name}`,
    checkBody(MAX_BODY_BYTES, MAX_BODY_DEPTH).pipe(
      Effect.andThen(schemaBodyJson(body)),
      Effect.flatMap(handle),
      respond
    )
  )

const follow = Effect.fnUntraced(function* (query: {
  readonly graph: string
  readonly id: string
  readonly after: number
  readonly version: string
  readonly inner?: "true" | undefined
}) {
  // Read first, so that a write during the rest is seen next time.
  const version = yield* browse.versionOf(query)
  if (version === query.version) return undefined
  const origin = yield* originOf(query)
  if (query.inner === undefined) {
    const { standing, steps } = yield* browse.thread(query, query.after)
    return { version, origin, standing, steps } satisfies Followed
  }
  const { last, standing } = yield* browse.standingOf(query)
  return { version, origin, standing, steps: yield* rowsBetween(query, query.after, last) } satisfies Followed
})

/** It gives nothing once the action is stored, or else what the person must confirm first. */
const acting = (operator: Operator, request: ActionRequest) =>
  Effect.catchIf(
    act(operator, request),
    (error) => error instanceof ConfirmationError,
    ({ confirm, message }) => Effect.succeed({ confirm, message })
  )

export const routes = (operator: Operator) => {
  /** The first release's actions, which do not name what they were meant for. */
  const direct = <A extends { readonly graph: string }>(
    name: string,
    body: Schema.Codec<A, unknown>,
    handle: (threads: Thread.Service, body: A) => Effect.Effect<unknown, unknown>
  ) =>
    post(name, body, (given) =>
      Effect.flatMap(operator.threads(given.graph, false), (threads) => handle(threads, given))
    )

  const at = Schema.Struct({ ...key, checkpointId: Count })
  return HttpRouter.addAll([
    get("graphs", Schema.Struct({}), () =>
      Effect.map(browse.graphs, (names) => names.map((name): Graph => ({ name, runnable: operator.has(name) })))
    ),
    get("drawing", Schema.Struct({ graph: Text, shape: optional(Text) }), ({ graph, shape = "" }) =>
      Effect.map(browse.describe(graph), ({ earlier = {}, ...latest }) =>
        draw(Object.hasOwn(earlier, shape) ? earlier[shape] : latest)
      )
    ),
    get("sketch", Schema.Struct({ ...key, path: Schema.fromJsonString(Schema.Array(Text)) }), (query) =>
      Effect.map(rowsBetween(query, 0, undefined), (rows) => draw(sketch(rows, query.path)))
    ),
    get(
      "threads",
      Schema.Struct({
        graph: optional(Text),
        status: optional(Schema.Literals(STATUSES)),
        search: Text,
        where: optional(Schema.fromJsonString(Schema.Record(Text, Text))),
        offset: Count,
        limit: Count
      }),
      (filter) => Effect.andThen(checkMetadata("where", filter.where), overview(filter))
    ),
    get(
      "thread",
      Schema.Struct({ ...key, after: Count, version: Text, inner: optional(Schema.Literal("true")) }),
      follow
    ),
    get("changes", Schema.Struct({ ...at.fields, since: optional(Count) }), (query) =>
      moment.changesAt(query, query.checkpointId, query.since)
    ),
    get("state", at, (query) => moment.stateAt(query, query.checkpointId)),
    get("incident", at, (query) => moment.incidentAt(query, query.checkpointId)),
    get("tasks", Schema.Struct({ ...key, checkpointId: optional(Count), offset: Count }), (query) =>
      moment.tasksAt(query, query.checkpointId, query.offset)
    ),
    get("inbox", Schema.Struct(key), browse.inbox),
    get("waiting", Schema.Struct({ graph: optional(Text), after: optional(Text) }), waiting),
    get("signals", Schema.Struct({}), () =>
      Effect.sync(() =>
        operator.signals.map(({ name, schema }): SignalView => ({ name, schema: jsonSchemaFor(schema) }))
      )
    ),
    post("act", ActionRequest, (request) => acting(operator, request)),
    direct(
      "turn",
      Schema.Struct({ ...key, answers: optional(Schema.Record(Text, Schema.Json)), recursionLimit: Schema.Int }),
      (threads, { answers, id, recursionLimit }) => Effect.asVoid(threads.submit(id, { answers, recursionLimit }))
    ),
    direct("fork", Schema.Struct({ ...key, checkpointId: Schema.Int }), (threads, { checkpointId, id }) =>
      Effect.asVoid(threads.fork(id, checkpointId))
    ),
    direct("cancel", Schema.Struct(key), (threads, { id }) => Effect.asVoid(threads.cancel(id)))
  ])
}
