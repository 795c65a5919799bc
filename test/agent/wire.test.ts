// The agent through @effect/ai-openai-compat, against a loopback server.
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { NodeFileSystem } from "@effect/platform-node"
import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Redacted, Schedule } from "effect"
import { Agent, Messages, ModelNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { FetchHttpClient } from "effect/http"
import { once } from "node:events"
import { readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { freshFile } from "../support/stores.ts"
import { calls, question, results, scenario, toolkit } from "./fixtures.ts"

const head = { id: "r", created: 1, model: "m" }
const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] })}\n\n`
const sse = (response) => response.writeHead(200, { "content-type": "text/event-stream" })
const reply =
  (content, ...args) =>
  (response, body) => {
    const tool_calls = args.map((text, index) => ({
      index,
      id: `c${index}`,
      type: "function",
      function: { name: "look", arguments: text }
    }))
    const message = { role: "assistant", content, ...(args.length > 0 && { tool_calls }) }
    const finish_reason = args.length > 0 ? "tool_calls" : "stop"
    if (body.stream) return sse(response).end(`${chunk(message)}${chunk({}, finish_reason)}data: [DONE]\n\n`)
    response.writeHead(200, { "content-type": "application/json" })
    response.end(
      JSON.stringify({ ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }] })
    )
  }
const status = (code, headers) => (response) => response.writeHead(code, headers).end('{"error":{"message":"no"}}')

/** Serves the replies in order, and the last for good. */
const serve = Effect.fnUntraced(function* (...replies) {
  const times = []
  const server = createServer((request, response) => {
    const respond = replies[Math.min(times.push(Date.now()), replies.length) - 1]
    void json(request).then((body) => respond(response, body))
  })
  yield* Effect.acquireRelease(
    Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  const model = OpenAiLanguageModel.layer({ model: "m" }).pipe(
    Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
    Layer.provide(
      OpenAiClient.layer({ apiUrl: `http://127.0.0.1:${server.address().port}/v1`, apiKey: Redacted.make("sk-key") })
    ),
    Layer.provide(FetchHttpClient.layer)
  )
  return {
    times,
    model,
    run: (options, run) =>
      Effect.provide(Agent.make({ retry: Schedule.recurs(1), ...options }).invoke(question, run), model)
  }
})

const FAULTS = {
  "a 500": [status(500), "InternalProviderError"],
  "a reset": [(response) => response.destroy(), "NetworkError"],
  "a reset within a stream": [
    (response) => sse(response).write(chunk({ content: "Hel" }), () => response.destroy()),
    "InvalidOutputError"
  ],
  "a stream that ends early": [(response) => sse(response).end(chunk({ content: "Hel" })), "unknown"],
  "a stream that carries an error": [
    (response) =>
      sse(response).end(`${chunk({ content: "Hel" })}data: {"error":{"message":"overloaded"}}\n\ndata: [DONE]\n\n`),
    "InternalProviderError"
  ]
}

for (const [name, [fault, reason]] of Object.entries(FAULTS)) {
  it.live(`retries ${name}, and fails typed if it stays`, () =>
    Effect.gen(function* () {
      const { run } = yield* serve(fault, reply("Hello"), fault)
      assert.deepEqual((yield* run({ stream: true })).messages.map(Messages.text), ["q", "Hello"])
      const error = yield* Effect.flip(run({ stream: true }))
      assert.equal(error.reason._tag ?? error.reason, reason)
    })
  )
}

it.live("waits out a 429, and does not retry a 401", () =>
  Effect.gen(function* () {
    const { run, times } = yield* serve(status(429, { "retry-after": "1" }), reply("Hello"), status(401))
    yield* run()
    assert.isAtLeast(times[1] - times[0], 990)
    assert.deepEqual([(yield* Effect.flip(run())).reason._tag, times.length], ["AuthenticationError", 3])
  })
)

for (const stream of [false, true]) {
  it.live(`closes the socket on abort (stream: ${stream})`, () =>
    Effect.gen(function* () {
      const controller = new AbortController()
      const closed = Promise.withResolvers()
      const { run } = yield* serve((response) => {
        response.on("close", closed.resolve)
        controller.abort()
      })
      const fiber = yield* Effect.forkChild(Effect.flip(run({ stream }, { signal: controller.signal })))
      yield* Effect.promise(() => closed.promise)
      assert.equal((yield* Fiber.join(fiber))._tag, "RunAbortedError")
    })
  )

  it.live(`answers arguments that are not JSON, and runs their sibling (stream: ${stream})`, () =>
    scenario([], function* (ran) {
      const mixed = reply(null, '{"n":1}', '{"n":12', '{"n":3}')
      const { run } = yield* serve(mixed, reply("done"))
      assert.match(results(yield* run({ toolkit, stream }))[1], /not complete JSON/)
      assert.deepEqual(ran, ["look 1", "look 3"])
    })
  )

  it.live(`records replies without secrets, and replays them offline (stream: ${stream})`, () =>
    scenario([], function* () {
      const file = yield* freshFile
      const options = { secrets: [Redacted.make("hunter2")] }
      const { model, times } = yield* serve(reply("Trying hunter2", '{"n":1}'), reply("done"))
      const run = (layer, messages = "my password is hunter2") =>
        Effect.provide(Agent.make({ toolkit, stream }).invoke({ messages }), layer)
      const live = yield* run(Layer.provide(TestModel.layerRecord(file, options), model))
      assert.notMatch(readFileSync(file, "utf8"), /hunter2|sk-key|password/)

      writeFileSync(file, `\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`)
      const replayed = yield* run(TestModel.layerReplay(file, options))
      assert.deepEqual(
        [results(replayed), Messages.answer(replayed.messages), times.length],
        [results(live), "done", 2]
      )
      assert.include(String(yield* Effect.exit(run(TestModel.layerReplay(file, options), "other"))), "Record it again")
      writeFileSync(file, '{"version":2,"replies":[]}')
      assert.include((yield* Effect.flip(run(TestModel.layerReplay(file)))).message, "version")
    }).pipe(Effect.provide(NodeFileSystem.layer))
  )
}

it.live("replays a reply whose arguments were not JSON", () =>
  scenario(
    ({ content }) => (content.length === 1 ? calls({ name: "look", unparsable: "{" }) : "done"),
    function* () {
      const file = yield* freshFile
      const run = (layer) => Effect.map(Effect.provide(Agent.make({ toolkit }).invoke(question), layer), results)
      const live = yield* run(TestModel.layerRecord(file))
      assert.match(live[0], /not complete JSON/)
      assert.deepEqual(yield* run(TestModel.layerReplay(file)), live)
    }
  ).pipe(Effect.provide(NodeFileSystem.layer))
)
