/**
 * Takes one tool call to its result: checked, approved, paid for, confined and recorded.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import * as Budget from "../../control/Budget.ts"
import { isPausing, onceAtEnd, onceSaving, type Savings, wasPaused } from "../../graph/internal.ts"
import * as Task from "../../graph/Task.ts"
import type * as Messages from "../Messages.ts"
import { Call } from "../Call.ts"
import { annotationsOf } from "./annotations.ts"
import { type ApprovalRule, askForDecision, needsApproval, rejectionText, timeoutFor, verdictOf } from "./approval.ts"
import { failure, inSandbox, makeHandler, Recorded } from "./handler.ts"
import { UNKNOWN_OUTCOME } from "./rounds.ts"
import { IsSubagent } from "./subagentMark.ts"
import { throughChain, type ToolLink } from "./toolChain.ts"
import type { BoundTool } from "./toolkits.ts"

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

/** A client checks the arguments of its own tools. */
const TAKES_ANYTHING = Tool.make("client", { parameters: Schema.JsonObject })

const ClientResult = Schema.Struct({ isFailure: Schema.Boolean, result: Schema.Json })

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

/** What the calls of one reply share. */
export interface Round {
  readonly tools: ReadonlyMap<string, BoundTool>
  readonly rules: ReadonlyMap<string, ApprovalRule | undefined>
  readonly approvalMillis: number | undefined
  readonly links: ReadonlyArray<ToolLink>
  readonly state: Messages.WithHistory
  /** For the calls that can be repeated. */
  readonly savings: Savings
}

const rulesFor = ({ rules, state }: Round, tool: Tool.Any, call: Prompt.ToolCallPart) => ({
  rules: [tool.needsApproval, rules.get(call.name)],
  context: { toolCallId: call.id, messages: state.messages, state }
})

/** Arguments that a middleware changed are checked as the model's were, so that it cannot take a call past a rule. */
const refuseChanged = Effect.fnUntraced(function* (round: Round, tool: Tool.Any, call: Prompt.ToolCallPart) {
  const params = yield* argumentsOf(tool, call)
  if (Result.isFailure(params)) return failure(`A middleware changed the call. ${params.failure.result as string}`)
  const { context, rules } = rulesFor(round, tool, call)
  return (yield* verdictOf(rules, params.success, context))
    ? failure("The call was not run: a middleware changed its arguments to ones that need approval")
    : undefined
})

/**
 * A sub-agent's call can always go on, since its child run knows which of its own calls are in doubt, and it is paid
 * for only once.
 */
const runSubagent = Effect.fnUntraced(function* (
  work: (idempotencyKey: string) => AnyEffect<Recorded>,
  savings: Savings
) {
  const isNew = Option.isNone(yield* Task.recorded(CALL_KEY, Recorded))
  if (isNew && Option.isSome(yield* Effect.serviceOption(Budget.Budget)))
    yield* Budget.spend({ toolCalls: 1 }, Effect.void)
  return yield* onceSaving(CALL_KEY, Recorded, work, { repeatable: true }, savings)
})

/** Whoever settles an unknown outcome says what the model is told, and gains no right to write to the state. */
const recordedWithWritesIf = (hasRun: () => boolean): typeof Recorded =>
  Recorded.check(Schema.makeFilter(({ writes }) => writes === undefined || hasRun() || "Only a tool can give writes"))

/** Runs the call at most once. The budget is asked first, so that a call which it refuses has not started. */
const runOnce = Effect.fnUntraced(function* (
  round: Round,
  bound: BoundTool,
  call: Prompt.ToolCallPart,
  params: Schema.Json,
  approved: boolean
): Effect.fn.Return<Recorded, unknown, unknown> {
  const { links, state } = round
  const { tool } = bound
  const isSubagent = Context.get(tool.annotations, IsSubagent)
  const repeatable =
    isSubagent || Context.get(tool.annotations, Tool.Idempotent) || Context.get(tool.annotations, Tool.Readonly)
  const handler = makeHandler(bound, call, state)
  const request = { id: call.id, name: call.name, params, approved, state }
  const refuse = (changed: Schema.Json) => refuseChanged(round, tool, Object.assign({}, call, { params: changed }))
  const work = (idempotencyKey: string) =>
    Effect.provideService(
      Effect.suspend(() =>
        links.length === 0
          ? handler.run(params)
          : throughChain(links, request, handler, { isSubagent, refuse, repeatable })
      ),
      Call,
      { idempotencyKey }
    )

  const savings = repeatable ? round.savings : {}
  if (isSubagent) return yield* runSubagent(work, savings)
  const budget = yield* Effect.serviceOption(Budget.Budget)
  const known = yield* Task.recorded(CALL_KEY, Recorded)
  if (Option.isSome(known) && known.value === "unknown") {
    // Finding out what became of an earlier start costs nothing, so only a rerun needs the budget.
    const rerun = (key: string) => (Option.isNone(budget) ? work(key) : Budget.spend({ toolCalls: 1 }, work(key)))
    const schema = recordedWithWritesIf(() => handler.status !== "not-started")
    // A rerun that fails before its handler starts says nothing about the earlier start.
    return yield* onceSaving(
      CALL_KEY,
      schema,
      rerun,
      { repeatable, unknownWhen: () => handler.status !== "refused" },
      savings
    )
  }
  const options = { repeatable, unknownWhen: () => handler.status === "may-have-happened" }
  // A call that goes on after a pause was paid for when it started.
  if (Option.isNone(budget) || (Option.isSome(known) && (yield* wasPaused(CALL_KEY))))
    return yield* onceSaving(CALL_KEY, Recorded, work, options, savings)
  return yield* Effect.scopedWith((scope) =>
    Effect.flatMap(Scope.provide(Budget.reserve({ toolCalls: 1 }), scope), ({ settle, start }) =>
      onceSaving(
        CALL_KEY,
        Recorded,
        (key) =>
          Effect.andThen(start, work(key)).pipe(
            Effect.tap(() => settle()),
            Effect.onInterrupt(() => Effect.when(settle(), isPausing))
          ),
        options,
        savings
      )
    )
  )
})

