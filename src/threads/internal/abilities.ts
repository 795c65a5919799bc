/**
 * The optional members of a store.
 */
import * as Effect from "effect/Effect"
import { type Service as Store, StoreError } from "../Store.ts"

/** That member of the store, or an error that says what needs it. */
export const abilityOf = <Name extends "catalog" | "inbox" | "records" | "schedules">(
  store: Store,
  name: Name,
  neededBy: string
): Effect.Effect<NonNullable<Store[Name]>, StoreError> => {
  const ability = store[name]
  if (ability !== undefined) return Effect.succeed(ability)
  const message = `${neededBy} needs a store that has \`${name}\``
  return Effect.fail(new StoreError({ reason: "unavailable", permanent: true, message }))
}
