/**
 * Takes one tool call to its result: checked, approved, paid for, confined and recorded.
 */
import * as AiError from "effect/ai/AiError"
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
import { askForDecision, needsApproval, type ApprovalRule } from "./approval.ts"
import { annotationsOf } from "./annotations.ts"
import { UNKNOWN_OUTCOME } from "./rounds.ts"
import { IsSubagent } from "./subagentMark.ts"
import { isLostAnswer, isMcpError, mayHaveHappened, mcpContent } from "./toolErrors.ts"
import type { BoundTool } from "./toolkits.ts"

const Recorded = Schema.Struct({
  isFailure: Schema.Boolean,
  result: Schema.Json,
  modelOutput: Schema.optionalKey(Schema.Array(Prompt.ToolModelOutputPart))
})

type Recorded = typeof Recorded.Type

/** How a call ended. */
export interface CallResult extends Recorded {
  /** The model's call was at fault. */
  readonly invalid?: true
  /** The arguments that it ran with, where a reviewer changed them. */
  readonly params?: Schema.Json
}

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

const CALL_KEY = "call"
const EDIT_KEY = "edit"

export const failure = (result: string): Recorded => ({ isFailure: true, result })

export const invalid = (problem: string): CallResult => ({ ...failure(problem), invalid: true })

const codecs = new WeakMap<Tool.Any, Schema.Codec<unknown, Schema.Json>>()

const parametersOf = (tool: Tool.Any): Schema.Codec<unknown, Schema.Json> => {
  if (!codecs.has(tool)) codecs.set(tool, Schema.toCodecJson(tool.parametersSchema as Schema.Codec<unknown, unknown>))
  return codecs.get(tool)!
}

