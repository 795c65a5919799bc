/**
 * The routes and their Schemas. A released route never changes its meaning.
 */
import * as AgUiSchema from "effect/ai/AgUiSchema"
import * as AgUiServer from "effect/ai/AgUiServer"
import * as HttpApi from "effect/http-api/HttpApi"
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { STATUSES } from "../../threads/internal.ts"
import { requestErrors, turnErrors, writeErrors } from "./errors.ts"
import type * as Thread from "../../threads/Thread.ts"
import * as Wire from "../Wire.ts"

type Codec<A> = Schema.Codec<A, unknown>

const { Int, optional, String: Text } = Schema
const Names = Schema.Array(Text)
export const Status = Schema.Literals(STATUSES)

export const Metadata = Schema.Record(Text, Text)

export const WhenBusy = Schema.Literals(["queue", "steer", "interrupt"])

/** An unknown key, such as a context or a limit, is refused and not dropped. */
export const exact = <
  E extends { annotate(key: typeof HttpApi.PayloadParseOptions, value: { onExcessProperty: "error" }): unknown }
>(
  endpoint: E
): E => endpoint.annotate(HttpApi.PayloadParseOptions, { onExcessProperty: "error" }) as E

export const attachments = optional(
  Schema.Array(Schema.Struct({ mediaType: Text, data: Text, fileName: optional(Text) }))
)

const summary = { id: Text, status: Status, updatedAt: Schema.Finite, metadata: optional(Metadata) }
const inTask = { path: Names, step: Int, node: Text, taskId: Text }

const Question = Schema.Struct({
  id: Text,
  kind: Schema.Literals(["ask", "unknown-outcome"]),
  path: Names,
  node: Text,
  question: Schema.Json,
  answerSchema: Schema.Json,
  expiresAt: optional(Schema.Finite)
}).annotate({ identifier: "Question" })

const Breakpoint = Schema.Struct({ when: Schema.Literals(["before", "after"]), path: Names, node: Text })

const Wait = Schema.Union([
  Schema.Struct({ kind: Schema.Literal("timer"), path: Names, node: Text, until: Schema.Finite }),
  Schema.Struct({ kind: Schema.Literal("signal"), path: Names, node: Text, name: Text })
])

export interface Schemas<Input, S, Output, Emitted, E> {
  readonly input: Codec<Input>
  /** The input of a queued message, of which any field may be hidden. */
  readonly queued: Codec<Partial<Input>>
  readonly showWaits: boolean
  readonly state: Codec<S>
  readonly output: Codec<Output>
  readonly emitted: Codec<Emitted>
  readonly errors: ReadonlyArray<Codec<E>>
}

const requestId = optional(Text)
const abandon = optional(Schema.Boolean)
const answers = Schema.Record(Text, Schema.Json)

export const requestOf = <Input>(input: Codec<Input>) =>
  Schema.Struct({
    input: Schema.optionalKey(input),
    attachments,
    abandon,
    answers: Schema.optionalKey(answers),
    requestId
  })

export const waitingOf = (showWaits: boolean) => ({
  next: Names,
  questions: Schema.Array(Question),
  breakpoints: Schema.Array(Breakpoint),
  // What a Schema does not name is not sent.
  ...((showWaits ? { waits: Schema.optionalKey(Schema.Array(Wait)) } : {}) as {})
})

export const liveEventsOf = <Emitted>(emitted: Codec<Emitted>) =>
  [
    Schema.TaggedStruct("NodeStart", { ...inTask, attempt: Int }),
    Schema.TaggedStruct("NodeEnd", { ...inTask, outcome: Schema.Literals(["done", "paused", "failed"]) }),
    Schema.TaggedStruct("Emitted", { ...inTask, value: emitted })
  ] as const

export const sseOf = <Event, E>(Event: Codec<Event>, error: ReadonlyArray<Codec<E>>) =>
  HttpApiSchema.StreamSse({
    events: Schema.Struct({
      id: optional(Text),
      event: Schema.Literal("message"),
      data: Schema.fromJsonString(Schema.toCodecJson(Event))
    }),
    error: Schema.Union(error),
    keepAlive: "15 seconds"
  })

/** An event as `sseOf` takes it. One with a checkpoint has that as its id, from which a client resumes. */
export const toSse = <Event extends { readonly _tag: string; readonly checkpointId?: number }>(data: Event) => ({
  id: data.checkpointId?.toString(),
  event: "message",
  data
})

