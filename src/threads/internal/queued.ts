/**
 * A store's operation that waits in a queue. Its caller can leave at once, whatever the database does, so its deadline
 * needs no fiber. A store that wraps the operation in another Effect loses only that saving.
 */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import * as Unsafe from "../../unsafe.ts"
import type { StoreError } from "../Store.ts"

/** Gives the caller what it goes on with: an Exit, or work that is left for it to do. */
export type Resume<A> = (next: Effect.Effect<A, StoreError>) => void

/**
 * Joins the queue, and returns a function that leaves it, to be called at most once and not after `resume`. It returns
 * nothing if it has resumed the caller at once.
 */
type Join<A> = (context: Context.Context<never>, resume: Resume<A>) => (() => void) | void

export class Queued<A> extends Effectable.Class<A, StoreError> {
  readonly join: Join<A>

  constructor(join: Join<A>) {
    super()
    this.join = join
  }

  asEffect(): Effect.Effect<A, StoreError> {
    return Effect.callback((resume) => {
      const leave = this.join(Unsafe.currentFiber().context, resume)
      return leave ? Effect.sync(leave) : undefined
    })
  }
}
