// A loopback Chat Completions server that keeps one provider's rules, with one of Effect's clients in front of it.
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { OpenRouterClient, OpenRouterLanguageModel } from "@effect/ai-openrouter"
import { Effect, Layer } from "effect"
import { ModelNode } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

const CLIENTS = {
  compat: [OpenAiLanguageModel, OpenAiClient, OpenAiClient.OpenAiClient],
  openRouter: [OpenRouterLanguageModel, OpenRouterClient, OpenRouterClient.OpenRouterClient]
}

const head = { id: "r", model: "m", created: 1, system_fingerprint: "f" }
const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 }

const sendJson = (response, status, body, headers) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body))

/** A provider that numbers its calls sends their arguments in two pieces, and the others send each call whole. */
const fragmentsOf = (call, index, numbering) => {
  if (numbering) return [{ ...call, index: numbering(index) }]
  const { arguments: text, name } = call.function
  return [
    { ...call, index, function: { name, arguments: text.slice(0, 3) } },
    { index, function: { arguments: text.slice(3) } }
  ]
}

const sendStream = (response, { content, tool_calls = [], ...rest }, finish_reason, numbering) => {
  const fragments = tool_calls.flatMap((call, index) => fragmentsOf(call, index, numbering))
  const deltas = [rest, { content }, ...fragments.map((fragment) => ({ tool_calls: [fragment] }))]
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage }
  ].map((chunk) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk })}\n\n`)
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`${chunks.join("")}data: [DONE]\n\n`)
}

/**
 * `script` is a list or a function of the request. A reply is a text, `{ calls: [[name, arguments]], finish }`, a
 * provider's `{ refusal }`, or a raw `{ status, body, headers }`. `bare` leaves `layerStrictStreams` out.
 */
export const serve = Effect.fnUntraced(function* (provider, client, script, { bare = false } = {}) {
  const requests = []
  const direct = client === "compat"
  const respond = (body, response) => {
    const count = requests.push(body)
    const complaint = provider.rules.map((rule) => rule(body)).find(Boolean)
    const scripted = () => (typeof script === "function" ? script(body, count - 1) : script[count - 1])
    const reply = complaint ? { refusal: { error: { message: complaint } } } : scripted()
    if (reply.status) return sendJson(response, reply.status, reply.body, reply.headers)
    if (reply.refusal) {
      // OpenRouter wraps a provider's error: https://github.com/lobehub/lobehub/issues/7298
      const metadata = { raw: JSON.stringify(reply.refusal) }
      const wrapped = { error: { code: 400, message: "Provider returned error", metadata } }
      return sendJson(response, 400, direct ? reply.refusal : wrapped)
    }
    const reasoning = provider.reasoning?.(body) ?? {}
    const tool_calls = reply.calls?.map(([name, text], index) => ({
      id: `c${count}-${index}`,
      type: "function",
      function: { name, arguments: text },
      ...(direct && index === 0 && reasoning.firstCall)
    }))
    const content = tool_calls ? null : reply
    const message = { role: "assistant", content, tool_calls, ...reasoning[direct ? "direct" : "openRouter"] }
    const finish_reason = reply.finish ?? (tool_calls ? (provider.finishWithCalls ?? "tool_calls") : "stop")
    if (body.stream) return sendStream(response, message, finish_reason, provider.index)
    const choices = [{ index: 0, message, finish_reason }]
    return sendJson(response, 200, { ...head, object: "chat.completion", choices, usage })
  }
  const server = createServer((request, response) => void json(request).then((body) => respond(body, response)))
  yield* Effect.acquireRelease(
    Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  const [Model, Client, key] = CLIENTS[client]
  const model = Model.layer({ model: provider.model }).pipe(
    Layer.provide(bare ? Layer.empty : ModelNode.layerStrictStreams(key)),
    Layer.provide(Client.layer({ apiUrl: `http://127.0.0.1:${server.address().port}/v1` })),
    Layer.provide(FetchHttpClient.layer)
  )
  return { requests, model, on: Effect.provide(model) }
})
