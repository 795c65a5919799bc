// Starts llama-server on a model with random weights. It installs the server from conda-forge if there is none.
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { existsSync, mkdirSync } from "node:fs"
import { setTimeout } from "node:timers/promises"
import { freePort } from "../../scripts/postgres.ts"

const PREFIX = ".tools/llama"

export default async function setup() {
  const program = process.env.LLAMA_SERVER ?? `${PREFIX}/bin/llama-server`
  if (!process.env.LLAMA_SERVER && !existsSync(program)) {
    const args = [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      `./${PREFIX}`,
      "--override-channels",
      "--channel",
      "conda-forge",
      "llama.cpp=9222=cpu_mkl*"
    ]
    if (spawnSync("micromamba", args, { stdio: "inherit" }).status !== 0) {
      throw new Error("Could not install llama.cpp with micromamba. Set LLAMA_SERVER to a llama-server of your own")
    }
  }
  mkdirSync(".tools", { recursive: true })
  execFileSync(process.execPath, ["test/llama/tiny-gguf.mjs", ".tools/tiny.gguf"])
  const port = await freePort()
  const flags = `-m .tools/tiny.gguf --host 127.0.0.1 --port ${port} --jinja -c 32768 -np 1 -t 1 --no-webui --offline --cache-ram 0`
  const server = spawn(program, flags.split(" "), { stdio: "ignore" })
  while (
    !(await fetch(`http://127.0.0.1:${port}/health`).then(
      ({ ok }) => ok,
      () => false
    ))
  ) {
    if (server.exitCode !== null) throw new Error(`llama-server ended with status ${server.exitCode}`)
    await setTimeout(100)
  }
  process.env.LLAMA_URL = `http://127.0.0.1:${port}/v1`
  return () => void server.kill()
}
