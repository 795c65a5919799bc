/**
 * Helpers that stay outside the fiber's run loop while the Effects they meet are already results.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Unsafe from "../../unsafe.ts"

/** An Effect inside the engine. The builder tracks errors and services in types; here they are erased. */
export type Erased<A> = Effect.Effect<A, unknown>

/** Takes a callback's result, pure or an Effect, as an Effect. */
export const lift = (result: unknown): Erased<unknown> =>
  Effect.isEffect(result) ? (result as Erased<unknown>) : Effect.succeed(result)

/** Makes an Effect now. What `make` throws is that Effect's defect, as under `Effect.suspend`. */
export const suspendEager = <A, E>(make: () => Effect.Effect<A, E>): Effect.Effect<A, E> => {
  try {
    return make()
  } catch (defect) {
    return Effect.die(defect)
  }
}

/** Shows `observe` how the Effect ends, and does so now if it is a result already. */
export const observeExitEager = <A>(self: Erased<A>, observe: (exit: Exit.Exit<A, unknown>) => void): Erased<A> => {
  if (!Exit.isExit(self)) return Unsafe.observeExit(self, observe)
  observe(self as Exit.Exit<A, unknown>)
  return self
}

/** A left fold that needs no stack and no fiber operation for a step that has already succeeded. */
export const foldEager = <A, Z>(
  items: ReadonlyArray<A>,
  initial: Z,
  step: (total: Z, item: A, index: number) => Erased<Z>,
  from = 0
): Erased<Z> => {
  let total = initial
  for (let index = from; index < items.length; index++) {
    const next = step(total, items[index], index)
    if (!Exit.isExit(next) || next._tag !== "Success") {
      return Effect.flatMap(next, (value) => foldEager(items, value, step, index + 1))
    }
    total = next.value as Z
  }
  return Effect.succeed(total)
}
