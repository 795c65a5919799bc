/**
 * Stand-ins for a `LanguageModel`: one that follows a script, and one that replays a real model's recorded replies.
 */
import * as AiError from "effect/ai/AiError"
import * as LanguageModel from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import type * as Response from "effect/ai/Response"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { FileSystem } from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import { contentBefore, contentOf, intercept } from "../agent/internal.ts"
import * as Unsafe from "../unsafe.ts"
import { fingerprint, type Recorded, Recording, recordOf, scrubbed } from "./internal/recording.ts"
import { fault, parseFailure, streamed, whole, withIds } from "./internal/script.ts"
import { type Given, remember, type Request, strictRefusal, unpairedCall } from "./internal/strict.ts"

/** A tool call in a reply. Without an `id` it gets one from its place in the conversation. */
export interface ToolCall {
  readonly name: string
  readonly params?: Schema.Json | undefined
  readonly id?: string | undefined
  /** Arguments that are not JSON, in place of `params`. */
  readonly unparsable?: string | undefined
}

/** One scripted reply. A string is a reply with only text. */
export type Reply =
  | string
  | {
      readonly text?: string | undefined
      /** In strict mode, reasoning that came with tool calls must be sent back with them, unless it is `signed`. */
      readonly reasoning?: string | undefined
      /** Signs the reasoning as Claude does. Strict mode refuses it once anything before it has changed. */
      readonly signed?: boolean | undefined
      readonly toolCalls?: ReadonlyArray<ToolCall> | undefined
      readonly usage?: { readonly inputTokens: number; readonly outputTokens: number } | undefined
      /** By default `"tool-calls"` if there are any, else `"stop"`. */
      readonly finishReason?: Response.FinishReason | undefined
      /** When the reply is streamed, the time before each word of its text. Without it they all come at once. */
      readonly wordDelay?: Duration.Input | undefined
      /**
       * Breaks the reply off after its text. It `"ends"` without finishing, `"fails"` as a reset connection does, or
       * `"hangs"`.
       */
      readonly breaks?: "ends" | "fails" | "hangs" | undefined
    }

/** A reply, or an Effect that may wait or fail first. */
export type Turn = Reply | Effect.Effect<Reply, AiError.AiError>

/**
 * The stand-in's replies: a list with one turn for each call, or a function of the prompt and the number of earlier
 * calls.
 */
export type Script = ReadonlyArray<Turn> | ((prompt: Prompt.Prompt, call: number) => Turn)

/** What the stand-in has seen. `layer` provides it beside the model. */
export class TestModel extends Context.Service<
  TestModel,
  { readonly prompts: Effect.Effect<ReadonlyArray<Prompt.Prompt>> }
>()("effect-stategraph/testing/TestModel") {}

/** The prompts that the stand-in has been sent so far, including those that it refused. */
export const prompts: Effect.Effect<ReadonlyArray<Prompt.Prompt>, never, TestModel> = TestModel.use(
  (model) => model.prompts
)

/** A turn that fails as a 429 does. */
export const rateLimited = (retryAfter?: Duration.Input): Turn =>
  Effect.fail(
    fault(
      new AiError.RateLimitError({
        retryAfter: retryAfter === undefined ? undefined : Unsafe.toDuration(retryAfter)
      })
    )
  )

/** A turn that fails as a 500 does. */
export const serverError: Turn = Effect.suspend(() =>
  Effect.fail(fault(new AiError.InternalProviderError({ description: "The server failed" })))
)

/** The options of `layer`. */
export interface Options {
  /**
   * Refuses any request that OpenAI, Anthropic, Gemini, DeepSeek or xAI would refuse.
   *
   * In strict mode every call uses up a turn of the script. Otherwise a turn with `unparsable` arguments is not used up
   * by an unstreamed call, because the agent repeats that call as a stream.
   */
  readonly strict?: boolean | undefined
}

/**
 * A stand-in `LanguageModel` that follows a script, from the start each time the Layer is built. `streamText` returns
 * the text word by word. An invalid history fails with `InvalidRequestError` and uses no turn. A call past the script's
 * end is a defect, so that no retry or error handler hides it.
 *
 * **Example** (Checking what an agent sends to its model)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Agent, Messages } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const program = Effect.gen(function* () {
 *   yield* Agent.make({ system: "Be brief." }).invoke({ messages: "Hello" })
 *   const [prompt] = yield* TestModel.prompts
 *   console.log(prompt.content.map(Messages.text)) // => [ 'Be brief.', 'Hello' ]
 * })
 * await Effect.runPromise(Effect.provide(program, TestModel.layer(["Hi!"], { strict: true })))
 * ```
 */
