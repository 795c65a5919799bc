/**
 * Orders and replies as JSON. The cluster stores both, so they carry the format's version.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { exact } from "../../control/internal.ts"
import { InvalidAnswerError, InvalidInputError, InvalidUpdateError } from "../../graph/GraphError.ts"
import {
  begin,
  checkLimits,
  checkpointOf,
  Checkpoints,
  checkUpdate,
  type Definition,
  type Erased,
  type Outcome,
  readAnnotation,
  runStateOf,
  type Values
} from "../../graph/internal.ts"
import {
  applyFrame,
  decodeRunState,
  encodeFrame,
  encodeUpdate,
  endingOf,
  ErrorData,
  FORMAT,
  FrameJson,
  LimitsData,
  type Order,
  parser,
  reading,
  restore,
  restoreError,
  type Spec,
  STATUSES,
  toJson,
  updateField,
  Values as JsonValues
} from "../../threads/internal.ts"

const v = Schema.Literal(FORMAT)

const OrderData = Schema.Struct({
  v,
  limits: LimitsData,
  /** The caller's signal had fired before it sent this. */
  aborted: Schema.optional(Schema.Boolean),
  order: Schema.TaggedUnion({
    Start: { input: JsonValues, abandon: Schema.optional(Schema.Boolean) },
    Answer: { answers: JsonValues },
    Update: { as: Schema.String, values: JsonValues },
    Continue: {},
    Recover: {}
  })
})

const printOrder = Schema.encodeSync(Schema.fromJsonString(OrderData))
const parseOrder = parser(OrderData)

const written = (definition: Definition, values: Values, node: string) =>
  Effect.try({ try: () => encodeUpdate(definition, values, [node]), catch: (error) => error })

/** Refuses here what a runner would refuse for its type, since that cannot be encoded. */
const dataOf = Effect.fnUntraced(function* (
  definition: Definition,
  order: Order
): Effect.fn.Return<typeof OrderData.Type.order, unknown> {
  switch (order._tag) {
    case "Start": {
      const [{ node, updates }] = (yield* begin(definition, order.input)).frame.tasks
      return { _tag: "Start", input: yield* written(definition, updates![0], node), abandon: order.abandon }
    }
    case "Update": {
      const update = checkUpdate(definition.channels, order.as, order.values)
      if (update instanceof InvalidUpdateError) return yield* update
      return { _tag: "Update", as: order.as, values: yield* written(definition, update, order.as) }
    }
    case "Answer": {
      const answers = yield* Effect.forEach(Object.entries(order.answers), ([id, answer]) =>
        Option.match(toJson(answer), {
          onNone: () => Effect.fail(new InvalidAnswerError({ id, message: `Give the answer to "${id}" as JSON` })),
          onSome: (json) => Effect.succeed([id, json] as const)
        })
      )
      return { _tag: "Answer", answers: Object.fromEntries(answers) }
    }
    default:
      return { _tag: order._tag }
  }
})

export const encodeOrder = Effect.fnUntraced(function* (
  { definition }: Spec,
  order: Order,
  aborted: boolean | undefined
): Effect.fn.Return<string, unknown> {
  const invalid = checkLimits(definition, order)
  if (invalid) return yield* invalid
  const { concurrency, maxSupersteps, recursionLimit } = order
  const budget = order.budget && Object.fromEntries(yield* exact(order.budget))
  const limits = { recursionLimit, maxSupersteps, concurrency, budget }
  return printOrder({ v: FORMAT, limits, aborted, order: yield* dataOf(definition, order) })
})

export const decodeOrder = Effect.fnUntraced(function* (
  { definition }: Spec,
  thread: string,
  text: string
): Effect.fn.Return<Order & { readonly aborted: boolean | undefined }, unknown> {
  const { aborted, limits, order } = yield* reading(thread, () => parseOrder(thread, "a turn's message", text))
  const decode = (values: Schema.JsonObject) =>
    Effect.forEach(Object.entries(values), ([field, json]) =>
      Effect.try({
        try: () => [field, updateField(definition, field).decode(json)] as const,
        catch: () => new InvalidInputError({ field, message: `The runner's graph cannot take this "${field}"` })
      })
    ).pipe(Effect.map(Object.fromEntries))
  const common = { ...limits, aborted }
  if (order._tag === "Start") return { ...common, ...order, input: yield* decode(order.input) }
  return order._tag === "Update"
    ? { ...common, ...order, values: yield* decode(order.values) }
    : { ...common, ...order }
})

const ReplyData = Schema.Struct({
  v,
  /** The turn's last checkpoint. Absent if the request was refused. */
  last: Schema.optional(Schema.Int),
  status: Schema.Literals(STATUSES),
  error: Schema.optional(ErrorData),
  /** The reply holds it because the store may have moved on to another turn by the time that the caller could look. */
  checkpoint: Schema.optional(
    Schema.Struct({ version: Schema.Int, runId: Schema.String, slots: JsonValues, frame: FrameJson })
  )
})

export type Reply = typeof ReplyData.Type

export const encodeReply = (spec: Spec, exit: Exit.Exit<Outcome, unknown>, last: number | undefined): string => {
  const at = Exit.isSuccess(exit) ? exit.value.checkpoint : readAnnotation(Checkpoints, exit.cause)[0]
  // A run can fail because its checkpoint cannot be encoded.
  const checkpoint = Option.liftThrowable(() => {
    const { frame, runId, slots } = runStateOf(at)
    return { version: spec.migrations.length, runId, slots, frame: encodeFrame(spec, frame) }
  })()
  const reply: Reply = {
    v: FORMAT,
    last,
    ...endingOf(spec.errors, exit),
    checkpoint: Option.getOrUndefined(checkpoint)
  }
  return JSON.stringify(reply)
}

const parseReply = parser(ReplyData)

export const decodeReply = (thread: string, text: string): Erased<Reply> =>
  reading(thread, () => parseReply(thread, "a turn's reply", text))

/** Ends as the turn did. */
export const endAs = (spec: Spec, thread: string, reply: Reply, fromStore: Erased<Outcome>): Erased<Outcome> => {
  const { checkpoint, error } = reply
  if (checkpoint === undefined) return error === undefined ? fromStore : restoreError(spec.errors, error)
  return Effect.flatMap(
    reading(thread, () => decodeRunState(thread, spec, { ...checkpoint, frame: applyFrame(checkpoint.frame) })),
    (runState) => restore(spec.definition, spec.errors, reply, checkpointOf(spec.definition, runState))
  )
}
