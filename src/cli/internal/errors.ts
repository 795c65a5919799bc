import * as Data from "effect/Data"

/** The arguments name something that is missing, ambiguous or of the wrong kind. */
export class UsageError extends Data.TaggedError("UsageError")<{ readonly message: string }> {}

/** `analyze --require-bounds` found a cycle that a run may go round for ever. */
export class UnboundedCycleError extends Data.TaggedError("UnboundedCycleError")<{ readonly message: string }> {}

/** An action was taken, and its turn then failed or was stopped by a limit. The thread's standing has been printed. */
export class TurnFailedError extends Data.TaggedError("TurnFailedError") {}

export type Confirmation = "upgrade" | "drop-answers"

/** The action does something that cannot be undone, so it waits for the person's word. Nothing was done. */
export class ConfirmationError extends Data.TaggedError("ConfirmationError")<{
  readonly message: string
  readonly confirm: Confirmation
}> {}

/** What the command prints for a failure with `--json`, and what the inspector's server sends for one. */
export interface Failure {
  readonly error: string
  readonly message: string
}

export const failureOf = (error: unknown): Failure =>
  error instanceof Error ? { error: error.name, message: error.message } : { error: "Error", message: String(error) }
