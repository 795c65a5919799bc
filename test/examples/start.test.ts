import { execFile } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { answer } from "../../examples/release-brief/standIn.ts"
import { inspect } from "../cli/command.ts"

const run = (name, settings = {}) =>
  new Promise((resolve) => {
    const TMPDIR = mkdtempSync(join(tmpdir(), "start-"))
    onTestFinished(() => rmSync(TMPDIR, { recursive: true }))
    const env = {
      ...process.env,
      TMPDIR,
      MODEL_URL: "",
      MODEL_NAME: "",
      MODEL_API_KEY: "",
      MODEL_JSON_SCHEMA: "false",
      ...settings
    }
    const args = ["--conditions=effect-stategraph-source", `examples/${name}.ts`]
    execFile(process.execPath, args, { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr })
    )
  })

it("gathers three facts", async () => {
  expect((await run("three-facts")).stdout).toMatch(/fact#1.*fact#2.*fact#3.*turns: .*4/s)
})

it("shows the agent on a labelled stand-in, the runaway, then a release brief", async () => {
  const { code, stdout } = await run("start")
  expect(stdout).toMatch(
    /stand-in.*user.*calls get_weather.*It is 18°C.*GraphRecursionError.*Done with 18 messages.*Paused/s
  )
  expect(stdout).toMatch(/not found in wiki.*completed \(goal\) after 8 rounds/s)
  expect(readFileSync(/Saved as (.*)/.exec(stdout)[1], "utf8")).toContain("- version: 4.12.0")
  expect(code).toBe(0)

  const [, store, file] = /npm run -s cli -- inspect "(.*)" --module (.*)\n$/.exec(stdout)
  const { url, stop } = await inspect(store, "--module", file)
  onTestFinished(stop)
  const graphs = await (await fetch(`${url}/api/graphs`)).json()
  expect(graphs).toEqual(["searches", "support", "weather"].map((name) => ({ name, runnable: true })))
})

it.each(["false", "true"])("uses an OpenAI-compatible server, with MODEL_JSON_SCHEMA=%s", async (MODEL_JSON_SCHEMA) => {
  const requests = []
  const respond = async (request, response) => {
    const body = await json(request)
    const first = requests.push({ url: request.url, key: request.headers.authorization, body }) === 1
    const call = { id: "c1", type: "function", function: { name: "get_weather", arguments: '{"city":"Oslo"}' } }
    const asked = body.messages[1].content
    const content = body.tools ? "Mild." : answer(JSON.parse(asked[0].text ?? asked))
    const message = { role: "assistant", ...(first ? { content: null, tool_calls: [call] } : { content }) }
    const choices = [{ index: 0, message, finish_reason: first ? "tool_calls" : "stop" }]
    response.setHeader("content-type", "application/json")
    response.end(JSON.stringify({ id: "r", object: "chat.completion", created: 1, model: body.model, choices }))
  }
  const server = createServer((request, response) => void respond(request, response)).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  const MODEL_URL = `http://127.0.0.1:${server.address().port}/v1`
  const { code, stdout, stderr } = await run("start", {
    MODEL_URL,
    MODEL_NAME: "mock",
    MODEL_API_KEY: "test-key",
    MODEL_JSON_SCHEMA
  })
  expect(code, stderr).toBe(0)
  expect(stdout).toMatch(/Model: mock.*sunny in Oslo.*Mild\..*Model: mock.*Done: Mild\..*completed \(goal\)/s)
  expect(requests[1]).toMatchObject({ url: "/v1/chat/completions", key: "Bearer test-key", body: { model: "mock" } })
  expect(requests[1].body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"])
  const formats = requests.filter(({ body }) => !body.tools).map(({ body }) => body.response_format?.type)
  expect(new Set(formats)).toEqual(new Set([MODEL_JSON_SCHEMA === "true" ? "json_schema" : undefined]))
  expect(JSON.stringify(requests)).not.toContain("stategraph")
})

it.each([
  [{ MODEL_NAME: "mock" }, "MODEL_URL is not set"],
  [{ MODEL_URL: "nonsense" }, "MODEL_NAME is not set"],
  [{ MODEL_URL: "nonsense", MODEL_NAME: "mock" }, "MODEL_URL must be a URL"]
])("explains the settings %j", async (settings, message) => {
  expect(await run("start", settings)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) })
})
