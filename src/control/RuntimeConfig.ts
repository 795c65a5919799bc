/**
 * Settings from a YAML file and the environment: the Loop's limits, the sandbox's grants and the model. Nothing is
 * read until `load` or `layer` runs.
 */
import * as Config from "effect/Config"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Yaml from "effect/encoding/Yaml"
import { FileSystem } from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { directoryOf } from "./internal/paths.ts"
import { RuntimeSettings } from "./internal/runtime.ts"
import { keysUnder, settings, variableOf } from "./internal/settings.ts"
import type { Policy } from "./Sandbox.ts"

/** The defaults of every Loop. */
export interface Runtime {
  readonly loopMaxIterations?: number | undefined
  readonly graphConcurrency?: number | undefined
}

/** What the application needs to build its model's Layer. */
export interface Model {
  readonly url?: string | undefined
  readonly name?: string | undefined
  /** From `MODEL_API_KEY` only. */
  readonly apiKey?: Redacted.Redacted | undefined
  readonly timeout?: Duration.Duration | undefined
  readonly temperature?: number | undefined
  readonly topP?: number | undefined
  readonly maxOutputTokens?: number | undefined
  readonly seed?: number | undefined
}

/** The configuration. A key that is set nowhere is absent. */
export interface Settings {
  readonly runtime: Runtime
  readonly sandbox: Policy
  readonly model: Model
}

/** The options of `load` and `layer`. */
export interface Options {
  /** A YAML file, which must exist. Without it, only the environment is read. */
  readonly file?: string | undefined
}

/** The configuration that `layer` loaded. */
export class RuntimeConfig extends Context.Service<RuntimeConfig, Settings>()("effect-stategraph/RuntimeConfig") {}

/** The configuration cannot be used. The message never repeats a value, which could be a secret. */
export class InvalidConfigError extends Schema.TaggedError<InvalidConfigError>()("InvalidConfigError", {
  /** Absent if the fault is in the environment. */
  file: Schema.optionalKey(Schema.String),
  /** A dotted key or a variable's name. Absent if the whole file is at fault. */
  key: Schema.optionalKey(Schema.String),
  message: Schema.String
}) {}

const maxFileBytes = 1024 * 1024

const readYaml = Effect.fnUntraced(function* (file: string) {
  const invalid = (problem: string) => new InvalidConfigError({ file, message: `${file} ${problem}` })
  const fs = yield* FileSystem
  const bytes = yield* Effect.gen(function* () {
    const { size, type } = yield* fs.stat(file)
    if (type !== "File") return yield* invalid("is not a regular file")
    if (size > maxFileBytes) return yield* invalid("is larger than 1 MiB")
    return yield* fs.readFile(file)
  }).pipe(
    Effect.catchTag("PlatformError", ({ message, reason }) =>
      invalid(reason._tag === "NotFound" ? "does not exist" : `cannot be read: ${message}`)
    )
  )
  const text = yield* Effect.try({
    try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    catch: () => invalid("is not UTF-8 text")
  })
  const parsed = Yaml.parse(text)
  return Result.isSuccess(parsed) ? parsed.success : yield* invalid(`is not valid YAML: ${parsed.failure.message}`)
})

const fromFile = Effect.fnUntraced(function* (file: string) {
  const invalid = (key: string, problem: string) =>
    new InvalidConfigError({ file, ...(key && { key }), message: `${file}${key && `: ${key}`} ${problem}` })
  const values = new Map<string, unknown>()
  const sections: Array<readonly [string, unknown]> = [["", yield* readYaml(file)]]
  for (const [section, content] of sections) {
    if (content === null) continue
    const known = keysUnder(section)
    if (!Predicate.isObject(content))
      return yield* invalid(section, `must be a mapping with keys of ${known.join(", ")}`)
    for (const [name, value] of Object.entries(content)) {
      const key = section ? `${section}.${name}` : name
      if (/^model\.api[-_]?key$/i.test(key)) return yield* invalid(key, "is a secret: set MODEL_API_KEY instead")
      if (!known.includes(name)) return yield* invalid(key, `is not a known key. The keys are: ${known.join(", ")}`)
      const kind = settings.get(key)
      if (kind === undefined) sections.push([key, value])
      else if (value !== null) {
        const parsed = kind.parse(value, directoryOf(file))
        if (parsed === undefined) return yield* invalid(key, `must be ${kind.expected}`)
        values.set(key, parsed)
      }
    }
  }
  return values
})

/** A blank variable counts as unset. */
const variable = (key: string) =>
  Config.String(key).pipe(
    Config.withDefault(""),
    Effect.mapBoth({
      onSuccess: (text) => text.trim(),
      onFailure: (error) => new InvalidConfigError({ key, message: `${key} cannot be read: ${error.message}` })
    })
  )

/**
 * Reads the file, if one is named, and then the environment, which overrides it key by key.
 *
 * **Example** (Reading a file)
 *
 * ```ts
 * import { NodeFileSystem } from "@effect/platform-node"
 * import { Effect } from "effect"
 * import { RuntimeConfig } from "effect-stategraph"
 * import { writeFileSync } from "node:fs"
 *
 * writeFileSync("agent.yaml", "model:\n  temperature: 0.2\n")
 *
 * const { model } = await RuntimeConfig.load({ file: "agent.yaml" }).pipe(
 *   Effect.provide(NodeFileSystem.layer),
 *   Effect.runPromise
 * )
 * console.log(model.temperature) // => 0.2
 * ```
 */
export const load: (options?: Options) => Effect.Effect<Settings, InvalidConfigError, FileSystem> = Effect.fnUntraced(
  function* (options?: Options) {
    const values = options?.file === undefined ? new Map<string, unknown>() : yield* fromFile(options.file)
    for (const [setting, kind] of settings) {
      const key = variableOf(setting)
      const text = yield* variable(key)
      if (text === "") continue
      const parsed = kind.parse(kind.fromText(text), "")
      if (parsed === undefined) {
        return yield* new InvalidConfigError({ key, message: `The variable ${key} must be ${kind.expected}` })
      }
      values.set(setting, parsed)
    }
    const secret = yield* variable("MODEL_API_KEY")
    if (secret !== "") values.set("model.apiKey", Redacted.make(secret))

    const loaded = { runtime: {}, sandbox: {}, model: {} }
    for (const [key, value] of values) {
      const path = key.split(".")
      const name = path.pop()!
      let section: Record<string, unknown> = loaded
      for (const part of path) section = (section[part] ??= {}) as Record<string, unknown>
      section[name] = value
    }
    return loaded
  }
)

/**
 * Provides the loaded settings, and makes `runtime` the default of every Loop that runs with this Layer. It builds no
 * sandbox and no model: the application builds those from the settings.
 */
export const layer = (options?: Options): Layer.Layer<RuntimeConfig, InvalidConfigError, FileSystem> =>
  Layer.effectContext(
    Effect.map(load(options), (loaded) =>
      Context.add(Context.make(RuntimeConfig, loaded), RuntimeSettings, loaded.runtime)
    )
  )
