/**
 * Takes one tool call to its result: checked, approved, paid for, confined and recorded.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Budget from "../../control/Budget.ts"
import * as Sandbox from "../../control/Sandbox.ts"
import * as Task from "../../graph/Task.ts"
import { Call } from "../Call.ts"
import { budgetError } from "../Metering.ts"
import { decide, isNeeded, type Rule } from "./approval.ts"
import type { Entry } from "./toolkits.ts"
import { marksOf } from "./marks.ts"
import { UNKNOWN_OUTCOME } from "./rounds.ts"

const Recorded = Schema.Struct({
  isFailure: Schema.Boolean,
  result: Schema.Json,
  modelOutput: Schema.optionalKey(Schema.Array(Prompt.ToolModelOutputPart))
})

type Recorded = typeof Recorded.Type

export interface Settled extends Recorded {
  /** The model's call was at fault. */
  readonly invalid?: true
  /** The arguments that it ran with, where a reviewer changed them. */
  readonly params?: Schema.Json
}

type Step<A> = Effect.Effect<A, unknown, unknown>

const KEY = "call"
const EDIT = "edit"

export const failure = (result: string): Recorded => ({ isFailure: true, result })

export const invalid = (problem: string): Settled => ({ ...failure(problem), invalid: true })

const codecs = new WeakMap<Tool.Any, Schema.Codec<unknown, Schema.Json>>()

const parametersOf = (tool: Tool.Any): Schema.Codec<unknown, Schema.Json> => {
  if (!codecs.has(tool)) codecs.set(tool, Schema.toCodecJson(tool.parametersSchema as Schema.Codec<unknown, unknown>))
  return codecs.get(tool)!
}

/** The call's decoded arguments, or what to tell the model. */
export const argumentsOf = (
  tool: Tool.Any,
  call: Prompt.ToolCallPart
): Effect.Effect<Result.Result<unknown, Settled>> => {
  const { unparsable } = marksOf(call)
  if (unparsable !== undefined) {
    return Effect.succeed(
      Result.fail(invalid(`The arguments for tool "${call.name}" are not complete JSON: ${unparsable.slice(0, 200)}`))
    )
  }
  return Schema.decodeUnknownEffect(parametersOf(tool))(call.params).pipe(
    Effect.mapError((error) => invalid(`Invalid parameters for tool "${call.name}": ${error.message}`)),
    Effect.result
  )
}

const isRefusal = (error: unknown): error is Sandbox.CallError =>
  error instanceof Sandbox.PermissionDeniedError ||
  error instanceof Sandbox.ToolTimeoutError ||
  error instanceof Sandbox.ResultTooLargeError

const encodeRecorded = Schema.encodeSync(Schema.toCodecJson(Recorded))

/** Goes through the sandbox, where there is one. The model is told of a refusal, so that it can try another way. */
const confined = <A extends Recorded | undefined>(name: string, work: Step<A>): Step<A | Recorded> =>
  Effect.flatMap(Effect.serviceOption(Sandbox.Sandbox), (sandbox) =>
    Option.isNone(sandbox)
      ? work
      : Sandbox.guard(name, work, (done) => (done?.modelOutput ? encodeRecorded(done) : (done?.result ?? null))).pipe(
          Effect.catchIf(isRefusal, (refusal) => Effect.succeed(failure(refusal.message)))
        )
  )

const handle = ({ handlers }: Entry, call: Prompt.ToolCallPart, params: Schema.Json): Step<Recorded> =>
  handlers.pipe(
    Effect.flatMap((kit) => kit.handle(call.name, params, call.id)),
    Effect.flatMap(Stream.runLast),
    Effect.mapBoth({
      onFailure: budgetError,
      onSuccess: (last) => {
        const { encodedResult, isFailure, modelOutput } = Option.getOrThrow(last)
        return { isFailure, result: encodedResult as Schema.Json, ...(modelOutput && { modelOutput }) }
      }
    })
  )