export const noSuchTool = (name: string, tools: ReadonlyArray<string>): CallResult =>
  invalid(`There is no tool "${name}". The tools are: ${tools.join(", ") || "none"}`)

/** The result of a call that ended before this attempt of the node. */
export const recordedResult: AnyEffect<CallResult | undefined> = Effect.map(
  Task.recorded(CALL_KEY, Recorded),
  (known) => (Option.isSome(known) && typeof known.value === "object" ? known.value.result : undefined)
)

/** Pauses until the client sends the result. The sandbox's limit on a result's size holds for it too. */
const askClient = Effect.fnUntraced(function* (call: Prompt.ToolCallPart) {
  const params = yield* argumentsOf(TAKES_ANYTHING, call)
  if (Result.isFailure(params)) return params.failure
  const question = { _tag: "ClientCall", tool: call.name, callId: call.id, params: call.params as Schema.Json }
  const outcome = yield* Task.ask(question, ClientResult, { key: "client" })
  return yield* onceAtEnd(CALL_KEY, Recorded, () => inSandbox(call.name, Effect.succeed(outcome)))
})

/** Gives a call its result, from its handler or from whatever kept it from running. */
export const resolveCall = Effect.fnUntraced(function* (
  round: Round,
  call: Prompt.ToolCallPart
): Effect.fn.Return<CallResult, unknown, unknown> {
  const { name } = call
  const { tools } = round
  // The grant comes first: a tool that is not granted is not looked up, shown to a reviewer or paid for.
  const denied = yield* inSandbox(name, Effect.undefined)
  const bound = tools.get(name)
  if (denied) return bound ? denied : { ...denied, invalid: true }
  if (annotationsOf(call).forClient) return yield* askClient(call)
  if (bound === undefined) return noSuchTool(name, [...tools.keys()])
  const { tool } = bound
  if (tool.execution === "client") return failure(`The tool "${name}" was not run: only a client can run it`)
  const params = yield* argumentsOf(tool, call)
  if (Result.isFailure(params)) return params.failure

  const { context, rules } = rulesFor(round, tool, call)
  const millis = yield* timeoutFor(rules, round.approvalMillis)
  if (!(yield* needsApproval(rules, params.success, context))) {
    return yield* runOnce(round, bound, call, call.params as Schema.Json, false)
  }
  const asking = askForDecision(call, parametersOf(tool))
  const answer = yield* millis === undefined ? asking : Effect.map(Task.timeout(asking, millis), Option.getOrUndefined)
  if (answer === undefined) return failure("The call was not run: nobody approved it in time")
  if (answer.decision === "reject") return failure(rejectionText(answer.reason))
  if (answer.decision === "approve") return yield* runOnce(round, bound, call, call.params as Schema.Json, true)
  const edited = () => Schema.encodeEffect(parametersOf(tool))(answer.params)
  return yield* runOnce(round, bound, call, yield* onceAtEnd(EDIT_KEY, Schema.Json, edited), true)
})

/** Adds a reviewer's edit, which has a record of its own so that it is known however the call ends. */
export const withEdit = (outcome: CallResult): Effect.Effect<CallResult, never, Task.Task> =>
  Effect.map(Task.recorded(EDIT_KEY, Schema.Json), (edit) =>
    Option.isSome(edit) && typeof edit.value === "object" ? { ...outcome, params: edit.value.result } : outcome
  )

/** What is known of a call whose run was abandoned. */
export const abandonedResult = (call: Prompt.ToolCallPart): Effect.Effect<CallResult, never, Task.Task> =>
  Effect.map(Task.recorded(CALL_KEY, Recorded), (known) => {
    // A client may have run the call, and lost its result.
    if (Option.isNone(known) && annotationsOf(call).forClient) return failure(UNKNOWN_OUTCOME)
    if (Option.isNone(known)) return failure("The call was not run: it was declined when the conversation moved on")
    if (known.value === "unknown") return failure(UNKNOWN_OUTCOME)
    return known.value === "incomplete"
      ? failure("The call started, but failed or was left waiting, and gave no result")
      : known.value.result
  })
