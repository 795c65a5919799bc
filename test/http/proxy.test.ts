import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Agent, Checkpointer, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { readFileSync } from "node:fs"
import { behindNginx, nginxPath } from "../support/nginx.ts"
import { serve } from "./server.ts"

const Chats = Thread.define("chats", Agent.make({ stream: true }))

const serving = (reply) =>
  serve(Chats, {
    make: { routes: ["edit"], attachments: {} },
    authorization: { allowsOptIn: () => Effect.succeed(true) },
    backend: Layer.provide(Thread.layer(Chats), [Checkpointer.layerMemory, TestModel.layer(() => reply)])
  })

const post = (body) => ({ method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })

/** Reads a response that never ends, until `text` has come. */
const readUntil = (url, init, text) =>
  Effect.promise(async (signal) => {
    const response = await fetch(url, { ...init, signal })
    let body = ""
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      body += chunk
      if (body.includes(text)) break
    }
    return { body, cacheControl: response.headers.get("cache-control") }
  }).pipe(Effect.timeout("20 seconds"))

describe.skipIf(nginxPath === undefined)("behind nginx", () => {
  it.live("every event stream arrives while its reply is still under way", () =>
    Effect.gen(function* () {
      const { threads, url } = yield* serving({ text: "Marmalade", breaks: "hangs" })
      const proxy = yield* behindNginx(`location / { proxy_pass ${url}; }`)
      const arrives = Effect.fnUntraced(function* (path, init, text = "Marmalade") {
        const { body, cacheControl } = yield* readUntil(proxy + path, init, text)
        assert.deepEqual([path, body.includes(text), cacheControl], [path, true, "no-cache"])
      })
      yield* arrives("/threads/t/stream", post({ input: { messages: "Hi" } }))
      yield* arrives("/threads/t/attach?after=0", {}, "Committed")
      yield* threads.cancel("t")
      yield* arrives("/threads/t/regenerate", post({}))
      const messages = [{ id: "m", role: "user", content: "Hi" }]
      yield* arrives("/ag-ui", post({ threadId: "u", runId: "r", messages, tools: [], context: [] }))
    })
  )

  it.live("the manual's settings let a file through that nginx would refuse", () =>
    Effect.gen(function* () {
      const { url } = yield* serving("Read")
      const [, location] = /```nginx\n([^]*?)```/.exec(readFileSync("docs/http.md", "utf8"))
      const proxy = yield* behindNginx(location.replace("http://127.0.0.1:3000", url))
      const attachments = [{ mediaType: "application/pdf", data: btoa("%PDF-1.7".padEnd(2 ** 20)) }]
      const sent = post({ input: { messages: "Read this" }, attachments })
      assert.equal((yield* Effect.promise(() => fetch(`${proxy}/threads/t/start`, sent))).status, 200)
    })
  )
})
