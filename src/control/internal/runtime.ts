import * as Context from "effect/Context"

/** The `runtime` section of the configuration. */
export interface Settings {
  readonly loopMaxIterations?: number | undefined
  readonly graphConcurrency?: number | undefined
}

/** Set by `RuntimeConfig`'s Layer, and read by each Loop when it starts. */
export const RuntimeSettings: Context.Reference<Settings> = Context.Reference<Settings>(
  "effect-stategraph/RuntimeSettings",
  {
    defaultValue: () => ({})
  }
)
