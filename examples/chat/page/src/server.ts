/** How the page reaches the server, and as whom. */
import useSWR, { type SWRConfiguration } from "swr"

/** Session storage belongs to one tab, so a customer and a member of staff can sit side by side. */
export const signedIn = sessionStorage.getItem("user") ?? ""

export const headers = { "x-demo-user": signedIn }

export const signIn = (user: string) => {
  sessionStorage.setItem("user", user)
  location.assign("/")
}

export const signOut = () => signIn("")

export const request = async (method: "GET" | "POST" | "DELETE", path: string, body?: object) => {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { ...headers, "content-type": "application/json" },
    ...(body && { body: JSON.stringify(body) })
  })
  const json = await response.json().catch(() => ({}))
  if (!response.ok) throw new Error(json.message ?? response.statusText)
  return json
}

/** `fetch` fails with a TypeError, in words that differ between browsers. */
export const explain = (error: Error) => (error instanceof TypeError ? "The connection was lost." : error.message)

const EVERY_SECOND: SWRConfiguration = {
  refreshInterval: 1000,
  dedupingInterval: 0,
  keepPreviousData: true,
  onErrorRetry: (_error, _key, _config, retry) => void setTimeout(() => void retry(), 1000)
}

/** Keeps asking for something that can change without this page's doing. `null` asks for nothing. */
export const usePolled = <A>(path: string | null) =>
  useSWR<A, Error>(path, (path: string) => request("GET", path), EVERY_SECOND)
