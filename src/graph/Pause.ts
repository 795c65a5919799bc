/**
 * What a paused run waits for. `Checkpoint` exports these types.
 */
import type * as Schema from "effect/Schema"

/** A question that a paused task waits to have answered. */
export interface Question {
  /** The key to use in `answers`. No other question of any run has this id. */
  readonly id: string
  /**
   * `"ask"` comes from `Task.ask`. `"unknown-outcome"` comes from a `Task.once` whose side effect started, but whose
   * result was never recorded.
   */
  readonly kind: "ask" | "unknown-outcome"
  /** The names of the subgraphs that contain `node`, outermost first. */
  readonly path: ReadonlyArray<string>
  readonly node: string
  readonly question: Schema.Json
  /** The JSON Schema of a valid answer, for forms. */
  readonly answerSchema: Schema.Json
  /**
   * If it was asked under `Task.timeout`, the time from which an answer is refused, in milliseconds since the epoch.
   */
  readonly expiresAt?: number | undefined
}

/** A time or a signal that a paused task waits for. `until` is in milliseconds since the epoch. */
export type Wait = { readonly path: ReadonlyArray<string>; readonly node: string } & (
  | { readonly kind: "timer"; readonly until: number }
  | { readonly kind: "signal"; readonly name: string }
)

/** A pause that `pauseBefore` or `pauseAfter` has caused. It needs no answer: continuing the run passes it. */
export interface Breakpoint {
  readonly when: "before" | "after"
  readonly path: ReadonlyArray<string>
  readonly node: string
}
