/** Puts a task's Layers together: the configuration, the sandbox, and over it the adapter and the model. */
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { Config, Duration, Effect, Layer } from "effect"
import { RuntimeConfig, Sandbox } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import * as Adapter from "./adapter/Adapter.ts"
import { ConstrainReply, ModelTimeout } from "./prompts.ts"
import * as StandIn from "./standIn.ts"

/** The adapter inside a sandbox that grants what it needs, and `more`. */
export const sandboxed = (directories: Adapter.Directories, more: Sandbox.Policy = {}) =>
  Adapter.layer(directories).pipe(
    Layer.provideMerge(
      Layer.unwrap(Effect.map(Adapter.policy(directories), (needed) => Sandbox.layer(Sandbox.extend(needed, more))))
    ),
    Layer.provide(FetchHttpClient.layer)
  )

/** Sends the allowed replies as each request's `response_format`. A small model seldom plans a valid step without. */
export const constrained = Layer.succeed(ConstrainReply, (call, schema) =>
  OpenAiLanguageModel.withConfigOverride(call, {
    response_format: { type: "json_schema", json_schema: { name: "reply", schema } }
  })
)

const Constrain = Config.Boolean("MODEL_JSON_SCHEMA").pipe(
  Config.withDefault(false),
  Effect.mapError(
    () =>
      new RuntimeConfig.InvalidConfigError({
        key: "MODEL_JSON_SCHEMA",
        message: "MODEL_JSON_SCHEMA must be true or false"
      })
  )
)

/** The OpenAI-compatible server that the settings name, or the stand-in if they name none. */
export const model = (settings: RuntimeConfig.Model) =>
  Layer.unwrap(
    Effect.gen(function* () {
      const { apiKey, maxOutputTokens, name, seed, temperature, timeout = Duration.minutes(2), topP, url } = settings
      if (url === undefined && name === undefined && apiKey === undefined) return StandIn.layer
      if (url === undefined || name === undefined) {
        const key = url === undefined ? "MODEL_URL" : "MODEL_NAME"
        const message = `${key} is not set. Set both MODEL_URL and MODEL_NAME, or no MODEL_ variable for the stand-in`
        return yield* new RuntimeConfig.InvalidConfigError({ key, message })
      }
      const config = { max_output_tokens: maxOutputTokens, seed, temperature, top_p: topP }
      return OpenAiLanguageModel.layer({ model: name, config }).pipe(
        Layer.provide(OpenAiClient.layer({ apiUrl: url, apiKey })),
        Layer.merge([Layer.succeed(ModelTimeout, timeout), (yield* Constrain) ? constrained : Layer.empty])
      )
    })
  )

/** The configured grants. Unless they list origins themselves, the model's is granted. */
export const grants = ({ model: { url }, sandbox }: RuntimeConfig.Settings): Sandbox.Policy => ({
  ...sandbox,
  network: sandbox.network ?? (url === undefined ? [] : [new URL(url).origin])
})

/** All that a runner needs, from the environment and an optional YAML file. */
export const layer = (directories: Adapter.Directories, configFile?: string) =>
  Layer.unwrap(
    RuntimeConfig.RuntimeConfig.useSync((settings) =>
      Layer.provideMerge(model(settings.model), sandboxed(directories, grants(settings)))
    )
  ).pipe(Layer.provideMerge(RuntimeConfig.layer({ file: configFile })))
