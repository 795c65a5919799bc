import { NodeFileSystem, NodeHttpClient } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Sandbox } from "effect-stategraph"
import { FetchHttpClient, HttpBody, HttpClient } from "effect/http"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { platform, sandbox, verdict } from "./sandbox-fixtures.ts"

/** Redirects to its `to` parameter, and notes each request. */
const serve = Effect.acquireRelease(
  Effect.callback((resume) => {
    const seen = []
    const answer = async (request, response) => {
      seen.push({ method: request.method, headers: request.headers, body: await text(request) })
      const query = new URL(request.url, "http://127.0.0.1").searchParams
      const location = request.url === "/circle" ? "/circle" : query.get("to")
      if (location) response.writeHead(Number(query.get("status") ?? 302), { location })
      response.end("hello")
    }
    const server = createServer((request, response) => void answer(request, response)).listen(0, "127.0.0.1", () => {
      const url = `http://127.0.0.1:${server.address().port}`
      const to = (next, status = 302) => `${url}/?status=${status}&to=${encodeURIComponent(next)}`
      resume(Effect.succeed({ server, seen, url, to }))
    })
  }),
  ({ server }) => Effect.sync(() => server.close().closeAllConnections())
)

const scenario = (name, granted, body, beneath) =>
  it.live(name, () =>
    Effect.gen(function* () {
      const [a, b] = [yield* serve, yield* serve]
      const run = Effect.gen(() => body(a, b))
      yield* Effect.provide(run, sandbox({ network: granted(a.url, b.url) }, beneath))
    })
  )
const first = (a) => [a]
const all = () => ["*"]

describe.each([
  ["fetch", platform],
  ["node:http", Layer.merge(NodeFileSystem.layer, NodeHttpClient.layerNodeHttp)]
])("over %s", (_, beneath) => {
  const test = (name, granted, body) => scenario(name, granted, body, beneath)

  test("only the exact origin is called", first, function* (a, b) {
    expect(yield* (yield* HttpClient.get(`${a.url}/path`)).text).toBe("hello")
    const others = [b.url, a.url.replace("http", "https"), b.url.replace("//", `//${new URL(a.url).host}@`)]
    for (const url of others) expect(yield* verdict(HttpClient.get(url))).toBe("network")
    expect((yield* Effect.flip(HttpClient.get(b.url))).message).toMatch(`no "network" grant for "${b.url}"`)
    expect([a.seen.length, b.seen.length]).toEqual([1, 0])
  })

  test("every redirect hop is checked", first, function* (a, b) {
    expect((yield* HttpClient.get(a.to("/next"))).status).toBe(200)
    for (const status of [301, 302, 303, 307, 308]) {
      expect(yield* verdict(HttpClient.get(a.to(a.to(b.to(a.url), status))))).toBe("network")
    }
    expect(b.seen).toEqual([])
  })

  test("credentials stay with their origin", all, function* (a, b) {
    const headers = { authorization: "secret", cookie: "secret", "x-token": "secret", accept: "text/plain" }
    yield* HttpClient.post(a.to(a.to(b.to(a.url), 307), 307), { headers, body: HttpBody.text("body") })
    expect(a.seen[1].headers).toMatchObject(headers)
    expect(b.seen).toMatchObject([{ method: "POST", body: "body", headers: { accept: "text/plain" } }])
    expect(a.seen[2]).toMatchObject({ method: "GET", body: "" })
    expect(JSON.stringify([b.seen, a.seen[2]])).not.toMatch("secret")
  })

  test("endless redirects end", first, function* (a) {
    expect((yield* HttpClient.get(`${a.url}/circle`)).status).toBe(302)
    expect(a.seen).toHaveLength(21)
  })
})

const withInit = (init) => Effect.provideService(FetchHttpClient.RequestInit, init)

scenario("fetch options cannot turn the check off", first, function* (a, b) {
  expect(yield* verdict(HttpClient.get(a.to(b.url)).pipe(withInit({ redirect: "follow" })))).toBe("network")
  expect((yield* HttpClient.get(a.to(b.url)).pipe(withInit({ redirect: "manual" }))).status).toBe(302)
  expect(b.seen).toEqual([])
})

scenario("headers in fetch options stay with their origin", all, function* (a, b) {
  yield* HttpClient.get(a.to(b.url)).pipe(withInit({ headers: { Authorization: "secret" } }))
  expect([a.seen[0].headers.authorization, b.seen[0].headers.authorization]).toEqual(["secret", undefined])
})

scenario("* covers HTTP alone", all, function* () {
  expect(yield* verdict(HttpClient.get("data:,hello"))).toBe("network")
})

scenario("a client captured earlier obeys a narrower policy", all, function* (a, b) {
  const client = yield* HttpClient.HttpClient
  expect(yield* Sandbox.narrow(verdict(client.get(a.to(b.url))), { network: [`${a.url}/`] })).toBe("network")
  expect(yield* verdict(client.get(a.to(b.url)))).toBe("ok")
})

scenario("a nested sandbox's client keeps its own policy on redirects", all, function* (a, b) {
  const client = yield* Effect.provide(HttpClient.HttpClient, Sandbox.layer({ network: [a.url] }))
  expect(yield* verdict(client.get(a.to(b.url)))).toBe("network")
})
