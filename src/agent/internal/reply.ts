/**
 * Gets one whole reply from the model, or fails: with a timeout and retries, streamed or not.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import type * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Budget from "../../control/Budget.ts"
import * as Task from "../../graph/Task.ts"
import { IncompleteReplyError, type ModelTimeoutError } from "../AgentError.ts"
import type { Event } from "../Events.ts"
import { budgetError, metered } from "../Metering.ts"
import { withDeadline } from "./deadline.ts"
import { mark } from "./marks.ts"

export type ReplyError = AiError.AiError | IncompleteReplyError | ModelTimeoutError

export interface Request {
  readonly prompt: Prompt.Prompt
  readonly tools: Readonly<Record<string, Tool.Any>>
  readonly toolChoice: "auto" | "required" | "none"
}

export interface Policy {
  readonly stream: boolean
  readonly timeout: Duration.Duration
  readonly retry: Schedule.Schedule<unknown, ReplyError>
}

type Reply = Effect.Effect<Prompt.AssistantMessage, ReplyError, Task.Task>

export const emit: (event: Event) => Effect.Effect<void, never, Task.Task> = Task.emit

/** `generateText` runs a call that the history marks as approved even with resolution disabled, if it has a handler. */
const refuse = (): Effect.Effect<never, AiError.AiError> =>
  Effect.fail(
    AiError.make({
      module: "ModelNode",
      method: "make",
      reason: new AiError.InvalidUserInputError({ description: "The history approves a tool call that has no result" })
    })
  )

const optionsOf = ({ prompt, toolChoice, tools }: Request) =>
  ({
    prompt,
    toolChoice,
    toolkit: { tools, handle: refuse } as Toolkit.WithHandler<{}>,
    disableToolCallResolution: true,
    // A call with a wrong name or arguments is kept, so that the tool node can tell the model.
    toolCallValidation: "deferred"
  }) as const

export const contentOf = (parts: ReadonlyArray<Response.AnyPart>): Prompt.AssistantMessage["content"] =>
  Prompt.fromResponseParts(parts).content.find((message) => message.role === "assistant")?.content ?? []

const complete = (content: Prompt.AssistantMessage["content"], finish: Response.FinishReason): Reply => {
  const finished = finish === "stop" || finish === "tool-calls"
  const said = content.some((part) => (part.type === "text" ? part.text.trim() !== "" : part.type !== "reasoning"))
  if (finished && said) return Effect.succeed(Prompt.makeMessage("assistant", { content }))
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("")
  return Effect.fail(new IncompleteReplyError({ reason: finished ? "empty" : finish, text }))
}

const isUnparsable = (error: unknown): boolean =>
  AiError.isAiError(error) && error.reason._tag === "ToolParameterValidationError"

const parseJson = Schema.decodeOption(Schema.fromJsonString(Schema.Unknown))

/** Providers fail a whole reply for one call whose arguments are not JSON. Its pieces still tell what each call was. */
export const salvage = (error: unknown, parts: ReadonlyArray<Response.AnyPart>): Prompt.AssistantMessage["content"] => {
  const calls = new Map<string, { name: string; text: string }>()
  for (const part of isUnparsable(error) ? parts : []) {
    if (part.type === "tool-params-start") calls.set(part.id, { name: part.name, text: "" })
    else if (part.type === "tool-params-delta" && calls.has(part.id)) calls.get(part.id)!.text += part.delta
  }
  const rebuilt = [...calls].map(([id, { name, text }]) => {
    const params = parseJson(text)
    const call = Prompt.makePart("tool-call", {
      id,
      name,
      providerExecuted: false,
      params: Option.getOrElse(params, () => ({}))
    })
    return Option.isSome(params) ? call : mark(call, { unparsable: text })
  })
  return rebuilt.length === 0 ? [] : [...contentOf(parts.filter(({ type }) => type !== "tool-call")), ...rebuilt]
}

const streamed = (model: LanguageModel.LanguageModel, request: Request, announce: boolean): Reply =>
  Effect.suspend(() => {
    const parts: Array<Response.AnyPart> = []
    const take = (part: Response.AnyPart) => {
      parts.push(part)
      if (!announce || (part.type !== "text-delta" && part.type !== "reasoning-delta")) return Effect.void
      return emit({ _tag: part.type === "text-delta" ? "TextDelta" : "ReasoningDelta", text: part.delta })
    }
    return Effect.matchEffect(Stream.runForEach(model.streamText(optionsOf(request)), take), {
      // A stream that just stops, or carries an error, is no reply.
      onSuccess: () =>
        complete(
          contentOf(parts),
          parts.some(({ type }) => type === "error")
            ? "error"
            : (parts.find((part) => part.type === "finish")?.reason ?? "unknown")
        ),
      onFailure: (error) => {
        const content = salvage(error, parts)
        return content.length > 0 ? complete(content, "tool-calls") : Effect.fail(error)
      }
    })
  })

const whole = (model: LanguageModel.LanguageModel, request: Request): Reply =>
  Effect.matchEffect(model.generateText(optionsOf(request)), {
    onSuccess: (reply) => complete(contentOf(reply.content), reply.finishReason),
    // Only a stream shows the calls of such a reply.
    onFailure: (error) => (isUnparsable(error) ? streamed(model, request, false) : Effect.fail(error))
  })

const mayPass = (error: ReplyError): boolean =>
  error._tag === "AiError"
    ? error.isRetryable
    : error._tag === "ModelTimeoutError" || error.reason === "unknown" || error.reason === "error"

export const makeReply = ({ retry, stream, timeout }: Policy) => {
  const schedule = Schedule.modifyDelay(retry, ({ duration, input }) =>
    Effect.succeed(Duration.max(duration, (input._tag === "AiError" && input.retryAfter) || Duration.zero))
  )
  const millis = Duration.toMillis(timeout)

  return Effect.fnUntraced(function* (
    request: Request
  ): Effect.fn.Return<
    Prompt.AssistantMessage,
    ReplyError | Budget.BudgetExceededError,
    LanguageModel.LanguageModel | Task.Task
  > {
    const given = yield* LanguageModel.LanguageModel
    const model = Option.isSome(yield* Effect.serviceOption(Budget.Budget)) ? metered(given) : given
    let attempts = 0
    const attempt = Effect.suspend(() => {
      const reply = withDeadline(stream ? streamed(model, request, true) : whole(model, request), millis)
      return attempts++ > 0 ? Effect.andThen(emit({ _tag: "ReplyRestart" }), reply) : reply
    })
    return yield* Effect.mapError(Effect.retry(attempt, { schedule, while: mayPass }), budgetError)
  })
}
