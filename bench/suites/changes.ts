import assert from "node:assert/strict"
import { createServer } from "node:http"
import { load } from "../release.ts"
import type { Survey } from "../suite.ts"

const MEASURED_TURNS = 10

const text = (label: string) => label.padEnd(200, ".")

/** The median bytes and processor time of a short turn's stream of changes, on a thread of this many turns. */
const shortTurn = async (turns: number) => {
  const { NodeHttpServer } = await import("@effect/platform-node")
  const { Effect, Layer, ManagedRuntime } = await import("effect")
  const { Prompt } = await import("effect/ai")
  const { HttpRouter, HttpServer } = await import("effect/http")
  const { HttpApi, HttpApiBuilder } = await import("effect/http-api")
  const { Agent, Checkpointer, Messages, Thread } = await load("ours")
  const built = (part: string) => import(new URL(`../../dist/${part}/index.js`, import.meta.url).href)
  const { ThreadApi }: typeof import("../../src/http/index.ts") = await built("http")
  const { TestModel }: typeof import("../../src/testing/index.ts") = await built("testing")

  const Chats = Thread.define("chats", Agent.make({ stream: true, trim: (groups) => groups.slice(-20) }))
  const api = HttpApi.make("app").add(ThreadApi.make(Chats, { routes: ["changes"] }))
  const routes = Layer.provide(HttpApiBuilder.layer(api), ThreadApi.layer(api, Chats))
  const runtime = ManagedRuntime.make(
    Layer.provideMerge(HttpRouter.serve(routes, { disableLogger: true, disableListenLog: true }), [
      Layer.provide(Thread.layer(Chats), [Checkpointer.layerMemory, TestModel.layer(() => text("A reply"))]),
      Layer.succeed(ThreadApi.Authorization, { allows: () => Effect.succeed(true) }),
      NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: 0 })
    ])
  )
  const threads = await runtime.runPromise(Chats)
  const { address } = await runtime.runPromise(HttpServer.HttpServer)
  const earlier = Array.from({ length: turns }, (_, turn) => [
    Messages.user(text(`Request ${turn}`)),
    Prompt.makeMessage("assistant", { content: [Prompt.textPart({ text: text(`Reply ${turn}`) })] })
  ])
  await runtime.runPromise(threads.start("t", { messages: earlier.flat().slice(0, -1) }))

  const bytes: Array<number> = []
  const millis: Array<number> = []
  for (let turn = 0; turn < MEASURED_TURNS; turn++) {
    const { checkpointId } = await runtime.runPromise(threads.state("t"))
    const cpu = process.cpuUsage()
    const response = await fetch(`${HttpServer.formatAddress(address)}/threads/t/changes?after=${checkpointId}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ input: { messages: text("A request") } })
    })
    const body = await response.text()
    const { system, user } = process.cpuUsage(cpu)
    assert.ok(body.includes(`"from":{"messages":${2 * (turns + turn) + 1}}`) && body.includes('"Done"'))
    bytes.push(Buffer.byteLength(body))
    millis.push((system + user) / 1000)
  }
  await runtime.dispose()
  const median = (figures: Array<number>) => figures.toSorted((a, b) => a - b)[MEASURED_TURNS / 2]
  return { [`${turns} turns, bytes`]: median(bytes), [`${turns} turns, processor ms`]: median(millis) }
}

export default {
  title: "A short turn as a stream of changes, on a long thread",
  measure: async () => ({ ...(await shortTurn(1000)), ...(await shortTurn(10_000)) }),
  targets: (figures) => ({ "Under 20 kB at 10,000 turns": figures["10000 turns, bytes"] < 20_000 })
} satisfies Survey
