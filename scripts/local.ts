/** Runs a command beside the local model, with MODEL_URL and MODEL_NAME set. With no command, it only serves. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { constants } from "node:os"
import { serve } from "./llama/command.ts"

const [command, ...args] = process.argv.slice(2)
const { env, stop } = await serve()

if (command === undefined) {
  console.log(`MODEL_URL=${env.MODEL_URL} MODEL_NAME=${env.MODEL_NAME} MODEL_JSON_SCHEMA=${env.MODEL_JSON_SCHEMA}`)
  console.error("Serving until Ctrl-C.")
} else {
  const child = spawn(command, args, { stdio: "inherit" })
  // Ctrl-C reaches the command from the terminal, and it may need a moment to finish.
  process.on("SIGINT", () => {})
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal))
  try {
    const [status, signal] = await once(child, "exit")
    process.exitCode = status ?? 128 + constants.signals[signal as NodeJS.Signals]
  } catch (error) {
    console.error(`Could not run ${command}: ${(error as Error).message}`)
    process.exitCode = 127
  }
  await stop()
}
