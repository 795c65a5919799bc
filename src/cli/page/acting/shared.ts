/**
 * What a person has typed lives outside the components, so it lasts while they look at another thread or view.
 */
import { useLayoutEffect, useReducer } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Draft } from "../../form/draft.ts"

export interface Shared<A> {
  readonly get: () => A
  readonly set: (value: A) => void
  readonly listeners: Set<() => void>
}

const share = <A>(value: A): Shared<A> => {
  const listeners = new Set<() => void>()
  const set = (next: A): void => {
    value = next
    for (const listener of listeners) listener()
  }
  return { get: () => value, set, listeners }
}

export const useShared = <A>({ get, listeners }: Shared<A>): A => {
  const [, render] = useReducer<number, void>((count) => count + 1, 0)
  useLayoutEffect(() => {
    listeners.add(render)
    return () => void listeners.delete(render)
  }, [listeners])
  return get()
}

/** The most supersteps that an action may run. It starts small, because one click may start a paid loop. */
export const stepLimit = share("25")

/** By thread, and then by card. A card has one from its first touch until its action is stored. */
export const drafts = share<ReadonlyMap<string, ReadonlyMap<string, Draft>>>(new Map())

export const nameOf = ({ graph, id }: Key): string => JSON.stringify([graph, id])

export const setDraft = (thread: Key, card: string, draft: Draft | undefined): void => {
  const cards = new Map(drafts.get().get(nameOf(thread)))
  if (draft === undefined) cards.delete(card)
  else cards.set(card, draft)
  drafts.set(new Map(drafts.get()).set(nameOf(thread), cards))
}
