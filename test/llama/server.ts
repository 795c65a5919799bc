// Starts llama-server on a model with random weights.
import { execFileSync } from "node:child_process"
import { mkdirSync } from "node:fs"
import { startServer } from "../../scripts/llama/server.ts"

const FILE = ".tmp/tiny.gguf"

export default async function setup() {
  mkdirSync(".tmp", { recursive: true })
  execFileSync(process.execPath, ["test/llama/tiny-gguf.mjs", FILE])
  const { stop, url } = await startServer(FILE, { contextSize: 32_768, threads: 1, flags: ["--cache-ram", "0"] })
  process.env.LLAMA_URL = url
  return stop
}
