/**
 * Puts a step before and after every call of a `LanguageModel`.
 */
import type * as AiError from "effect/ai/AiError"
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Toolkit from "effect/ai/Toolkit"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { isRefusal } from "./usage.ts"

/** What to do when a call that was let through has ended. Its Scope closes after that, or without it. */
export interface Watcher {
  readonly onReply: (usage: Response.Usage, parts: ReadonlyArray<Response.AnyPart>) => Effect.Effect<void>
  readonly onError?: ((error: unknown, parts: ReadonlyArray<Response.AnyPart>) => Effect.Effect<void>) | undefined
  /** Runs after `onError`, if the provider turned the request down before its model ran. */
  readonly onRefusal?: Effect.Effect<void> | undefined
}

export type Gate = (prompt: Prompt.RawInput) => Effect.Effect<Watcher, AiError.AiError, Scope.Scope>

interface Request {
  readonly prompt: Prompt.RawInput
}

type Generate = (
  options: Request
) => Effect.Effect<{ readonly usage: Response.Usage; readonly content: ReadonlyArray<Response.AnyPart> }, unknown>

/** A call that resolves its own tools also fails with their errors, which may be those of another model call. */
const isFromTool = (cause: Cause.Cause<unknown>): boolean =>
  Context.get(Cause.annotations(cause), Toolkit.FailureOrigin) === "handler"

const reportFailure = (
  { onError, onRefusal }: Watcher,
  cause: Cause.Cause<unknown>,
  parts: ReadonlyArray<Response.AnyPart>
): Effect.Effect<void> => {
  const error = Cause.findErrorOption(cause)
  if (Option.isNone(error)) return Effect.void
  const reported = onError?.(error.value, parts) ?? Effect.void
  const hasBegun = isFromTool(cause) || parts.some(({ type }) => type !== "response-metadata")
  return onRefusal && !hasBegun && isRefusal(error.value) ? Effect.andThen(reported, onRefusal) : reported
}

export const intercept = (model: LanguageModel.LanguageModel, gate: Gate): LanguageModel.LanguageModel => {
  const generate =
    (call: Generate): Generate =>
    (options) =>
      // The call itself runs outside the Scope, so that tools which it resolves keep their caller's.
      Effect.scopedWith((scope) =>
        Effect.flatMap(Scope.provide(gate(options.prompt), scope), (watcher) =>
          call(options).pipe(
            Effect.tapCause((cause) => reportFailure(watcher, cause, [])),
            Effect.tap(({ content, usage }) => watcher.onReply(usage, content))
          )
        )
      )
  const streamText = (options: Request): Stream.Stream<Response.AnyPart, unknown> =>
    Stream.unwrap(
      Effect.map(gate(options.prompt), (watcher) => {
        const parts: Array<Response.AnyPart> = []
        return model.streamText(options).pipe(
          Stream.tapCause((cause) => reportFailure(watcher, cause, parts)),
          Stream.tap((part) => {
            parts.push(part)
            return part.type === "finish" ? watcher.onReply(part.usage, parts) : Effect.void
          })
        )
      })
    )
  return Object.assign({}, model, {
    generateText: generate(model.generateText),
    generateObject: generate(model.generateObject as unknown as Generate),
    streamText
  })
}
