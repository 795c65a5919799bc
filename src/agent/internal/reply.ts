/**
 * Sends one request to a model, streamed or not, and gives its whole reply or fails.
 */
import * as AiError from "effect/ai/AiError"
import type * as LanguageModel from "effect/ai/LanguageModel"
import * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Predicate from "effect/Predicate"
import * as SchemaAST from "effect/SchemaAST"
import * as Stream from "effect/Stream"
import type * as Task from "../../graph/Task.ts"
import { IncompleteReplyError } from "../AgentError.ts"
import { isContextOverflow, type ReplyError } from "../ProviderErrors.ts"
import { contentBefore, contentOf, isArgumentsError } from "./clientWorkarounds/parts.ts"
import { annotate, annotationsOf } from "./annotations.ts"
import type { Request } from "./request.ts"
import { makeRewriter, type TextWatcher } from "./rewriting.ts"
import { callsOf, isBlank } from "./rounds.ts"
import { isToolName, toToolName } from "./toolNames.ts"
import { emit } from "./writing.ts"

export interface Reply {
  readonly message: Prompt.AssistantMessage
  /** The provider stopped in the middle of its own tools, and goes on when it is sent this message. */
  readonly paused: boolean
  /** The provider's response, which holds its usage. */
  readonly parts?: ReadonlyArray<Response.AnyPart> | undefined
}

type Attempt = Effect.Effect<Reply, ReplyError, Task.Task>

export { emit }

const failure = (reason: AiError.AiErrorReason): AiError.AiError =>
  AiError.make({ module: "ModelNode", method: "make", reason })

/** `generateText` runs a call that the history marks as approved even with resolution disabled, if it has a handler. */
const refuse = (): Effect.Effect<never, AiError.AiError> =>
  Effect.fail(
    failure(new AiError.InvalidUserInputError({ description: "The history approves a tool call that has no result" }))
  )

const optionsOf = ({ messages, toolChoice, tools }: Request) =>
  ({
    prompt: Prompt.fromMessages(messages),
    toolChoice,
    toolkit: { tools, handle: refuse } as Toolkit.WithHandler<{}>,
    disableToolCallResolution: true,
    // A call with a wrong name or arguments is kept, so that the tool node can tell the model.
    toolCallValidation: "deferred"
  }) as const

const isObjectSchema = (ast: SchemaAST.AST): boolean =>
  SchemaAST.isUnion(ast) ? ast.types.every(isObjectSchema) : SchemaAST.isObjects(ast)

const takesObject = (tool: Tool.Any | undefined): boolean =>
  tool === undefined ||
  (Tool.isDynamic(tool) && tool.jsonSchema !== undefined) ||
  isObjectSchema(SchemaAST.toEncoded(tool.parametersSchema.ast))

/** Providers refuse a history in which a call has a malformed name, or arguments that are not an object. */
const storable = (call: Prompt.ToolCallPart, tools: Request["tools"]): Prompt.ToolCallPart => {
  const isDeclared = (name: string) => Object.hasOwn(tools, name)
  const { name, params } = call
  const tool = isDeclared(name) ? tools[name] : undefined
  const named = tool || isToolName(name) ? call : Object.assign({}, call, { name: toToolName(name, isDeclared) })
  if (Predicate.isObject(params) || !takesObject(tool)) return named
  const unparsable = typeof params === "string" ? params : (JSON.stringify(params) ?? "")
  return annotate(Object.assign({}, named, { params: {} }), { unparsable })
}

const finish = (
  request: Request,
  parts: Prompt.AssistantMessage["content"],
  reason: Response.FinishReason,
  response?: Reply["parts"]
): Attempt => {
  const content = parts.map((part) =>
    part.type === "tool-call" && !part.providerExecuted ? storable(part, request.tools) : part
  )
  const message = Prompt.makeMessage("assistant", { content })
  const lastCall = callsOf(message).at(-1)
  if (reason === "pause") return Effect.succeed({ message, paused: lastCall === undefined, parts: response })
  // A cut within a call's arguments is that call's fault alone: the model is told, and the calls before it are whole.
  const cutInCall = reason === "length" && lastCall !== undefined && annotationsOf(lastCall).unparsable !== undefined
  const finished = reason === "stop" || reason === "tool-calls" || cutInCall
  // A model may have nothing to add to a tool's result.
  if (finished && (!isBlank(content) || (reason === "stop" && request.messages.at(-1)?.role === "tool")))
    return Effect.succeed({ message, paused: false, parts: response })
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("")
  return Effect.fail(new IncompleteReplyError({ reason: finished ? "empty" : reason, text }))
}

/** With `announce`, the text is emitted as it comes. */
export const streamReply = (
  model: LanguageModel.LanguageModel,
  request: Request,
  announce: boolean,
  watcher?: TextWatcher
): Attempt =>
  Effect.suspend(() => {
    const parts: Array<Response.AnyPart> = []
    const keep = (part: Response.AnyPart) => {
      parts.push(part)
      if (!announce || (part.type !== "text-delta" && part.type !== "reasoning-delta")) return Effect.void
      if (watcher && part.delta === "") return Effect.void
      if (part.type === "text-delta") watcher?.onText(part.delta)
      return emit({ _tag: part.type === "text-delta" ? "TextDelta" : "ReasoningDelta", text: part.delta })
    }
    const rewrite = watcher?.rewrites.length ? makeRewriter(watcher) : undefined
    const take = rewrite
      ? (part: Response.AnyPart) => Effect.flatMap(rewrite(part), Effect.forEach(keep, { discard: true }))
      : keep
    return Effect.matchEffect(Stream.runForEach(model.streamText(optionsOf(request)), take), {
      // A stream that just stops, or carries an error, is no reply.
      onSuccess: (): Attempt => {
        const carried = parts.find((part) => part.type === "error")
        if (carried === undefined)
          return finish(
            request,
            contentOf(parts),
            parts.find((part) => part.type === "finish")?.reason ?? "unknown",
            parts
          )
        const refusal = failure(new AiError.InvalidRequestError({ description: Formatter.format(carried.error) }))
        return isContextOverflow(refusal) ? Effect.fail(refusal) : finish(request, contentOf(parts), "error")
      },
      onFailure: (error) => {
        const content = contentBefore(error, parts)
        return content.length > 0 ? finish(request, content, "tool-calls") : Effect.fail(error)
      }
    })
  })

export const generateReply = (model: LanguageModel.LanguageModel, request: Request, watcher?: TextWatcher): Attempt =>
  Effect.matchEffect(model.generateText(optionsOf(request)), {
    onSuccess: ({ content, finishReason }) =>
      watcher?.rewrites.length
        ? Effect.flatMap(Effect.forEach(content, makeRewriter(watcher)), (parts) =>
            finish(request, contentOf(parts.flat()), finishReason, content)
          )
        : finish(request, contentOf(content), finishReason, content),
    // Only a stream shows the calls of such a reply.
    onFailure: (error) => (isArgumentsError(error) ? streamReply(model, request, false, watcher) : Effect.fail(error))
  })
