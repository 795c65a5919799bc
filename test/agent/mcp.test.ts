// The tools of a real MCP server process, on a thread in SQLite, through both of Effect's clients.
import { NodeServices } from "@effect/platform-node"
import { assert, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Agent, Budget } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { McpClient, McpProtocol } from "effect/ai"
import { ChildProcess } from "effect/process"
import { readFileSync, writeFileSync } from "node:fs"
import { freshFile } from "../support/stores.ts"
import { clients, serve } from "./billing-server.ts"
import { question, threadsOf } from "./fixtures.ts"

/** Starts the server. `open` gives an agent whose model calls one tool and then answers. */
const shop = Effect.gen(function* () {
  const log = yield* freshFile
  writeFileSync(log, "")
  const connection = yield* Layer.build(
    McpClient.layerStdio({
      name: "test",
      version: "1",
      protocol: McpProtocol.v2025_11_25,
      command: ChildProcess.make(process.execPath, [`${import.meta.dirname}/mcp-shop.ts`, log])
    }).pipe(Layer.provide(NodeServices.layer))
  )
  const server = yield* Effect.provideContext(McpClient.McpClient, connection)
  const tools = yield* server.listTools()
  const open = Effect.fnUntraced(function* (name, options, client = "openai-compat") {
    const agent = Agent.make({ toolkit: yield* McpClient.toolkit(server, { tools, ...options }) })
    const { model, requests } = yield* serve(client, { calls: [name] }, {})
    const services = yield* Layer.build(Layer.merge(model, SqlCheckpointer.layerSqlite(yield* freshFile)))
    const told = () => requests.at(-1).messages.find(({ role }) => role === "tool").content
    return { agent, model, told, threads: Effect.provideContext(threadsOf(agent), services) }
  })
  // Messages arrive in order, so once the list is back every earlier call has been logged.
  const received = (name) =>
    Effect.map(
      Effect.ignore(server.listTools()),
      () =>
        readFileSync(log, "utf8")
          .split("\n")
          .filter((line) => line === name).length
    )
  return { open, received }
})

it.live("does not send a call again after it timed out or its server died, unless it is safe to repeat", () =>
  Effect.gen(function* () {
    const { open, received } = yield* shop
    const twice = Effect.fnUntraced(function* (name, timeout) {
      const { threads } = yield* open(name, { timeout, trustAnnotations: true })
      assert.equal((yield* Effect.flip((yield* threads).start("t", question)))._tag, "McpClientError")
      const { failure, success } = yield* Effect.result((yield* threads).continue("t"))
      return [success?.questions[0].kind ?? failure.reason._tag, yield* received(name)]
    })
    assert.deepEqual(yield* twice("slow", 200), ["unknown-outcome", 1])
    assert.deepEqual(yield* twice("slow_lookup", 200), ["TimeoutError", 2])
    assert.deepEqual(yield* twice("crash"), ["unknown-outcome", 1])
  })
)

it.live("tries a call again that the server reported as failed, and tells the model of a timeout truthfully", () =>
  Effect.gen(function* () {
    const { open, received } = yield* shop
    const declined = yield* (yield* open("declined")).threads
    yield* Effect.flip(declined.start("t", question))
    assert.deepEqual(
      [(yield* Effect.flip(declined.continue("t"))).reason._tag, yield* received("declined")],
      ["ToolError", 2]
    )

    const { threads, told } = yield* open("slow", { failureMode: "return", timeout: 50 })
    assert.equal((yield* (yield* threads).start("t", question))._tag, "Done")
    assert.match(told(), /unknown, and it may have taken effect: MCP .* deadline exceeded/)
  })
)

const CHART = {
  "openai-compat": "Sales\n[image/png omitted]",
  openrouter: [
    { type: "text", text: "Sales" },
    { type: "image_url", image_url: { url: "data:image/png;base64,BwcH" } }
  ]
}

it.live("gives the model an error result and an image, also once they have been stored", () =>
  Effect.gen(function* () {
    const { open } = yield* shop
    for (const client of clients) {
      const toldOf = Effect.fnUntraced(function* (name, options) {
        const { threads, told } = yield* open(name, options, client)
        yield* (yield* threads).start("t", question)
        const first = told()
        yield* (yield* threads).start("t", question)
        assert.deepEqual(told(), first)
        return first
      })
      for (const options of [{ failureMode: "return" }, { failureMode: "return", resultMode: "complete" }]) {
        assert.equal(yield* toldOf("declined", options), "The tool reported an error:\nCard declined\nTry another")
        assert.deepEqual(yield* toldOf("chart", options), CHART[client])
      }
      assert.deepEqual(yield* toldOf("chart", {}), CHART[client])
    }
  })
)

it.live("does not take an image's bytes for text when it reserves tokens", () =>
  Effect.gen(function* () {
    const { agent, model } = yield* (yield* shop).open("photo", { resultMode: "complete" })
    const { messages } = yield* Effect.provide(agent.invoke(question), [model, Budget.layer({ tokens: 1000 })])
    assert.lengthOf(messages, 4)
  })
)
