/**
 * The page's state is its address, so every view can be reloaded, passed on and gone back to.
 */
import { useEffect, useMemo, useState } from "preact/hooks"

export interface Address {
  /** `waiting` shows what waits for a person in place of a thread. */
  readonly view?: string | undefined
  readonly graph?: string | undefined
  readonly thread?: string | undefined
  /** The chosen checkpoint. Without one, the page follows the newest. */
  readonly step?: string | undefined
  /** A subgraph to draw in place of the chosen step's graph: its path. */
  readonly inside?: string | undefined
  readonly tab?: string | undefined
  /** The list's filters: its graph, a status and a part of an id. */
  readonly of?: string | undefined
  readonly status?: string | undefined
  readonly search?: string | undefined
  /** A value that the listed threads have in their metadata. */
  readonly [where: `where.${string}`]: string | undefined
  /** How many threads come before the list's page. */
  readonly offset?: string | undefined
}

/** Changes some parts of the address. With `replace`, as for a key press, the Back button skips the old one. */
export type Go = (change: Address, how?: "push" | "replace") => void

const parse = (hash: string): Address => Object.fromEntries(new URLSearchParams(hash.slice(1)))

const print = (address: Address): string =>
  `#${new URLSearchParams(Object.entries(address).filter(([name, part]) => (name.startsWith("where.") ? part !== undefined : part)))}`

/** The change that opens a thread at its newest step, and keeps the list's filters. */
export const toThread = ({ graph, id }: { readonly graph: string; readonly id: string }): Address => ({
  view: undefined,
  graph,
  thread: id,
  step: undefined,
  inside: undefined
})

export const useAddress = (): readonly [Address, Go] => {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const read = () => setHash(location.hash)
    addEventListener("hashchange", read)
    return () => removeEventListener("hashchange", read)
  }, [])
  const go: Go = (change, how = "push") => {
    const next = print({ ...parse(location.hash), ...change })
    if (next !== location.hash) history[how === "push" ? "pushState" : "replaceState"](null, "", next)
    setHash(next)
  }
  return [useMemo(() => parse(hash), [hash]), go]
}
