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
  /** Under `Task.timeout`: the time from which an answer is refused, in milliseconds since the epoch. */
  readonly expiresAt?: number | undefined
}

/** A time or a signal that a paused task waits for. `until` is in milliseconds since the epoch. */
export type Wait = { readonly path: ReadonlyArray<string>; readonly node: string } & (
  | { readonly kind: "timer"; readonly until: number }
  | { readonly kind: "signal"; readonly name: string }
)

/** A pause before or after a node, set at `compile`. Going on lifts it. */
export interface Breakpoint {
  readonly when: "before" | "after"
  readonly path: ReadonlyArray<string>
  readonly node: string
}