/** Runs the handler at most once. The budget is asked first, so that a call which it refuses has not started. */
const perform = (entry: Entry, call: Prompt.ToolCallPart, params: Schema.Json): Step<Recorded> => {
  const { annotations } = entry.tool
  const repeatable = Context.get(annotations, Tool.Idempotent) || Context.get(annotations, Tool.Readonly)
  const work = (idempotencyKey: string) =>
    Effect.provideService(confined(call.name, handle(entry, call, params)), Call, { idempotencyKey })
  return Effect.flatMap(Effect.serviceOption(Budget.Budget), (budget) => {
    if (Option.isNone(budget)) return Task.once(KEY, Recorded, work, { repeatable })
    return Effect.scopedWith((scope) =>
      Effect.flatMap(Scope.provide(Budget.reserve({ toolCalls: 1 }), scope), ({ settle, start }) =>
        Task.once(KEY, Recorded, (key) => Effect.tap(Effect.andThen(start, work(key)), () => settle()), { repeatable })
      )
    )
  })
}

/** The result of a call that ended before this attempt of the node. */
export const earlier: Step<Settled | undefined> = Effect.map(Task.recorded(KEY, Recorded), (known) =>
  Option.isSome(known) && typeof known.value === "object" ? known.value.result : undefined
)

export const settle = Effect.fnUntraced(function* (
  entries: ReadonlyMap<string, Entry>,
  rules: ReadonlyMap<string, Rule | undefined>,
  call: Prompt.ToolCallPart,
  messages: ReadonlyArray<Prompt.Message>
): Effect.fn.Return<Settled, unknown, unknown> {
  const { name } = call
  // The grant comes first: a tool that is not granted is not looked up, shown to a reviewer or paid for.
  const denied = yield* confined(name, Effect.undefined)
  const entry = entries.get(name)
  if (denied) return entry ? denied : { ...denied, invalid: true }
  if (entry === undefined)
    return invalid(`There is no tool "${name}". The tools are: ${[...entries.keys()].join(", ") || "none"}`)
  const { tool } = entry
  if (tool.execution === "client") return failure(`The tool "${name}" was not run: only a client can run it`)
  const params = yield* argumentsOf(tool, call)
  if (Result.isFailure(params)) return params.failure

  if (!(yield* isNeeded([tool.needsApproval, rules.get(name)], params.success, { toolCallId: call.id, messages }))) {
    return yield* perform(entry, call, call.params as Schema.Json)
  }
  const answer = yield* decide(call, parametersOf(tool))
  if (answer.decision === "reject")
    return failure(`The call was not run: a reviewer rejected it${answer.reason ? `. Reason: ${answer.reason}` : ""}`)
  if (answer.decision === "approve") return yield* perform(entry, call, call.params as Schema.Json)
  const edited = () => Schema.encodeEffect(parametersOf(tool))(answer.params)
  return yield* perform(entry, call, yield* Task.once(EDIT, Schema.Json, edited, { repeatable: true }))
})

/** Adds a reviewer's edit, which has a record of its own so that it is known however the call ends. */
export const asEdited = (outcome: Settled): Effect.Effect<Settled, never, Task.Task> =>
  Effect.map(Task.recorded(EDIT, Schema.Json), (edit) =>
    Option.isSome(edit) && typeof edit.value === "object" ? { ...outcome, params: edit.value.result } : outcome
  )

/** What is known of a call whose run was abandoned. */
export const close: Effect.Effect<Settled, never, Task.Task> = Effect.map(Task.recorded(KEY, Recorded), (known) => {
  if (Option.isNone(known)) return failure("The call was not run: it was declined when the conversation moved on")
  if (known.value === "unknown") return failure(UNKNOWN_OUTCOME)
  return known.value === "incomplete"
    ? failure("The call started, but failed or was left waiting, and gave no result")
    : known.value.result
})
