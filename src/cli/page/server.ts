/**
 * Calls the inspector's server.
 */
import type { Failure } from "../internal/errors.ts"

export type Query = Readonly<Record<string, string | number | undefined>>

export const NO_ANSWER = "The inspector does not answer. Is its command still running?"

const unanswered = (): never => {
  throw new Error(NO_ANSWER)
}

const call = async <A>(url: string, init: RequestInit): Promise<A> => {
  const response = await fetch(url, init).catch(unanswered)
  // The connection can also break in the middle of the body.
  const body: unknown = await response.json().catch(unanswered)
  if (response.ok) return body as A
  throw new Error((body as Failure).message)
}

export const get = <A>(name: string, query: Query = {}, signal: AbortSignal | null = null): Promise<A> => {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))
  return call(`/api/${name}?${new URLSearchParams(given)}`, { signal })
}

export const post = <A = void>(name: string, body: object): Promise<A> =>
  call(`/api/${name}`, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))
