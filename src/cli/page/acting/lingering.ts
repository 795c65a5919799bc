import { useRef } from "preact/hooks"

export interface Listed<A> {
  readonly key: string
  readonly item: A
  /** The server lists it no longer. */
  readonly isGone: boolean
}

/**
 * Follows a list that changes under a person's hands. Items keep their places and new ones come last. One that has gone
 * is still given for as long as `stays` says so.
 */
export const useLingering = <A>(
  items: ReadonlyArray<A>,
  keyOf: (item: A) => string,
  stays: (key: string) => boolean
): ReadonlyArray<Listed<A>> => {
  const seen = useRef(new Map<string, A>()).current
  const current = new Map(items.map((item) => [keyOf(item), item]))
  for (const key of seen.keys()) if (!current.has(key) && !stays(key)) seen.delete(key)
  for (const [key, item] of current) seen.set(key, item)
  return [...seen].map(([key, item]) => ({ key, item, isGone: !current.has(key) }))
}
