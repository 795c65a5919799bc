/**
 * Calls the inspector's server.
 */
import type { Failure } from "../internal/errors.ts"

const call = async <A>(url: string, init?: RequestInit): Promise<A> => {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The inspector does not answer. Is its command still running?")
  })
  const body: unknown = await response.json()
  if (response.ok) return body as A
  throw new Error((body as Failure).message)
}

export const get = <A>(name: string, query: Readonly<Record<string, string | number | undefined>> = {}): Promise<A> => {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))
  return call(`/api/${name}?${new URLSearchParams(given)}`)
}

export const post = (name: string, body: object): Promise<void> =>
  call(`/api/${name}`, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** Runs `work` one call at a time. Calls that come meanwhile share one more run, so a held key queues nothing. */
export const coalesce = (work: () => Promise<void>): (() => Promise<void>) => {
  let running: Promise<unknown> = Promise.resolve()
  let waiting: Promise<void> | undefined
  return () => {
    waiting ??= running.then(() => {
      waiting = undefined
      return work()
    })
    running = waiting.catch(() => {})
    return waiting
  }
}
