/**
 * A scripted stand-in for a `LanguageModel`.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"

/** A tool call in a reply. Without an `id` it gets one from its place in the conversation. */
export interface ToolCall {
  readonly name: string
  readonly params?: Schema.Json | undefined
  readonly id?: string | undefined
}

/** What the stand-in says. A string is a reply with only text. */
export type Reply =
  | string
  | {
      readonly text?: string | undefined
      readonly toolCalls?: ReadonlyArray<ToolCall> | undefined
      readonly usage?: { readonly inputTokens: number; readonly outputTokens: number } | undefined
      /** By default `"tool-calls"` if there are any, else `"stop"`. */
      readonly finishReason?: Response.FinishReason | undefined
    }

/** A reply, or an Effect that may wait or fail first. */
export type Turn = Reply | Effect.Effect<Reply, AiError.AiError>

/** One turn for each call, or a function of the prompt and of the number of calls before this one. */
export type Script = ReadonlyArray<Turn> | ((prompt: Prompt.Prompt, call: number) => Turn)

/** What the stand-in has seen. `layer` provides it beside the model. */
export class TestModel extends Context.Service<
  TestModel,
  { readonly prompts: Effect.Effect<ReadonlyArray<Prompt.Prompt>> }
>()("effect-stategraph/testing/TestModel") {}

/** The prompt of every call so far, refused ones too. */
export const prompts: Effect.Effect<ReadonlyArray<Prompt.Prompt>, never, TestModel> = TestModel.use(
  (model) => model.prompts
)

/** Hosted models refuse a call that is not directly followed by its result, and a result without a call. */
const flawIn = (prompt: Prompt.Prompt): string | undefined => {
  const open: Array<string> = []
  for (const message of prompt.content) {
    if (message.role !== "tool" && open.length > 0) break
    if (message.role === "system") continue
    for (const part of message.content) {
      if (part.type === "tool-call" && !part.providerExecuted) open.push(part.id)
      if (part.type === "tool-result" && !part.providerExecuted) {
        const at = open.indexOf(part.id)
        if (at < 0) return `The tool result "${part.id}" does not follow its call`
        open.splice(at, 1)
      }
    }
  }
  return open.length > 0 ? `The tool call "${open[0]}" is not directly followed by its result` : undefined
}

type Part = Response.TextPartEncoded | Response.ToolCallPartEncoded | Response.FinishPartEncoded

const partsOf = (reply: Reply, prompt: Prompt.Prompt): Array<Part> => {
  if (typeof reply === "string") return partsOf({ text: reply }, prompt)
  const { finishReason, text, toolCalls = [], usage } = reply
  const parts: Array<Part> = text ? [{ type: "text", text }] : []
  for (const [index, { id, name, params = {} }] of toolCalls.entries()) {
    parts.push({ type: "tool-call", id: id ?? `call-${prompt.content.length}-${index}`, name, params })
  }
  parts.push({
    type: "finish",
    reason: finishReason ?? (toolCalls.length > 0 ? "tool-calls" : "stop"),
    usage: { inputTokens: { total: usage?.inputTokens ?? 0 }, outputTokens: { total: usage?.outputTokens ?? 0 } }
  })
  return parts
}

const streamed = (part: Part): Array<Response.StreamPartEncoded> =>
  part.type === "text"
    ? [
        { type: "text-start", id: "text" },
        ...part.text.split(/(?<=\s)(?=\S)/).map((delta) => ({ type: "text-delta" as const, id: "text", delta })),
        { type: "text-end", id: "text" }
      ]
    : [part]

/**
 * A `LanguageModel` that follows a script, from its start each time the Layer is built. `streamText` gives the text
 * word by word. An invalid history fails with `InvalidRequestError` and uses no turn. A call past the script's end is a
 * defect, so that no retry or error handler hides it.
 */
export const layer = (script: Script): Layer.Layer<LanguageModel.LanguageModel | TestModel> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const seen: Array<Prompt.Prompt> = []
      let calls = 0
      const respond = Effect.fnUntraced(function* (method: string, prompt: Prompt.Prompt) {
        seen.push(prompt)
        const description = flawIn(prompt)
        if (description !== undefined) {
          const reason = new AiError.InvalidRequestError({ description })
          return yield* AiError.make({ module: "TestModel", method, reason })
        }
        const call = calls++
        if (typeof script !== "function" && call >= script.length) {
          const message = `TestModel's script ran out: this is call ${call + 1}, and it has replies for ${script.length}`
          return yield* Effect.die(new Error(message))
        }
        const turn = typeof script === "function" ? script(prompt, call) : script[call]
        return partsOf(Effect.isEffect(turn) ? yield* turn : turn, prompt)
      })
      const model = yield* LanguageModel.make({
        generateText: ({ prompt }) => respond("generateText", prompt),
        streamText: ({ prompt }) =>
          Stream.fromIterableEffect(Effect.map(respond("streamText", prompt), (parts) => parts.flatMap(streamed)))
      })
      return Context.make(LanguageModel.LanguageModel, model).pipe(
        Context.add(TestModel, { prompts: Effect.sync(() => [...seen]) })
      )
    })
  )
