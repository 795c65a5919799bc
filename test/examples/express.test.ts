import { Effect, Layer } from "effect"
import { TestModel } from "effect-stategraph/testing"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { expect, it, onTestFinished } from "vitest"
import { listen } from "../../examples/express/app.ts"
import { freePort } from "../../scripts/postgres.ts"

const call = { toolCalls: [{ name: "count_stock", params: { product: "kettle" } }] }
const echo = ({ content }) => (content.at(-1).role === "tool" ? `Got ${content.at(-1).content[0].result}` : call)

const start = async (script, countStock) => {
  const released = []
  const resource = Layer.effectDiscard(Effect.addFinalizer(() => Effect.sync(() => released.push("model"))))
  const { close, server } = await listen(
    0,
    Layer.merge(TestModel.layer(script, { strict: true }), resource),
    countStock
  )
  onTestFinished(() => (server.listening ? close(0) : undefined))
  const post = (path, init?) =>
    fetch(`http://127.0.0.1:${server.address().port}${path}`, { method: "POST", body: "Kettles?", ...init })
  return { close, post, released }
}

/** A tool that waits to be aborted. */
const hanging = () => {
  const [begun, aborted] = [Promise.withResolvers(), Promise.withResolvers()]
  const tool = (_, signal) => (
    begun.resolve(),
    signal.addEventListener("abort", aborted.resolve),
    new Promise(() => {})
  )
  return { tool, begun: begun.promise, aborted: aborted.promise }
}

it("answers with a Promise function as a tool, and tells the model of its rejection", async () => {
  const results = [() => Promise.resolve(3), () => Promise.reject(new Error("offline"))]
  const { post } = await start(echo, () => results.shift()())
  expect(await (await post("/ask")).json()).toEqual({ answer: "Got 3" })
  expect(await (await post("/ask")).json()).toEqual({ answer: "Got Error: offline" })
})

it("streams events, and keeps each error's tag", async () => {
  const { post } = await start(
    () => call,
    async () => 3
  )
  const lines = (await (await post("/stream")).text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
  expect(lines.slice(0, 2)).toMatchObject([{ _tag: "ToolCall" }, { _tag: "ToolResult", result: 3 }])
  expect(lines.at(-1)).toEqual({ error: "RepeatError" })
  const [stuck, empty] = [await post("/ask"), await post("/ask", { body: undefined })]
  expect([stuck.status, await stuck.json()]).toEqual([422, { error: "RepeatError" }])
  expect([empty.status, await empty.json()]).toEqual([400, { error: "InvalidInputError" }])
})

it.each(["/ask", "/stream"])("aborts the tool when the client of %s goes", async (path) => {
  const { aborted, begun, tool } = hanging()
  const { post } = await start(echo, tool)
  const client = new AbortController()
  const reply = post(path, { signal: client.signal }).then((response) => response.text())
  await begun
  client.abort()
  await expect(reply).rejects.toThrow("aborted")
  expect(await aborted).toMatchObject({ type: "abort" })
})

it("replies to a running request at shutdown, and then releases its Layers", async () => {
  const { begun, tool } = hanging()
  const { close, post, released } = await start(echo, tool)
  const reply = post("/ask")
  await begun
  await close(10)
  expect([(await reply).status, await (await reply).json()]).toEqual([503, { error: "RunAbortedError" }])
  expect(released).toEqual(["model"])
})

it("runs as a program, and ends cleanly on SIGTERM", async () => {
  const PORT = String(await freePort())
  const env = { ...process.env, PORT, MODEL_URL: "", MODEL_NAME: "", MODEL_API_KEY: "" }
  const child = spawn(process.execPath, ["--conditions=effect-stategraph-source", "examples/express/main.ts"], { env })
  onTestFinished(() => void child.kill("SIGKILL"))
  const ask = async () => (await fetch(`http://127.0.0.1:${PORT}/ask`, { method: "POST", body: "Kettles?" })).json()
  await new Promise((ready) => child.stdout.on("data", (text) => String(text).includes("curl") && ready()))
  expect(await ask()).toEqual({ answer: "Three are left." })
  child.kill("SIGTERM")
  expect(await once(child, "exit")).toEqual([0, null])
})