export const layer = (
  script: Script,
  { strict = false }: Options = {}
): Layer.Layer<LanguageModel.LanguageModel | TestModel> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const seen: Array<Prompt.Prompt> = []
      let calls = 0
      const given: Given = { paused: new Set(), reasoned: new Set() }
      const respond = Effect.fnUntraced(function* (method: string, request: Request) {
        const { prompt } = request
        seen.push(prompt)
        const description = unpairedCall(prompt) ?? (strict ? strictRefusal(request, given) : undefined)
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
        const scripted = Effect.isEffect(turn) ? yield* turn : turn
        const reply = withIds(typeof scripted === "string" ? { text: scripted } : scripted, prompt, strict)
        if (strict) remember(given, reply)
        // The agent asks again, by stream, to see the calls of such a reply.
        else if (method === "generateText" && parseFailure(reply)) calls--
        return reply
      })
      const model = yield* LanguageModel.make({
        generateText: (request) => Effect.flatMap(respond("generateText", request), (reply) => whole(reply, request)),
        streamText: (request) =>
          Stream.unwrap(Effect.map(respond("streamText", request), (reply) => streamed(reply, request)))
      })
      return Context.make(LanguageModel.LanguageModel, model).pipe(
        Context.add(TestModel, { prompts: Effect.sync(() => [...seen]) })
      )
    })
  )

/** A recording could not be written or read. */
export class RecordingError extends Schema.TaggedError<RecordingError>()("RecordingError", {
  file: Schema.String,
  message: Schema.String
}) {}

/** The options of `layerRecord` and `layerReplay`. */
export interface RecordingOptions {
  /** Text that a reply may echo, and that must not reach the file. Give the same to both Layers. */
  readonly secrets?: ReadonlyArray<Redacted.Redacted> | undefined
}

const inFile = (file: string) =>
  Effect.mapError((error: Error) => new RecordingError({ file, message: `The recording ${file}: ${error.message}` }))

/**
 * Wraps the real `LanguageModel` beneath it, and saves each finished reply to `file`: its text, calls, usage and finish
 * reason, with a fingerprint of the prompt. Prompts, headers and the provider's metadata are left out.
 *
 * **Example** (Recording a reply, and replaying it offline)
 *
 * ```ts
 * import { NodeFileSystem } from "@effect/platform-node"
 * import { Effect, Layer } from "effect"
 * import { Agent, Messages } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const ask = Agent.make().invoke({ messages: "Hello" })
 * const Model = TestModel.layer(["Hi!"]) // Put a real model here.
 *
 * const program = Effect.gen(function* () {
 *   yield* Effect.provide(ask, Layer.provide(TestModel.layerRecord("hello.json"), Model))
 *   const { messages } = yield* Effect.provide(ask, TestModel.layerReplay("hello.json"))
 *   console.log(Messages.answer(messages)) // => Hi!
 * })
 * await Effect.runPromise(Effect.provide(program, NodeFileSystem.layer))
 * ```
 */
export const layerRecord = (
  file: string,
  { secrets = [] }: RecordingOptions = {}
): Layer.Layer<LanguageModel.LanguageModel, never, LanguageModel.LanguageModel | FileSystem> =>
  Layer.effect(
    LanguageModel.LanguageModel,
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const replies: Array<Recorded> = []
      const write = Effect.suspend(() => fs.writeFileString(file, `${scrubbed({ version: 1, replies }, secrets, 2)}\n`))
      const save = (yield* Semaphore.make(1)).withPermits(1)(Effect.orDie(inFile(file)(write)))
      const keep = (reply: Recorded) => (replies.push(reply), save)
      return intercept(yield* LanguageModel.LanguageModel, (given) => {
        const prompt = fingerprint(given, secrets)
        return Effect.succeed({
          onReply: (usage, parts) => {
            const reason = parts.find((part) => part.type === "finish")?.reason ?? "unknown"
            return keep(recordOf(prompt, contentOf(parts), reason, usage))
          },
          onError: (error, parts) => {
            const content = contentBefore(error, parts)
            return content.length > 0 ? keep(recordOf(prompt, content, "tool-calls")) : Effect.void
          }
        })
      })
    })
  )

/**
 * A stand-in that replays a file from `layerRecord`. A prompt gets the replies that were recorded for it, in order, and
 * after that the last one again. A prompt that was not recorded is a defect.
 */
export const layerReplay = (
  file: string,
  { secrets = [] }: RecordingOptions = {}
): Layer.Layer<LanguageModel.LanguageModel | TestModel, RecordingError, FileSystem> =>
  FileSystem.use((fs) => fs.readFileString(file)).pipe(
    Effect.flatMap(Schema.decodeEffect(Recording)),
    inFile(file),
    Effect.map(({ replies }) => {
      const queues = Map.groupBy(replies, (reply) => reply.prompt)
      return layer((prompt, call) => {
        const queue = queues.get(fingerprint(prompt, secrets))
        if (queue === undefined)
          return Effect.die(
            new Error(`The recording ${file} has no reply to the prompt of call ${call + 1}. Record it again`)
          )
        return queue.length > 1 ? queue.shift()! : queue[0]
      })
    }),
    Layer.unwrap
  )
