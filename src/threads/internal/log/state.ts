/**
 * What changed between two states, in the stored format. It throws `InvalidUpdateError` for what cannot be stored.
 */
import type * as Schema from "effect/Schema"
import { InvalidUpdateError } from "../../../graph/GraphError.ts"
import type { Definition, Values } from "../../../graph/internal.ts"
import type { Change, Changes } from "./change.ts"
import { stateField } from "./codecs.ts"

/** Told of each changed field: its change, and the share of its old value that it kept. */
export type OnChange = (key: string, change: Change, kept: number) => void

export const storing = <A>(field: string | undefined, nodes: ReadonlyArray<string>, encode: () => A): A => {
  try {
    return encode()
  } catch (error) {
    const what = field === undefined ? `The payload for "${nodes[0]}"` : `Field "${field}"`
    throw new InvalidUpdateError({ nodes, field, message: `${what} cannot be stored: ${(error as Error).message}` })
  }
}

/** `stored` is the JSON that is stored for `before`. */
export const encodeChanges = (
  definition: Definition,
  before: Values,
  after: Values,
  onChange?: OnChange,
  stored?: Schema.JsonObject
): Changes => {
  const changes: Record<string, Change> = {}
  for (const [key, { initial, makeDefault, required }] of definition.channels) {
    // JSON has no `undefined`, and an optional field that is cleared reads the same as one that is absent.
    const cleared = after[key] === undefined && !required && !initial && !makeDefault
    const codec = stateField(definition, key)
    const isSame = before[key] === after[key] && (cleared || Object.hasOwn(before, key) === Object.hasOwn(after, key))
    if (isSame && !storing(key, [], () => codec.wasChangedInPlace(after[key], stored?.[key]))) continue
    const [change, kept] =
      cleared || !Object.hasOwn(after, key)
        ? [{ unset: true } as const, 0]
        : storing(key, [], () =>
            before[key] === undefined
              ? ([{ set: codec.encode(after[key]) }, 0] as const)
              : codec.diff(before[key], after[key], stored?.[key])
          )
    changes[key] = change
    onChange?.(key, change, kept)
  }
  return changes
}
