/**
 * Puts a step before and after every call of a `LanguageModel`.
 */
import type * as AiError from "effect/ai/AiError"
import type * as LanguageModel from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"

/** What to do when a call that was let through has ended. Its Scope closes after that, or without it. */
export interface Watcher {
  readonly onReply: (usage: Response.Usage, parts: ReadonlyArray<Response.AnyPart>) => Effect.Effect<void>
  readonly onError?: ((error: unknown, parts: ReadonlyArray<Response.AnyPart>) => Effect.Effect<void>) | undefined
}

export type Gate = (prompt: Prompt.RawInput) => Effect.Effect<Watcher, AiError.AiError, Scope.Scope>

interface Request {
  readonly prompt: Prompt.RawInput
}

type Generate = (
  options: Request
) => Effect.Effect<{ readonly usage: Response.Usage; readonly content: ReadonlyArray<Response.AnyPart> }, unknown>

export const intercept = (model: LanguageModel.LanguageModel, gate: Gate): LanguageModel.LanguageModel => {
  const generate =
    (call: Generate): Generate =>
    (options) =>
      // The call itself runs outside the Scope, so that tools which it resolves keep their caller's.
      Effect.scopedWith((scope) =>
        Effect.flatMap(Scope.provide(gate(options.prompt), scope), ({ onError, onReply }) =>
          call(options).pipe(
            Effect.tapError((error) => onError?.(error, []) ?? Effect.void),
            Effect.tap(({ content, usage }) => onReply(usage, content))
          )
        )
      )
  const streamText = (options: Request): Stream.Stream<Response.AnyPart, unknown> =>
    Stream.unwrap(
      Effect.map(gate(options.prompt), ({ onError, onReply }) => {
        const parts: Array<Response.AnyPart> = []
        return model.streamText(options).pipe(
          Stream.tapError((error) => onError?.(error, parts) ?? Effect.void),
          Stream.tap((part) => {
            parts.push(part)
            return part.type === "finish" ? onReply(part.usage, parts) : Effect.void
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
