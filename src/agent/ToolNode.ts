/**
 * The node that runs the model's tool calls, and the router that leads to it.
 */
import type * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { Concurrency } from "effect/Types"
import * as Sandbox from "../control/Sandbox.ts"
import * as Task from "../graph/Task.ts"
import type * as Messages from "./Messages.ts"

/** The options of `make`. */
export interface Options<Tools extends Record<string, Tool.Any>> {
  readonly toolkit: Toolkit.Toolkit<Tools>
  /** The most calls of one reply that run at once. All of them by default. */
  readonly concurrency?: Concurrency | undefined
}

/** How a call ended, as the model is told. Give one as the `result` of a call whose outcome is unknown. */
export interface Outcome {
  readonly isFailure: boolean
  /** The handler's success or failure, encoded as JSON. */
  readonly result: Schema.Json
}

/** What the node fails with: the failures of tools whose `failureMode` is `"error"`, and results off their Schema. */
export type Error<Tools extends Record<string, Tool.Any>> = AiError.AiError | Tool.HandlerError<Tools[keyof Tools]>

/** What the node needs. With any tool it can pause, since an interrupted call has an unknown outcome. */
export type Services<Tools extends Record<string, Tool.Any>> =
  | Tool.HandlersFor<Tools>
  | Tool.HandlerServices<Tools[keyof Tools]>
  | Task.Task
  | ([keyof Tools] extends [never] ? never : Task.Pause<Task.Resolution<Outcome>>)

const Recorded = Schema.Struct({
  isFailure: Schema.Boolean,
  result: Schema.Json,
  modelOutput: Schema.optionalKey(Schema.Array(Prompt.ToolModelOutputPart))
})

type Recorded = typeof Recorded.Type
type Handlers = Toolkit.WithHandler<Record<string, Tool.Any>>
type Step<A> = Effect.Effect<A, unknown, unknown>

const failure = (result: string): Effect.Effect<Recorded> => Effect.succeed({ isFailure: true, result })

const pendingCalls = (messages: Messages.History): ReadonlyArray<Prompt.ToolCallPart> => {
  const last = messages.at(-1)
  if (last?.role !== "assistant") return []
  return last.content.filter((part): part is Prompt.ToolCallPart => part.type === "tool-call" && !part.providerExecuted)
}

/** The one place where a handler runs. `handle` itself fails only before that, on arguments that do not fit. */
const execute = (handlers: Handlers, call: Prompt.ToolCallPart): Step<Recorded> =>
  Effect.matchEffect(handlers.handle(call.name, call.params as Schema.Json, call.id), {
    onFailure: (error) => failure(error.reason.message),
    onSuccess: (results) =>
      Effect.map(Stream.runLast(results), (last) => {
        const { encodedResult, isFailure, modelOutput } = Option.getOrThrow(last)
        return { isFailure, result: encodedResult as Schema.Json, ...(modelOutput && { modelOutput }) }
      })
  })

/** Says why a call may not run, if it needs approval. `handle` does not look at `needsApproval`. */
const withheld = (tool: Tool.Any, call: Prompt.ToolCallPart, messages: Messages.History): Step<string | undefined> => {
  const rule = tool.needsApproval
  const verdict = (needed: boolean | undefined) =>
    needed ? `The tool "${call.name}" was not run: the call needs approval, and none was given` : undefined
  if (typeof rule !== "function") return Effect.succeed(verdict(rule))
  return Effect.matchEffect(Schema.decodeUnknownEffect(Schema.toCodecJson(tool.parametersSchema))(call.params), {
    onFailure: (error) => Effect.succeed(`Invalid parameters for tool "${call.name}": ${error.message}`),
    onSuccess: (params) => {
      const needed = rule(params, { toolCallId: call.id, messages })
      return Effect.map(Effect.isEffect(needed) ? needed : Effect.succeed(needed), verdict)
    }
  })
}

const isRefusal = (error: unknown): error is Sandbox.CallError =>
  error instanceof Sandbox.PermissionDeniedError ||
  error instanceof Sandbox.ToolTimeoutError ||
  error instanceof Sandbox.ResultTooLargeError

const encodeRecorded = Schema.encodeSync(Schema.toCodecJson(Recorded))

/** Goes through the sandbox, where there is one. The model is told of a refusal, so that it can try another way. */
const confined = (name: string, work: Step<Recorded>): Step<Recorded> =>
  Effect.flatMap(Effect.serviceOption(Sandbox.Sandbox), (sandbox) =>
    Option.isNone(sandbox)
      ? work
      : Sandbox.guard(name, work, (done) => (done.modelOutput ? encodeRecorded(done) : done.result)).pipe(
          Effect.catchIf(isRefusal, (refusal) => failure(refusal.message))
        )
  )

const settle = (handlers: Handlers, call: Prompt.ToolCallPart, messages: Messages.History): Step<Recorded> => {
  const { tools } = handlers
  if (!Object.hasOwn(tools, call.name)) {
    const known = Object.keys(tools).join(", ") || "none"
    return confined(call.name, failure(`There is no tool "${call.name}". The tools are: ${known}`))
  }
  const tool = tools[call.name]
  if (tool.execution === "client") return failure(`The tool "${call.name}" was not run: only a client can run it`)
  const repeatable = Context.get(tool.annotations, Tool.Idempotent) || Context.get(tool.annotations, Tool.Readonly)
  const run = () =>
    Effect.flatMapEager(withheld(tool, call, messages), (why) => (why ? failure(why) : execute(handlers, call)))
  const attempt = () => confined(call.name, Effect.suspend(run))
  return Task.once(`${call.name}:${call.id}`, Recorded, attempt, { repeatable })
}

/**
 * Makes a node that runs the calls of the last message in parallel, and appends one message with their results in call
 * order. A finished call is not repeated when the run goes on. An interrupted one pauses the continued run as an
 * unknown outcome, unless its tool is annotated `Tool.Idempotent` or `Tool.Readonly`.
 */
export const make = <Tools extends Record<string, Tool.Any>>(
  options: Options<Tools>
): ((state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, Error<Tools>, Services<Tools>>) =>
  Effect.fnUntraced(function* ({ messages }: Messages.WithHistory) {
    const calls = pendingCalls(messages)
    if (calls.length === 0) return { messages: [] }
    const handlers = (yield* options.toolkit) as unknown as Handlers
    // Keyed by position, because models repeat call ids.
    const outcomes = yield* Task.all(
      Object.fromEntries(calls.map((call, index) => [`call${index}`, settle(handlers, call, messages)])),
      { concurrency: options.concurrency }
    )
    const content = calls.map(({ id, name }, index) =>
      Prompt.makePart("tool-result", { id, name, providerExecuted: false, ...outcomes[`call${index}`] })
    )
    return { messages: [Prompt.makeMessage("tool", { content })] }
  }) as (state: Messages.WithHistory) => Effect.Effect<never>

/** The router after a model node: `"tools"` if the last message calls a tool, else `"end"`. */
export const route = (state: Messages.WithHistory): "tools" | "end" =>
  pendingCalls(state.messages).length > 0 ? "tools" : "end"
