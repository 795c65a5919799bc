/** Serves a GGUF file with llama.cpp, on a free port of this machine alone. */
import { spawn } from "node:child_process"
import { setTimeout } from "node:timers/promises"
import { freePort } from "../postgres.ts"
import { llamaProgram } from "./install.ts"
import { SetUpError } from "./setUp.ts"

export interface ServerOptions {
  /** The most tokens that a prompt and its reply may have together. 8,192 by default. */
  readonly contextSize?: number | undefined
  /** By default, LLAMA_ARG_THREADS or else one for each core. */
  readonly threads?: number | undefined
  /** More of llama-server's own flags. They override the ones set here. */
  readonly flags?: ReadonlyArray<string> | undefined
}

export interface Server {
  /** The base URL of its OpenAI-compatible API. */
  readonly url: string
  readonly stop: () => Promise<void>
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const

const isReady = (origin: string): Promise<boolean> =>
  fetch(`${origin}/health`).then(
    ({ ok }) => ok,
    () => false
  )

/** Resolves once the model is loaded. The server is also stopped when this process exits or is told to end. */
export const startServer = async (file: string, options: ServerOptions = {}): Promise<Server> => {
  const { contextSize = 8192, flags = [], threads } = options
  const program = await llamaProgram("llama-server")
  const port = await freePort()
  const args = [
    ["--model", file, "--host", "127.0.0.1", "--port", port, "--ctx-size", contextSize],
    threads === undefined ? [] : ["--threads", threads],
    // With one slot, requests wait their turn and each has the whole context.
    ["--parallel", 1, "--jinja", "--no-webui", "--offline"],
    // Agents that take turns have different prompts. This many megabytes keep each one's from being read again.
    ["--cache-ram", 1024],
    flags
  ]
  const child = spawn(program, args.flat().map(String), { stdio: ["ignore", "ignore", "pipe"] })
  let log = ""
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-2000)))
  child.on("error", ({ message }) => (log = message))

  // It has nothing to save, and a gentler signal would wait for the reply that it is writing.
  const kill = () => void child.kill("SIGKILL")
  const onSignal = (signal: NodeJS.Signals) => {
    kill()
    // Listening took away the signal's usual effect, which is to end this process.
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal)
  }
  process.once("exit", kill)
  for (const signal of SIGNALS) process.once(signal, onSignal)
  const closed = new Promise<void>((resolve) => child.once("close", () => resolve())).then(() => {
    process.off("exit", kill)
    for (const signal of SIGNALS) process.off(signal, onSignal)
  })

  const origin = `http://127.0.0.1:${port}`
  while (!(await isReady(origin))) {
    if (await Promise.race([closed.then(() => true), setTimeout(100, false)]))
      throw new SetUpError(`${program} did not start:\n${log}`)
  }
  const stop = () => {
    kill()
    return closed
  }
  return { url: `${origin}/v1`, stop }
}
