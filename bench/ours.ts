/** The library as it ships, and the two ways a suite runs it. */
import { Effect, Tracer } from "effect"
import assert from "node:assert/strict"

export * from "effect"
export * from "../dist/index.js"

/** Runs an Effect from outside, as the peers are called, with or without a tracer that makes every span. */
export const runner = (options: { readonly traced: boolean }): (<A, E>(effect: Effect.Effect<A, E>) => Promise<A>) => {
  if (!options.traced) return Effect.runPromise
  let spans = 0
  const tracer = Tracer.make({
    span: (span) => {
      spans++
      return new Tracer.NativeSpan(span)
    }
  })
  return async (effect) => {
    spans = 0
    const result = await Effect.runPromise(Effect.withTracer(effect, tracer))
    assert.ok(spans > 1, "A traced run makes spans for its nodes.")
    return result
  }
}
