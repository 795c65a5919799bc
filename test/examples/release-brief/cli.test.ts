import { Effect, Random } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readdirSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json, text } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { expect, it, onTestFinished } from "vitest"
import { runBounded } from "../../../examples/release-brief/runners.ts"
import { answer } from "../../../examples/release-brief/standIn.ts"
import { caseOf, checkNoReport, checkReport, recordsIn } from "./cases.ts"
import { fails, save, succeeds, workspace } from "./support.ts"

const start = (task, flags, settings = {}) => {
  const env = { ...process.env, MODEL_URL: "", MODEL_NAME: "", MODEL_API_KEY: "", ...settings }
  const directories = ["--input", task.inputDirectory, "--output", task.outputDirectory]
  const args = [
    "--conditions=effect-stategraph-source",
    "examples/release-brief/cli.ts",
    ...directories,
    ...flags.split(" ")
  ]
  const child = spawn(process.execPath, args, { env })
  onTestFinished(() => void child.kill("SIGKILL"))
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)])
  return { child, ended: ended.then(([[code, signal], stdout, stderr]) => ({ code, signal, stdout, stderr })) }
}

/** An OpenAI-compatible server that answers like the stand-in, once `before` has let it. */
const serve = async (before: (call: number) => unknown = () => {}) => {
  const requests = []
  const respond = async (request, response) => {
    const body: any = await json(request)
    await before(requests.push({ key: request.headers.authorization, body }))
    const { content } = body.messages[1]
    const message = { role: "assistant", content: answer(JSON.parse(content[0].text ?? content)) }
    const choices = [{ index: 0, message, finish_reason: "stop" }]
    response.setHeader("content-type", "application/json")
    response.end(JSON.stringify({ id: "r", object: "chat.completion", created: 1, model: body.model, choices }))
  }
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()))
  onTestFinished(() => server.close().closeAllConnections())
  await once(server.listen(0, "127.0.0.1"), "listening")
  return { requests, env: { MODEL_URL: `http://127.0.0.1:${server.address().port}/v1`, MODEL_NAME: "mock" } }
}
const forever = new Promise(() => {})

it("stops with 2, then resumes to 0, with rounds on stderr and only the Report on stdout", async () => {
  const task = workspace()
  const stopped = await start(task, "--runner bounded --budget 1").ended
  expect(stopped).toMatchObject({ code: 2, stdout: expect.stringContaining("stopped (budget)") })
  const { code, stderr, stdout } = await start(task, "--runner bounded --resume --json").ended
  expect(code).toBe(0)
  expect(stderr).toMatch(/stand-in.*\nround 2 .*\nround 3 .*\n$/)
  await checkReport(task, JSON.parse(stdout))
})

it("reports a mistake in its flags as JSON alone", async () => {
  const { code, stdout } = await start(workspace(), "--runner quick --json").ended
  expect(JSON.parse(stdout)).toEqual({ error: "UsageError", message: expect.stringContaining("quick") })
  expect(code).toBe(1)
})

it("takes a server from a config file as Windows saves it, and obeys its network grant", async () => {
  const task = workspace()
  const { env, requests } = await serve()
  const config = `\ufeffmodel:\r\n  url: ${env.MODEL_URL}\r\n  name: mock\r\n  temperature: 0\r\n`
  const flags = `--runner bounded --json --config ${join(task.root, "brief.yaml")}`
  save(task.root, "brief.yaml", `${config}sandbox:\r\n  network: []\r\n`)
  expect(JSON.parse((await start(task, flags).ended).stdout).message).toContain('no "network" grant')
  expect(requests).toEqual([])
  save(task.root, "brief.yaml", config)
  expect((await start(task, `${flags} --resume`, { MODEL_API_KEY: "test-key" }).ended).code).toBe(0)
  expect(requests[0]).toMatchObject({ key: "Bearer test-key", body: { model: "mock", temperature: 0 } })
})

it("refuses a second process, stops cleanly on Ctrl-C, and can then go on", async () => {
  const task = workspace()
  const waiting = Promise.withResolvers()
  const { env } = await serve((call) => call === 2 && (waiting.resolve(undefined), forever))
  const { child, ended } = start(task, "--runner bounded --json", env)
  await waiting.promise
  expect(await fails(task, runBounded({ resume: true }))).toMatchObject({
    _tag: "OutputBusyError",
    message: expect.stringContaining(`Process ${child.pid}`)
  })
  child.kill("SIGINT")
  const { code, stdout } = await ended
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, error: "CancelledError" })
  expect(readdirSync(task.outputDirectory).filter((name) => /^lock|tmp$/.test(name))).toEqual([])
  checkNoReport(task.outputDirectory)
  expect(await succeeds(task, runBounded({ resume: true }))).toMatchObject({ reason: "goal", rounds: 3, modelCalls: 4 })
})

it.each([
  ["--timeout 0.3", {}, "CancelledError"],
  ["--timeout 600", { MODEL_TIMEOUT: "100 millis" }, "ModelFailedError"]
])("gives up on a silent server with %s %j", async (flag, settings, error) => {
  const { env } = await serve(() => forever)
  const { code, stdout } = await start(workspace(), `--runner bounded --json ${flag}`, { ...env, ...settings }).ended
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, error })
})

it("survives kill -9 at seeded moments", async () => {
  const task = workspace("adaptive-source-fallback")
  const output = task.outputDirectory
  const delays = Effect.runSync(Random.withSeed(Effect.replicateEffect(Random.nextIntBetween(0, 80), 5), "kill"))
  let onCall: () => unknown = () => {}
  const { env, requests } = await serve(() => onCall())
  let recorded = []
  for (const delay of delays) {
    const { child, ended } = start(task, `--runner adaptive${existsSync(output) ? " --resume" : ""}`, env)
    // Timed from the first call, since start-up takes far longer than a round. No second call is answered.
    onCall = () => {
      onCall = () => forever
      void setTimeout(delay).then(() => child.kill("SIGKILL"))
    }
    expect(await ended).toMatchObject({ signal: "SIGKILL" })
    expect(recordsIn(output).slice(0, recorded.length)).toEqual(recorded)
    recorded = recordsIn(output)
  }
  onCall = () => {}
  const report = JSON.parse((await start(task, "--runner adaptive --resume --json", env).ended).stdout)
  const { draft, trace } = caseOf("adaptive-source-fallback").expect
  expect(report).toMatchObject({ reason: "goal", snapshot: { draft } })
  expect(recordsIn(output).slice(0, recorded.length)).toEqual(recorded)
  expect(recordsIn(output).map(({ action }) => action)).toEqual(trace.map(({ action }) => action))
  expect(report.modelCalls).toBeGreaterThanOrEqual(requests.length)
  expect(report.modelCalls).toBeLessThanOrEqual(10 + delays.length)
  await checkReport(task, report)
})
