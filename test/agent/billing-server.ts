// A loopback Chat Completions server whose replies carry a chosen usage or status, with both of Effect's clients.
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { OpenRouterClient, OpenRouterLanguageModel } from "@effect/ai-openrouter"
import { Effect, Layer, Redacted } from "effect"
import { ModelNode } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

const CLIENTS = {
  "openai-compat": (apiUrl) =>
    OpenAiLanguageModel.layer({ model: "m" }).pipe(
      Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
      Layer.provide(OpenAiClient.layer({ apiUrl }))
    ),
  openrouter: (apiUrl) =>
    Layer.provide(
      OpenRouterLanguageModel.layer({ model: "x/m" }),
      OpenRouterClient.layer({ apiUrl, apiKey: Redacted.make("none") })
    )
}

export const clients = Object.keys(CLIENTS)

const respond = (response, { stream }, { calls, error, headers, status, usage }) => {
  const sendJson = (code, body) =>
    response.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(body))
  if (status) return sendJson(status, { error: { message: "no", code: status, ...error } })
  const head = { id: "r", model: "m", created: 1, system_fingerprint: "fp" }
  const tool_calls = calls?.map((name, index) => ({
    index,
    id: `c${index}`,
    type: "function",
    function: { name, arguments: "{}" }
  }))
  const message = { role: "assistant", content: calls ? null : "Done", tool_calls }
  const finish_reason = calls ? "tool_calls" : "stop"
  if (!stream)
    return sendJson(200, { ...head, object: "chat.completion", usage, choices: [{ index: 0, finish_reason, message }] })
  const event = (delta, finish_reason, more) =>
    `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }], ...more })}\n\n`
  response.writeHead(200, { "content-type": "text/event-stream" })
  return response.end(`${event(message, null)}${event({}, finish_reason, { usage })}data: [DONE]\n\n`)
}

/** Serves the replies in order, and the last for good. Gives the model's Layer, and the requests so far. */
export const serve = Effect.fnUntraced(function* (client, ...replies) {
  const requests = []
  const server = createServer((request, response) => {
    void json(request).then((body) => respond(response, body, replies[requests.push(body) - 1] ?? replies.at(-1)))
  })
  yield* Effect.acquireRelease(
    Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  const model = Layer.provide(CLIENTS[client](`http://127.0.0.1:${server.address().port}/v1`), FetchHttpClient.layer)
  return { model, requests }
})
