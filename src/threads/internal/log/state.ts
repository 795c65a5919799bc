/**
 * What changed between two states, in the stored format. It throws `InvalidUpdateError` for what cannot be stored.
 */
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

export const encodeChanges = (definition: Definition, before: Values, after: Values, onChange?: OnChange): Changes => {
  const changes: Record<string, Change> = {}
  for (const key of definition.channels.keys()) {
    // JSON has no `undefined`, and an optional field that is cleared reads the same as one that is absent.
    const cleared =
      after[key] === undefined && !definition.channels.get(key)!.required && !definition.channels.get(key)!.initial
    if (before[key] === after[key] && (cleared || Object.hasOwn(before, key) === Object.hasOwn(after, key))) continue
    const codec = stateField(definition, key)
    const [change, kept] =
      cleared || !Object.hasOwn(after, key)
        ? [{ unset: true } as const, 0]
        : storing(key, [], () =>
            before[key] === undefined
              ? ([{ set: codec.encode(after[key]) }, 0] as const)
              : codec.diff(before[key], after[key])
          )
    changes[key] = change
    onChange?.(key, change, kept)
  }
  return changes
}
