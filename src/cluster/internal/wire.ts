/**
 * Requests and replies as JSON. The cluster stores both, so they carry the format's version.
 */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { exact } from "../../control/internal.ts"
import { START } from "../../graph/Endpoints.ts"
import { InvalidAnswerError, InvalidInputError, InvalidUpdateError } from "../../graph/GraphError.ts"
import {
  checkLimits,
  checkpointOf,
  checkUpdate,
  decodeUntyped,
  type Definition,
  encodeUntyped,
  type Erased,
  type Outcome,
  runStateOf,
  type Values
} from "../../graph/internal.ts"
import {
  applyFrame,
  checkpointIn,
  decodeRunState,
  encodeFrame,
  encodeUpdate,
  endingOf,
  ErrorData,
  WholeRun,
  Json,
  LimitsData,
  type TurnRequest,
  parser,
  printer,
  printFrame,
  seal,
  reading,
  restore,
  restoreError,
  type Spec,
  STATUSES,
  updateField,
  Values as JsonValues
} from "../../threads/internal.ts"

const Metadata = Schema.optional(Schema.Record(Schema.String, Schema.String))

const RequestData = Schema.Struct({
  limits: LimitsData,
  /** The caller's signal had fired before it sent this. */
  aborted: Schema.optional(Schema.Boolean),
  repeatOnly: Schema.optional(Schema.Boolean),
  ifAt: Schema.optional(Schema.String),
  context: Schema.optional(Json),
  ifMetadata: Metadata,
  order: Schema.TaggedUnion({
    Start: {
      input: JsonValues,
      abandon: Schema.optional(Schema.Boolean),
      metadata: Metadata,
      from: Schema.optional(Schema.Int)
    },
    Answer: { answers: JsonValues },
    Update: { as: Schema.String, values: JsonValues, keepPending: Schema.optional(Schema.Boolean) },
    Continue: {},
    Recover: {},
    Wake: {}
  })
})

const printRequest = printer(RequestData)
const parseRequest = parser(RequestData)

const written = (definition: Definition, values: Values, node: string) =>
  Effect.try({ try: () => encodeUpdate(definition, values, [node]), catch: (error) => error })

/** Refuses here what a runner would refuse for its type, since that cannot be encoded. */
const dataOf = Effect.fnUntraced(function* (
  definition: Definition,
  order: TurnRequest
): Effect.fn.Return<typeof RequestData.Type.order, unknown> {
  switch (order._tag) {
    case "Start": {
      const input = definition.decodeInput(order.input, { withoutDefaults: true })
      if (typeof input === "string") return yield* new InvalidInputError({ message: `Invalid input: ${input}` })
      const { abandon, from, metadata } = order
      return { _tag: "Start", input: yield* written(definition, input, START), abandon, metadata, from }
    }
    case "Update": {
      const update = checkUpdate(definition.channels, order.as, order.values)
      if (update instanceof InvalidUpdateError) return yield* update
      const { as, keepPending } = order
      return { _tag: "Update", as, keepPending, values: yield* written(definition, update, as) }
    }
    case "Answer": {
      const answers = yield* Effect.forEach(Object.entries(order.answers), ([id, answer]) =>
        // Only the node has the answer's Schema, so the runner gets the very value that was given here.
        Effect.try({
          try: () => [id, encodeUntyped(answer, "fields")] as const,
          catch: (error) =>
            new InvalidAnswerError({ id, message: `Give the answer to "${id}" as JSON: ${(error as Error).message}` })
        })
      )
      return { _tag: "Answer", answers: Object.fromEntries(answers) }
    }
    default:
      return { _tag: order._tag }
  }
})

export const encodeRequest = Effect.fnUntraced(function* (
  { definition }: Spec,
  order: TurnRequest,
  aborted: boolean | undefined
): Effect.fn.Return<string, unknown> {
  const invalid = checkLimits(definition, order)
  if (invalid) return yield* invalid
  const { concurrency, maxSupersteps, recursionLimit } = order
  const budget = order.budget && Object.fromEntries(yield* exact(order.budget))
  const limits = { recursionLimit, maxSupersteps, concurrency, budget }
  return printRequest({
    limits,
    aborted,
    repeatOnly: order.repeatOnly,
    ifAt: order.ifAt,
    context: order.context,
    ifMetadata: order.ifMetadata,
    order: yield* dataOf(definition, order)
  })
})

export const decodeRequest = Effect.fnUntraced(function* (
  { definition }: Spec,
  thread: string,
  text: string
): Effect.fn.Return<TurnRequest & { readonly aborted: boolean | undefined }, unknown> {
  const { aborted, context, ifAt, ifMetadata, limits, order, repeatOnly } = yield* reading(thread, () =>
    parseRequest(thread, "a turn's message", text)
  )
  const decode = (values: Schema.JsonObject) =>
    Effect.forEach(Object.entries(values), ([field, json]) =>
      Effect.try({
        try: () => [field, updateField(definition, field).decode(json)] as const,
        catch: () => new InvalidInputError({ field, message: `The runner's graph cannot take this "${field}"` })
      })
    ).pipe(Effect.map(Object.fromEntries))
  const common = { ...limits, aborted, repeatOnly, ifAt, context, ifMetadata }
  if (order._tag === "Start") return { ...common, ...order, input: yield* decode(order.input) }
  if (order._tag === "Answer")
    return { ...common, ...order, answers: yield* reading(thread, () => Record.map(order.answers, decodeUntyped)) }
  return order._tag === "Update"
    ? { ...common, ...order, values: yield* decode(order.values) }
    : { ...common, ...order }
})

const ReplyData = Schema.Struct({
  /** The turn's last checkpoint. Absent if the request was refused. */
  last: Schema.optional(Schema.Int),
  status: Schema.Literals(STATUSES),
  error: Schema.optional(ErrorData),
  /** The reply holds it because the store may have moved on to another turn by the time that the caller could look. */
  checkpoint: Schema.optional(WholeRun)
})

export type Reply = typeof ReplyData.Type

export const encodeReply = (spec: Spec, exit: Exit.Exit<Outcome, unknown>, last: number | undefined): string => {
  // A run can fail because its checkpoint cannot be encoded.
  const checkpoint = Option.liftThrowable(() => {
    const { frame, runId, slots } = runStateOf(checkpointIn(exit)!)
    return { version: spec.migrations.length, runId, slots, frame: printFrame(encodeFrame(spec, frame)) }
  })()
  const reply: Reply = {
    last,
    ...endingOf(spec.errors, exit),
    checkpoint: Option.getOrUndefined(checkpoint)
  }
  return seal(JSON.stringify(reply))
}

const parseReply = parser(ReplyData, { plain: true })

export const decodeReply = (thread: string, text: string): Erased<Reply> =>
  reading(thread, () => parseReply(thread, "a turn's reply", text))

/** Ends as the turn did. */
export const endAs = (spec: Spec, thread: string, reply: Reply, fromStore: Erased<Outcome>): Erased<Outcome> => {
  const { checkpoint, error } = reply
  if (checkpoint === undefined) return error === undefined ? fromStore : restoreError(spec.errors, error)
  return Effect.flatMap(
    reading(thread, () => decodeRunState(thread, spec, { ...checkpoint, frame: applyFrame(checkpoint.frame) })),
    (runState) => restore(spec, reply, checkpointOf(spec.definition, runState))
  )
}
