import { Console, Effect } from "effect"
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import { run } from "../../src/cli/internal/run.ts"

const bin = ["--conditions=effect-stategraph-source", "--disable-warning=ExperimentalWarning", "src/cli/bin.ts"]

/** Runs the command as a process. */
export const cli = (...args: Array<string>) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, [...bin, ...args], { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr })
    )
  )

/** Runs the command in the test's own process, which saves a second. */
export const cliHere = async (...args: Array<string>) => {
  const printed = { stdout: "", stderr: "" }
  const capturing = {
    ...console,
    log: (line: string) => (printed.stdout += `${line}\n`),
    error: (line: string) => (printed.stderr += `${line}\n`)
  }
  const code = await Effect.runPromise(Effect.provideService(run(args), Console.Console, capturing))
  return { code, ...printed }
}

/** Gives a running inspector. */
export const inspect = async (...args: Array<string>) => {
  const child = spawn(process.execPath, [...bin, "inspect", ...args], { stdio: ["ignore", "pipe", "inherit"] })
  const closed = once(child, "close")
  const stop = async () => {
    child.kill("SIGINT")
    await closed
  }
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\/\/[\d.:]+\d/.exec(line)?.[0]
    if (url === undefined) continue
    child.stdout.resume()
    return { url, stop }
  }
  throw new Error("The inspector ended without an address")
}
