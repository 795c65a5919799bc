/**
 * The store in this process's memory.
 */
import * as Effect from "effect/Effect"
import { best, byCodePoint, dot } from "./ranking.ts"
import type { Address, Condition, Selection, Store, Write } from "./store.ts"

interface Held extends Write {
  readonly created: number
}

const COMPARE = {
  gt: (a: number, b: number) => a > b,
  gte: (a: number, b: number) => a >= b,
  lt: (a: number, b: number) => a < b,
  lte: (a: number, b: number) => a <= b
}

const meets = ({ fields }: Held, condition: Condition): boolean => {
  const value = fields[condition.field]
  if (condition.op === "in") return condition.values.includes(value)
  return typeof value === "number" && COMPARE[condition.op](value, condition.bound)
}

const isLive = ({ expires }: Held, now: number): boolean => expires === null || expires > now

const isSelected = (item: Held, { collection, now, where }: Selection): boolean =>
  item.collection === collection && isLive(item, now) && where.every((condition) => meets(item, condition))

const byAddress = (a: Address, b: Address): number =>
  byCodePoint(a.namespace, b.namespace) || byCodePoint(a.collection, b.collection) || byCodePoint(a.key, b.key)

const idOf = ({ collection, key }: Address): string => `${collection}\0${key}`

export const makeMemoryStore = (): Store => {
  const namespaces = new Map<string, Map<string, Held>>()
  const probes = new Map<number, ReadonlyArray<number>>()

  const find = (address: Address) => namespaces.get(address.namespace)?.get(idOf(address))
  const itemsOf = (namespace: string) => [...(namespaces.get(namespace)?.values() ?? [])]
  const everything = () => [...namespaces.keys()].flatMap(itemsOf)
  const select = (selection: Selection) => itemsOf(selection.namespace).filter((item) => isSelected(item, selection))

  const set = (item: Held): true => {
    namespaces.set(item.namespace, (namespaces.get(item.namespace) ?? new Map()).set(idOf(item), item))
    return true
  }

  const remove = (items: ReadonlyArray<Held>): number => {
    for (const item of items) {
      const siblings = namespaces.get(item.namespace)!
      siblings.delete(idOf(item))
      if (siblings.size === 0) namespaces.delete(item.namespace)
    }
    return items.length
  }

  return {
    read: (selection, keys) =>
      Effect.sync(() =>
        keys.flatMap((key) => find({ ...selection, key }) ?? []).filter((item) => isSelected(item, selection))
      ),

    list: (selection, after, limit) =>
      Effect.sync(() =>
        select(selection)
          .filter(({ key }) => byCodePoint(key, after) > 0)
          .sort(byAddress)
          .slice(0, limit)
      ),

    write: (write, expected) =>
      Effect.sync(() => {
        const found = find(write)
        const old = found && isLive(found, write.updated) ? found : undefined
        const isExpected = expected === undefined || expected === (old?.version ?? null)
        return isExpected && set({ ...write, created: old?.created ?? write.updated })
      }),

    delete: (address, now) =>
      Effect.sync(() => {
        const item = find(address)
        return item !== undefined && remove([item]) > 0 && isLive(item, now)
      }),

    deleteNamespace: (namespace, limit) => Effect.sync(() => remove(itemsOf(namespace).slice(0, limit))),

    deleteExpired: (now, limit) =>
      Effect.sync(() => {
        const expired = everything().filter((item) => !isLive(item, now))
        return remove(expired.slice(0, limit))
      }),

    occurrences: (selection, wanted) =>
      Effect.sync(() => {
        const items = select(selection)
        return {
          items: items.length,
          totalLength: items.reduce((sum, { length }) => sum + length, 0),
          postings: items.flatMap(({ key, length, terms }) =>
            wanted.filter((term) => terms.has(term)).map((term) => [key, length, term, terms.get(term)!] as const)
          )
        }
      }),

    nearest: (selection, query, limit) =>
      Effect.sync(() => {
        const items = select(selection).flatMap(({ embedding, key }) => (embedding ? { ...embedding, key } : []))
        if (items.some(({ model }) => model !== query.model)) return "other-model"
        const scored = items.map(({ key, vector }) => ({ key, score: dot(vector, query.vector) }))
        return best(scored, limit)
      }),

    unembedded: ({ after, limit, model, namespace, now }) =>
      Effect.sync(() =>
        (namespace === undefined ? everything() : itemsOf(namespace))
          .filter((item) => item.text !== "" && item.embedding?.model !== model)
          .filter((item) => isLive(item, now) && byAddress(item, after) > 0)
          .sort(byAddress)
          .slice(0, limit)
      ),

    setEmbedding: (item, embedding) =>
      Effect.sync(() => {
        const held = find(item)
        return held?.version === item.version && set({ ...held, embedding })
      }),

    probes: Effect.sync(() => Array.from(probes, ([model, vector]) => ({ model, vector }))),

    addProbe: ({ model, vector }) => Effect.sync(() => void probes.set(model, probes.get(model) ?? [...vector]))
  }
}
