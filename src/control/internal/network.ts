/**
 * The guarded HttpClient. It follows redirects itself, since `fetch` would do so out of its sight.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { RequestInit } from "effect/http/FetchHttpClient"
import * as Headers from "effect/http/Headers"
import * as HttpClient from "effect/http/HttpClient"
import { HttpClientError, InvalidUrlError } from "effect/http/HttpClientError"
import * as HttpClientRequest from "effect/http/HttpClientRequest"
import * as Option from "effect/Option"
import { contextOf, denied, type Grants, inForce, lists } from "./grants.ts"

type Request = HttpClientRequest.HttpClientRequest

/** The headers that follow a redirect to another origin. Any other could be a credential, such as `x-api-key`. */
const harmless = /^(accept(-encoding|-language)?|content-(type|length|encoding|language)|range|user-agent)$/

const withHeaders = (request: Request, headers: Headers.Headers): Request =>
  HttpClientRequest.makeWith(request.method, request.url, request.urlParams, request.hash, headers, request.body)

const withoutCredentials = (request: Request): Request =>
  withHeaders(request, Headers.fromInput(Object.entries(request.headers).filter(([name]) => harmless.test(name))))

/** `defaults` are the fetch options where the caller has none. */
export const guardHttpClient = (
  client: HttpClient.HttpClient,
  own?: Grants,
  defaults?: RequestInit["Service"]
): HttpClient.HttpClient => {
  const send = (first: Request, context: Context.Context<never>) => {
    const all = inForce(context, own)
    const { headers, redirect = "follow", ...init } = Context.getOrUndefined(context, RequestInit) ?? defaults ?? {}
    // With `own` in the Context, a guard beneath this one checks the hops that it follows against it too.
    const beneath = Context.add(own ? contextOf(own) : Context.empty(), RequestInit, {
      ...init,
      redirect: redirect === "follow" ? "manual" : redirect
    })
    let home: string | undefined
    let away = false

    const hop = (request: Request) => {
      const url = Option.getOrUndefined(HttpClientRequest.toUrl(request))
      // Not a TransportError, which clients and models retry.
      if (url === undefined) return Effect.fail(new HttpClientError({ reason: new InvalidUrlError({ request }) }))
      const isHttp = /^https?:$/.test(url.protocol)
      if (!isHttp || !lists(all, "network", url.origin)) {
        const cause = denied("network", isHttp ? url.origin : url.protocol)
        const reason = new InvalidUrlError({ request, cause, description: cause.message })
        return Effect.fail(new HttpClientError({ reason }))
      }
      away ||= url.origin !== (home ??= url.origin)
      return Effect.provideContext(
        client.postprocess(Effect.succeed(away ? withoutCredentials(request) : request)),
        beneath
      )
    }

    const single: HttpClient.HttpClient = HttpClient.makeWith(
      (request: Effect.Effect<Request, HttpClientError>) => Effect.flatMap(request, hop),
      Effect.succeed
    )
    // Left in the fetch options, these headers would be added to every hop.
    const extra = Headers.fromInput(new globalThis.Headers(headers))
    const request = withHeaders(first, Headers.merge(extra, first.headers))
    return (redirect === "follow" ? HttpClient.followRedirects(single, 20) : single).execute(request)
  }

  return HttpClient.makeWith(
    Effect.flatMap((request: Request) =>
      Effect.contextWith((context: Context.Context<never>) => send(request, context))
    ),
    client.preprocess
  )
}
