/**
 * Runs a tool's handler, in the sandbox and with the state, and turns its ending into what is recorded.
 */
import * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Sandbox from "../../control/Sandbox.ts"
import { InvalidUpdateError } from "../../graph/GraphError.ts"
import { encodeWrite } from "../../graph/internal.ts"
import { budgetError } from "../Metering.ts"
import { CurrentState } from "../ToolState.ts"
import { IsSubagent } from "./subagentMark.ts"
import { isLostAnswer, isMcpError, mayHaveHappened, mcpContent } from "./toolErrors.ts"
import type { BoundTool } from "./toolkits.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

export const Recorded = Schema.Struct({
  isFailure: Schema.Boolean,
  result: Schema.Json,
  modelOutput: Schema.optionalKey(Schema.Array(Prompt.ToolModelOutputPart)),
  /** What the call wrote to the state, in order, encoded by the fields' Schemas. */
  writes: Schema.optionalKey(Schema.Array(Schema.Record(Schema.String, Schema.Json)))
})

export type Recorded = typeof Recorded.Type

export const failure = (result: string): Recorded => ({ isFailure: true, result })

const isSandboxError = (error: unknown): error is Sandbox.CallError =>
  error instanceof Sandbox.PermissionDeniedError ||
  error instanceof Sandbox.ToolTimeoutError ||
  error instanceof Sandbox.ResultTooLargeError

const encodeRecorded = Schema.encodeSync(Schema.toCodecJson(Recorded))

/** Goes through the sandbox, where there is one. The model is told of a refusal, so that it can try another way. */
export const inSandbox = <A extends Recorded | undefined>(name: string, work: AnyEffect<A>): AnyEffect<A | Recorded> =>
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

/** `onRefusal` hears of a failure that the tool declares, whether it is returned or raised. */
const runHandler = (
  { handlers, tool }: BoundTool,
  call: Prompt.ToolCallPart,
  params: Schema.Json,
  onRefusal: () => void
): AnyEffect<Recorded> =>
  handlers.pipe(
    Effect.flatMap((toolkit) => toolkit.handle(call.name, params, call.id)),
    Effect.flatMap(Stream.runLast),
    Effect.map((last): Recorded => {
      const { encodedResult, isFailure, modelOutput, result } = Option.getOrThrow(last)
      if (isFailure && !mayHaveHappened(tool, result)) onRefusal()
      if (isFailure) return mcpSuccessIn(result) ?? explainFailure(result, encodedResult as Schema.Json)
      return { isFailure, result: encodedResult as Schema.Json, ...(modelOutput && { modelOutput }) }
    }),
    Effect.catch((raised) => {
      const success = mcpSuccessIn(raised)
      if (success) return Effect.succeed(success)
      const error = budgetError(raised)
      if (!mayHaveHappened(tool, error)) onRefusal()
      return Effect.fail(error)
    })
  )

const withWrites = (outcome: Recorded, writes: ReadonlyArray<object>): AnyEffect<Recorded> => {
  if (outcome.isFailure || writes.length === 0) return Effect.succeed(outcome)
  if (writes.some((write) => Object.hasOwn(write, "messages"))) {
    const message = `A tool wrote "messages", which only the tool node may write`
    return Effect.fail(new InvalidUpdateError({ nodes: [], field: "messages", message }))
  }
  return Effect.map(Effect.forEach(writes, encodeWrite), (encoded) => ({ ...outcome, writes: encoded }))
}

/** One call's handler, which a middleware may start more than once. */
export interface Handler {
  /** Of its latest start. `"refused"` is a failure that its tool declares. */
  status: "not-started" | "refused" | "may-have-happened"
  readonly run: (params: Schema.Json) => AnyEffect<Recorded>
}

export const makeHandler = (bound: BoundTool, call: Prompt.ToolCallPart, state: object): Handler => {
  const onRefusal = () => void (handler.status = "refused")
  const handler: Handler = {
    status: "not-started",
    run: (params) => {
      const writes: Array<object> = []
      const write = (update: object) => Effect.sync(() => void writes.push(update))
      handler.status = "may-have-happened"
      const work = runHandler(bound, call, params, onRefusal)
      // The sandbox's timeout is for each tool that a sub-agent calls, so here it only checks the result.
      const confined = Context.get(bound.tool.annotations, IsSubagent)
        ? Effect.flatMap(work, (done) => inSandbox(call.name, Effect.succeed(done)))
        : inSandbox(call.name, work)
      return confined.pipe(
        Effect.provideService(CurrentState, { value: state, write }),
        Effect.flatMap((outcome) => withWrites(outcome, writes))
      )
    }
  }
  return handler
}
