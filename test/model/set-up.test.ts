// The set-up against a loopback hub. No model is downloaded here.
import { execFile } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import { once } from "node:events"
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { download } from "../../scripts/llama/download.ts"
import { startServer } from "../../scripts/llama/server.ts"
import { DownloadError } from "../../scripts/llama/setUp.ts"

const content = randomBytes(100_000)

const scratch = () => {
  const folder = mkdtempSync(join(tmpdir(), "set-up-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

const hub = async (respond) => {
  const server = createServer(respond).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  const url = `http://127.0.0.1:${server.address().port}`
  return { url, bytes: content.length, sha256: createHash("sha256").update(content).digest("hex") }
}

it("goes on with a download that broke off, and asks for nothing once it is whole", async () => {
  const file = join(scratch(), "weights")
  const ranges = []
  let first
  const source = await hub(({ headers }, response) => {
    const start = Number(/\d+/.exec(headers.range)[0])
    response.writeHead(206, { "content-length": content.length - start })
    if (ranges.push(start) > 1) return void response.end(content.subarray(start))
    first = response
    response.write(content.subarray(0, 40_000))
  })
  const broken = download(source, file).catch((error) => error)
  await expect.poll(() => statSync(`${file}.part`).size, { timeout: 60_000 }).toBe(40_000)
  first.destroy()
  expect(await broken).toBeInstanceOf(DownloadError)
  expect(existsSync(file)).toBe(false)

  await download(source, file)
  await download(source, file)
  expect(readFileSync(file).equals(content)).toBe(true)
  expect(ranges).toEqual([0, 40_000])
})

it("starts again if the hub ignores the range", async () => {
  const file = join(scratch(), "weights")
  writeFileSync(`${file}.part`, content.subarray(0, 10))
  await download(await hub((_, response) => response.end(content)), file)
  expect(readFileSync(file).equals(content)).toBe(true)
})

it("keeps nothing of a file with the wrong hash", async () => {
  const folder = scratch()
  const source = await hub((_, response) => response.end("<html>Sign in</html>"))
  await expect(download(source, join(folder, "weights"))).rejects.toThrow("SHA-256")
  expect(readdirSync(folder)).toEqual([])
})

it.each(["no-such-program", "false"])("says that the server %s did not start", async (program) => {
  vi.stubEnv("LLAMA_SERVER", program)
  onTestFinished(() => void vi.unstubAllEnvs())
  await expect(startServer("model.gguf")).rejects.toThrow(`${program} did not start`)
})

const node = (args, settings) =>
  new Promise((resolve) => {
    const env = { ...process.env, LOCAL_TOOLS: scratch(), LLAMA_SERVER: "unused", ...settings }
    execFile(process.execPath, ["--conditions=effect-stategraph-source", ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr })
    )
  })

it.each([
  ["examples/start.ts", "--local"],
  ["scripts/local.ts", "node", "test/model/run.ts"]
])("%s fails, with no stand-in, when the hub refuses the model", async (...args) => {
  const { url } = await hub((_, response) => response.writeHead(403).end())
  expect(await node(args, { HF_ENDPOINT: url })).toEqual({
    code: 69,
    stdout: "",
    stderr: expect.stringMatching(/could not be downloaded.*granite.*403/)
  })
})

it.each([
  [{ LLAMA_SERVER: "", PATH: "" }, "needs micromamba"],
  [{ LOCAL_CONTEXT_SIZE: "8k" }, "LOCAL_CONTEXT_SIZE must be"]
])("explains %j", async (settings, message) => {
  expect(await node(["scripts/local.ts"], settings)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message)
  })
})
