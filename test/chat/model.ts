// A stand-in behind MODEL_URL whose every word the test supplies, so that a reply stays unfinished as long as needed.
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { expect, vi } from "vitest"
import { PATIENCE } from "./app.ts"

const HEAD = { id: "r", object: "chat.completion.chunk", model: "m", created: 1 }
const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 }

const replyTo = (body, { headers }, response) => {
  const send = (chunk) => response.write(`data: ${JSON.stringify({ ...HEAD, ...chunk })}\n\n`)
  const write = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] })
  const finish = (delta, reason) => {
    write(delta)
    write({}, reason)
    send({ choices: [], usage: USAGE })
    response.end("data: [DONE]\n\n")
  }
  response.setHeader("content-type", "text/event-stream")
  return {
    body,
    headers,
    closed: new Promise((resolve) => response.on("close", resolve)),
    write: (content) => write({ content }),
    end: (content) => finish({ content }, "stop"),
    call: (name, params) => {
      const call = { index: 0, id: "c", type: "function", function: { name, arguments: JSON.stringify(params) } }
      finish({ tool_calls: [call] }, "tool_calls")
    },
    refuse: (message) =>
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }))
  }
}

export const serveModel = async () => {
  const asked = []
  const server = createServer((request, response) => {
    void json(request).then((body) => asked.push(replyTo(body, request, response)))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return {
    settings: { MODEL_URL: `http://127.0.0.1:${server.address().port}/v1`, MODEL_NAME: "m", MODEL_API_KEY: "key" },
    /** The requests that `next` has not taken. */
    asked,
    /** Waits for the next request, and gives the means to answer it. */
    next: async () => {
      await vi.waitFor(() => expect(asked).not.toEqual([]), PATIENCE)
      return asked.shift()
    },
    close: () => server.close().closeAllConnections()
  }
}