const responsesOf = <S, Output, Emitted>({
  emitted,
  output,
  showWaits,
  state
}: Schemas<unknown, S, Output, Emitted, unknown>) => {
  const pending = { state, ...waitingOf(showWaits) }
  const step = {
    checkpointId: Int,
    parentId: optional(Int),
    source: Schema.Literals(["input", "step", "update", "fork", "migration"]),
    at: Schema.Finite,
    took: Schema.Finite,
    ran: Names,
    step: Int,
    state,
    next: Names,
    olderOmitted: Schema.optionalKey(Schema.Literal(true))
  }
  const outcomes = [
    Schema.TaggedStruct("Done", { output }),
    Schema.TaggedStruct("Paused", pending),
    Schema.TaggedStruct("Suspended", { state, next: Names })
  ] as const
  const Snapshot: Codec<Wire.Snapshot<S>> = Schema.Struct({
    ...summary,
    checkpointId: Int,
    step: Int,
    ...pending,
    stoppedBy: optional(Wire.TurnStoppedError)
  })
  const Step: Codec<Wire.Step<S>> = Schema.Struct(step)
  const Outcome: Codec<Wire.Outcome<S, Output>> = Schema.Union(outcomes)
  const Event: Codec<Wire.Event<S, Output, Emitted>> = Schema.Union([
    ...liveEventsOf(emitted),
    Schema.TaggedStruct("Committed", step),
    ...outcomes
  ])
  return { Snapshot, Step, Outcome, Event }
}

/** What the routes of one group share. */
export const partsOf = <Input, S, Output, Emitted, E>(schemas: Schemas<Input, S, Output, Emitted, E>) => {
  const { Event, ...responses } = responsesOf(schemas)
  const error: ReadonlyArray<Codec<E | (typeof turnErrors)[number]["Type"]>> = [...schemas.errors, ...turnErrors]
  const events = sseOf(Event, error)
  return { ...responses, error, events }
}

export const makeGroup = <Name extends string, Input, S, Output, Emitted, E>(
  name: Name,
  schemas: Schemas<Input, S, Output, Emitted, E>
) => {
  const { error, events, Outcome, Snapshot, Step } = partsOf(schemas)
  const Summary: Codec<Thread.Summary> = Schema.Struct(summary)
  const params = { id: Text }
  const { input } = schemas
  const Request = requestOf(input)
  const turn = { params, success: Outcome, error }

  const rest = HttpApiGroup.make(name).add(
    HttpApiEndpoint.get("list", "/threads", {
      query: {
        status: optional(Status),
        order: optional(Schema.Literals(["id", "updated"])),
        after: optional(Text),
        beforeId: optional(Text),
        beforeUpdatedAt: optional(Schema.Finite),
        limit: optional(Int)
      },
      success: Schema.Array(Summary),
      error: requestErrors
    }),
    HttpApiEndpoint.get("state", "/threads/:id", { params, success: Snapshot, error: requestErrors }),
    HttpApiEndpoint.get("history", "/threads/:id/history", {
      params,
      query: { before: optional(Int), limit: optional(Int), branches: optional(Schema.Boolean) },
      success: Schema.Array(Step),
      error: requestErrors
    }),
    HttpApiEndpoint.post("start", "/threads/:id/start", {
      ...turn,
      payload: Schema.Struct({ input, attachments, abandon, requestId })
    }),
    HttpApiEndpoint.post("answer", "/threads/:id/answer", { ...turn, payload: Schema.Struct({ answers, requestId }) }),
    HttpApiEndpoint.post("continue", "/threads/:id/continue", { ...turn, payload: Schema.Struct({ requestId }) }),
    HttpApiEndpoint.post("stream", "/threads/:id/stream", { params, payload: Request, success: events, error }),
    HttpApiEndpoint.post("submit", "/threads/:id/submit", {
      params,
      payload: Request,
      success: Schema.Struct({ after: Int }).pipe(HttpApiSchema.status(202)),
      error
    }),
    HttpApiEndpoint.get("attach", "/threads/:id/attach", {
      params,
      query: { after: optional(Int) },
      headers: { "last-event-id": optional(Int) },
      success: events,
      error: requestErrors
    }),
    HttpApiEndpoint.post("cancel", "/threads/:id/cancel", {
      params,
      payload: Schema.Record(Text, Schema.Never),
      success: Snapshot,
      error: writeErrors
    }),
    HttpApiEndpoint.post("fork", "/threads/:id/fork", {
      params,
      payload: Schema.Struct({ checkpointId: Int }),
      success: Snapshot,
      error: writeErrors
    })
  )
  // AgUiServer's own endpoint, with the errors that can come before its stream opens.
  const agUi = HttpApiEndpoint.post("agUi", "/ag-ui", {
    payload: AgUiSchema.RunAgentInput,
    success: [...AgUiServer.endpoint("agUi", "/ag-ui").success][0] as AgUiSuccess,
    error: writeErrors
  })
  // An unknown key, such as a limit or a private field, is refused and not dropped. AG-UI asks for the opposite.
  return rest.annotateEndpoints(HttpApi.PayloadParseOptions, { onExcessProperty: "error" }).add(agUi)
}

type AgUiSuccess = ReturnType<typeof AgUiServer.endpoint>["~Success"]
