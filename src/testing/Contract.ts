/**
 * A rule of a store's contract, and how it fails. `TestCheckpointer` exports both.
 */
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Checkpointer, StoreError } from "../threads/Checkpointer.ts"

/** The store did something that threads cannot work with. */
export class ContractError extends Schema.TaggedError<ContractError>()("ContractError", { message: Schema.String }) {}

/** One rule. It uses a graph name of its own, so all rules can share one store. It never sleeps on the `Clock`. */
export interface Rule {
  readonly name: string
  readonly check: Effect.Effect<void, ContractError | StoreError, Checkpointer>
}
