/**
 * What a paused run waits for. `Checkpoint` exports these types.
 */
import type * as Schema from "effect/Schema"

/** Something that a paused task waits for. */
export interface Question {
  /** Name it to answer. No other question of any run has this id. */
  readonly id: string
  /** `"ask"` comes from `Task.ask`. `"unknown-outcome"` is a `Task.once` that started and was never recorded. */
  readonly kind: "ask" | "unknown-outcome"
  /** The subgraphs that lead to `node`. */
  readonly path: ReadonlyArray<string>
  readonly node: string
  readonly question: Schema.Json
  /** The JSON Schema of a valid answer, for forms. */
  readonly answerSchema: Schema.Json
}

/** A pause before or after a node, set at `compile`. Going on lifts it. */
export interface Breakpoint {
  readonly when: "before" | "after"
  readonly path: ReadonlyArray<string>
  readonly node: string
}
