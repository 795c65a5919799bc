/** The examples' model: the OpenAI-compatible server that MODEL_URL and MODEL_NAME name, or else a stand-in. */
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { Config, Console, Data, Effect, Layer, Redacted } from "effect"
import { ModelNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { FetchHttpClient } from "effect/http"

export class ModelSettingsError extends Data.TaggedError("ModelSettingsError")<{ readonly message: string }> {}

const setting = (name: string) =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Config.map((value) => value.trim())
  )

export const modelOr = (standIn: TestModel.Script) =>
  Layer.unwrap(
    Effect.gen(function* () {
      const url = yield* setting("MODEL_URL")
      const model = yield* setting("MODEL_NAME")
      const key = yield* setting("MODEL_API_KEY")
      if (!url && !model && !key) {
        yield* Console.log("Model: a scripted stand-in. Set MODEL_URL and MODEL_NAME to use a real one.")
        return TestModel.layer(standIn, { strict: true })
      }
      if (!url || !model) {
        const missing = url ? "MODEL_NAME is" : model ? "MODEL_URL is" : "MODEL_URL and MODEL_NAME are"
        return yield* new ModelSettingsError({
          message: `${missing} not set. Set both MODEL_URL and MODEL_NAME, or no MODEL_ variable for the stand-in.`
        })
      }
      if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
        return yield* new ModelSettingsError({ message: "MODEL_URL must be a URL such as http://localhost:8080/v1." })
      }
      yield* Console.log(`Model: ${model} at ${new URL(url).host}`)
      return OpenAiLanguageModel.layer({ model }).pipe(
        Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
        Layer.provide(OpenAiClient.layer({ apiUrl: url, apiKey: key ? Redacted.make(key) : undefined })),
        Layer.provide(FetchHttpClient.layer)
      )
    })
  )