/** The call's decoded arguments, or what to tell the model. */
export const argumentsOf = (
  tool: Tool.Any,
  call: Prompt.ToolCallPart
): Effect.Effect<Result.Result<unknown, CallResult>> => {
  const { unparsable } = annotationsOf(call)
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

const isSandboxError = (error: unknown): error is Sandbox.CallError =>
  error instanceof Sandbox.PermissionDeniedError ||
  error instanceof Sandbox.ToolTimeoutError ||
  error instanceof Sandbox.ResultTooLargeError

const encodeRecorded = Schema.encodeSync(Schema.toCodecJson(Recorded))

/** Goes through the sandbox, where there is one. The model is told of a refusal, so that it can try another way. */
const inSandbox = <A extends Recorded | undefined>(name: string, work: AnyEffect<A>): AnyEffect<A | Recorded> =>
  Effect.flatMap(Effect.serviceOption(Sandbox.Sandbox), (sandbox) =>
    Option.isNone(sandbox)
      ? work
      : Sandbox.guard(name, work, (done) => (done?.modelOutput ? encodeRecorded(done) : (done?.result ?? null))).pipe(
          Effect.catchIf(isSandboxError, (refusal) => Effect.succeed(failure(refusal.message)))
        )
  )

/**
 * The result that the model is told in place of a failure's bare JSON, if there is a better one. A provider's message
 * for a tool result has no error flag, so the text says what happened.
 */
const explainFailure = (error: unknown, result: Schema.Json): Recorded => {
  const explained = (text: string, ...more: Array<Prompt.ToolModelOutputPart>): Recorded => ({
    isFailure: true,
    result,
    modelOutput: [Prompt.textPart({ text }), ...more]
  })
  if (isMcpError(error) && error.reason._tag === "ToolError")
    return explained("The tool reported an error:", ...mcpContent(error.reason.result))
  if (!isLostAnswer(error)) return { isFailure: true, result }
  const cause = isMcpError(error) || AiError.isAiError(error) ? error.message : JSON.stringify(result)
  return explained(`The outcome of this call is unknown, and it may have taken effect: ${cause}`)
}

/** In its text mode, Effect's MCP client fails a call that succeeded if the result holds an image or another file. */
const mcpSuccessIn = (error: unknown): Recorded | undefined => {
  if (!isMcpError(error) || error.reason._tag !== "UnsupportedError" || !error.reason.result) return undefined
  const modelOutput = mcpContent(error.reason.result)
  return { isFailure: false, result: Prompt.toolModelOutputToText(modelOutput), modelOutput }
}

const runHandler = ({ handlers }: BoundTool, call: Prompt.ToolCallPart, params: Schema.Json): AnyEffect<Recorded> =>
  handlers.pipe(
    Effect.flatMap((toolkit) => toolkit.handle(call.name, params, call.id)),
    Effect.flatMap(Stream.runLast),
    Effect.map((last): Recorded => {
      const { encodedResult, isFailure, modelOutput, result } = Option.getOrThrow(last)
      if (isFailure) return mcpSuccessIn(result) ?? explainFailure(result, encodedResult as Schema.Json)
      return { isFailure, result: encodedResult as Schema.Json, ...(modelOutput && { modelOutput }) }
    }),
    Effect.catchIf(
      (error) => mcpSuccessIn(error) !== undefined,
      (error) => Effect.succeed(mcpSuccessIn(error)!)
    ),
    Effect.mapError(budgetError)
  )

/**
 * A sub-agent's call can always go on, since its child run knows which of its own calls are in doubt, and it is paid
 * for only once. The sandbox's timeout is for each tool that the sub-agent calls, so here it only checks the result.
 */
const runSubagent = Effect.fnUntraced(function* (name: string, handler: AnyEffect<Recorded>) {
  const isNew = Option.isNone(yield* Task.recorded(CALL_KEY, Recorded))
  if (isNew && Option.isSome(yield* Effect.serviceOption(Budget.Budget)))
    yield* Budget.spend({ toolCalls: 1 }, Effect.void)
  const checked = Effect.flatMap(handler, (done) => inSandbox(name, Effect.succeed(done)))
  return yield* Task.once(CALL_KEY, Recorded, () => checked, { repeatable: true })
})

/** Runs the handler at most once. The budget is asked first, so that a call which it refuses has not started. */
const runOnce = (bound: BoundTool, call: Prompt.ToolCallPart, params: Schema.Json): AnyEffect<Recorded> => {
  const { annotations } = bound.tool
  if (Context.get(annotations, IsSubagent)) return runSubagent(call.name, runHandler(bound, call, params))
  const repeatable = Context.get(annotations, Tool.Idempotent) || Context.get(annotations, Tool.Readonly)
  const options = { repeatable, unknownWhen: (error: unknown) => mayHaveHappened(bound.tool, error) }
  const work = (idempotencyKey: string) =>
    Effect.provideService(inSandbox(call.name, runHandler(bound, call, params)), Call, { idempotencyKey })
  return Effect.flatMap(Effect.serviceOption(Budget.Budget), (budget) => {
    if (Option.isNone(budget)) return Task.once(CALL_KEY, Recorded, work, options)
    return Effect.flatMap(Task.recorded(CALL_KEY, Recorded), (known) => {
      // Finding out what became of an earlier start costs nothing, so only a rerun needs the budget.
      if (Option.isSome(known) && known.value === "unknown")
        return Task.once(CALL_KEY, Recorded, (key) => Budget.spend({ toolCalls: 1 }, work(key)), options)
      return Effect.scopedWith((scope) =>
        Effect.flatMap(Scope.provide(Budget.reserve({ toolCalls: 1 }), scope), ({ settle, start }) =>
          Task.once(CALL_KEY, Recorded, (key) => Effect.tap(Effect.andThen(start, work(key)), () => settle()), options)
        )
      )
    })
  })
}

/** The result of a call that ended before this attempt of the node. */
export const recordedResult: AnyEffect<CallResult | undefined> = Effect.map(
  Task.recorded(CALL_KEY, Recorded),
  (known) => (Option.isSome(known) && typeof known.value === "object" ? known.value.result : undefined)
)

/** Gives a call its result, from its handler or from whatever kept it from running. */
export const resolveCall = Effect.fnUntraced(function* (
  tools: ReadonlyMap<string, BoundTool>,
  rules: ReadonlyMap<string, ApprovalRule | undefined>,
  call: Prompt.ToolCallPart,
  messages: ReadonlyArray<Prompt.Message>
): Effect.fn.Return<CallResult, unknown, unknown> {
  const { name } = call
  // The grant comes first: a tool that is not granted is not looked up, shown to a reviewer or paid for.
  const denied = yield* inSandbox(name, Effect.undefined)
  const bound = tools.get(name)
  if (denied) return bound ? denied : { ...denied, invalid: true }
  if (bound === undefined)
    return invalid(`There is no tool "${name}". The tools are: ${[...tools.keys()].join(", ") || "none"}`)
  const { tool } = bound
  if (tool.execution === "client") return failure(`The tool "${name}" was not run: only a client can run it`)
  const params = yield* argumentsOf(tool, call)
  if (Result.isFailure(params)) return params.failure

  const context = { toolCallId: call.id, messages }
  if (!(yield* needsApproval([tool.needsApproval, rules.get(name)], params.success, context))) {
    return yield* runOnce(bound, call, call.params as Schema.Json)
  }
  const answer = yield* askForDecision(call, parametersOf(tool))
  if (answer.decision === "reject")
    return failure(`The call was not run: a reviewer rejected it${answer.reason ? `. Reason: ${answer.reason}` : ""}`)
  if (answer.decision === "approve") return yield* runOnce(bound, call, call.params as Schema.Json)
  const edited = () => Schema.encodeEffect(parametersOf(tool))(answer.params)
  return yield* runOnce(bound, call, yield* Task.once(EDIT_KEY, Schema.Json, edited, { repeatable: true }))
})

/** Adds a reviewer's edit, which has a record of its own so that it is known however the call ends. */
export const withEdit = (outcome: CallResult): Effect.Effect<CallResult, never, Task.Task> =>
  Effect.map(Task.recorded(EDIT_KEY, Schema.Json), (edit) =>
    Option.isSome(edit) && typeof edit.value === "object" ? { ...outcome, params: edit.value.result } : outcome
  )

/** What is known of a call whose run was abandoned. */
export const abandonedResult: Effect.Effect<CallResult, never, Task.Task> = Effect.map(
  Task.recorded(CALL_KEY, Recorded),
  (known) => {
    if (Option.isNone(known)) return failure("The call was not run: it was declined when the conversation moved on")
    if (known.value === "unknown") return failure(UNKNOWN_OUTCOME)
    return known.value === "incomplete"
      ? failure("The call started, but failed or was left waiting, and gave no result")
      : known.value.result
  }
)
